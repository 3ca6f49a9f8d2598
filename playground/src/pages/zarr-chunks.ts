// A map of an array's chunks, with those that a read touched lit up.
import type { ZarrArray } from "nearfield/zarr";
import { div, el, setProperties } from "../ui/dom.ts";
import { formatCount } from "../ui/format.ts";

const MOST_PLANES = 12;
const MOST_CELLS_A_SIDE = 32;

/** The number of chunks along each axis. */
export function gridOf({ shape, chunks }: ZarrArray): number[] {
  return chunks.map((extent, axis) =>
    typeof extent === "number" ? Math.ceil(shape[axis] / extent) : extent.length,
  );
}

/** One plane of the last two axes for each chunk of the others. Of a long array, only planes that were touched. */
export function chunkMap(array: ZarrArray, touched: readonly number[][]): HTMLElement {
  const grid = gridOf(array);
  const everyPlane = (counts: number[]): number[][] =>
    counts.reduce<number[][]>(
      (planes, count) => planes.flatMap((plane) => Array.from({ length: count }, (_, n) => [...plane, n])),
      [[]],
    );
  const leading = grid.slice(0, -2);
  const isShort = leading.reduce((product, count) => product * count, 1) <= MOST_PLANES;
  const wanted = isShort ? everyPlane(leading) : touched.map((chunk) => chunk.slice(0, -2));
  const planes = [...new Map(wanted.map((plane) => [String(plane), plane])).values()];

  const figures = planes.slice(0, MOST_PLANES).map((plane) => {
    const own = touched.filter((chunk) => plane.every((at, axis) => chunk[axis] === at));
    return el("figure", {}, cellsOf(grid, own), el("figcaption", {}, captionOf(array, plane)));
  });
  const rest =
    planes.length > MOST_PLANES
      ? [el("p", {}, `and ${formatCount(planes.length - MOST_PLANES)} more planes`)]
      : [];
  return el(
    "div",
    { className: "chunks", role: "img", ariaLabel: `${touched.length} chunks were fetched` },
    ...figures,
    ...rest,
  );
}

/** On a large grid a cell stands for several chunks. */
function cellsOf(grid: number[], touched: readonly number[][]): HTMLElement {
  const counts = [grid.at(-2) ?? 1, grid.at(-1) ?? 1];
  const [rows, columns] = counts.map((count) => Math.min(count, MOST_CELLS_A_SIDE));
  const cells = Array.from({ length: rows * columns }, () => el("i"));
  for (const chunk of touched) {
    const row = Math.floor(((chunk.at(-2) ?? 0) * rows) / counts[0]);
    const column = Math.floor(((chunk.at(-1) ?? 0) * columns) / counts[1]);
    cells[row * columns + column].className = "fetched";
  }
  const plane = div("plane", ...cells);
  setProperties(plane, { columns });
  return plane;
}

function captionOf({ shape, chunks, dimensionNames }: ZarrArray, plane: number[]): string {
  const terms = plane.map((at, axis) => {
    const extent = chunks[axis];
    const edge = (chunk: number): number =>
      Math.min(
        shape[axis],
        typeof extent === "number" ? chunk * extent : extent.slice(0, chunk).reduce((a, b) => a + b, 0),
      );
    return `${dimensionNames[axis] ?? ""} ${edge(at)}:${edge(at + 1)}`.trim();
  });
  return terms.join(", ");
}
