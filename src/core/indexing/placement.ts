// Where the selected cells of one chunk are, in the chunk and in the caller's array, as nested loops over both.
import type { Shape } from "../shapes.ts";
import type { Group, Piece, Plan, Points, Span } from "./plan.ts";
import { offsetsOf } from "./transform.ts";

/** Counts in cells. With lists of offsets, the steps are unused. */
export interface Loop {
  count: number;
  chunkStep: number;
  arrayStep: number;
  readonly offsets: { readonly chunk: Float64Array; readonly array: Float64Array } | undefined;
}

/** Plain data, which a worker can be sent. */
export interface Placement {
  readonly chunkAt: number;
  readonly arrayAt: number;
  /** Outermost first; at least one. */
  readonly loops: readonly Loop[];
}

/** One piece of each group, as a span for each stored axis. */
export function spansOf({ groups }: Plan, pieces: readonly Piece[]): Span[] {
  const spans: Span[] = [];
  for (let g = 0; g < groups.length; g++) {
    const { axes } = groups[g];
    for (let n = 0; n < axes.length; n++) spans[axes[n]] = pieces[g].spans[n];
  }
  return spans;
}

function listedLoop(
  shape: Shape,
  group: Group,
  piece: Piece,
  chunkStrides: Shape,
  arrayStrides: Shape,
): Loop {
  const { coordinates, places } = group.positions as Points;
  const { first, count, spans } = piece;
  const [chunk, array] = [new Float64Array(count), new Float64Array(count)];
  group.axes.forEach((axis, a) => {
    const [values, low, stride] = [coordinates[a], spans[a].low, chunkStrides[axis]];
    for (let n = 0; n < count; n++) chunk[n] += (values[first + n] - low) * stride;
  });
  const { viewAxes } = group;
  for (let n = 0; n < count; n++) {
    let rest = places[first + n];
    for (let v = viewAxes.length - 1; v > 0; rest = Math.floor(rest / shape[viewAxes[v--]]))
      array[n] += (rest % shape[viewAxes[v]]) * arrayStrides[viewAxes[v]];
    array[n] += rest * arrayStrides[viewAxes[0]];
  }
  return { count, chunkStep: 0, arrayStep: 0, offsets: { chunk, array } };
}

/** Makes both sides' selections in one pass, and joins loops that continue each other. */
export function place(
  plan: Plan,
  pieces: readonly Piece[],
  chunkStrides: Shape,
  arrayStrides: Shape,
): Placement {
  const loops: Loop[] = [];
  let chunkAt = 0;
  let arrayAt = 0;
  for (let g = 0; g < pieces.length; g++) {
    const group = plan.groups[g];
    const { positions, axes, viewAxes } = group;
    if (!("step" in positions)) {
      loops.push(listedLoop(plan.shape, group, pieces[g], chunkStrides, arrayStrides));
      continue;
    }
    const { first, count, spans } = pieces[g];
    const stride = axes.length > 0 ? chunkStrides[axes[0]] : 0;
    const chunkStep = stride * positions.step;
    const arrayStep = viewAxes.length > 0 ? arrayStrides[viewAxes[0]] : 0;
    if (axes.length > 0) chunkAt += (positions.start + positions.step * first - spans[0].low) * stride;
    arrayAt += first * arrayStep;
    if (count === 1) continue;
    const outer = loops.at(-1);
    const joins =
      outer &&
      !outer.offsets &&
      outer.chunkStep === chunkStep * count &&
      outer.arrayStep === arrayStep * count;
    if (joins) loops.pop();
    loops.push({ count: joins ? count * outer.count : count, chunkStep, arrayStep, offsets: undefined });
  }
  if (loops.length === 0) loops.push({ count: 1, chunkStep: 1, arrayStep: 1, offsets: undefined });
  return { chunkAt, arrayAt, loops };
}

/** Whether all `cells` of the chunk are one stretch of the array, so that neither needs copying. */
export function isStretch({ loops }: Placement, cells: number): boolean {
  const { count, chunkStep, arrayStep } = loops[0];
  return loops.length === 1 && count === cells && chunkStep === 1 && arrayStep === 1;
}

/** Where each row begins in the array, if the placement is all `cells` of the chunk, in order, as rows of at least `least`. */
export function rowsOf(
  { chunkAt, arrayAt, loops }: Placement,
  cells: number,
  least: number,
): Float64Array | undefined {
  const row = loops[loops.length - 1];
  if (chunkAt !== 0 || row.arrayStep !== 1 || row.count < least) return undefined;
  let size = 1;
  for (let depth = loops.length - 1; depth >= 0; size *= loops[depth--].count)
    if (loops[depth].chunkStep !== size) return undefined;
  const outer = loops.slice(0, -1);
  return size === cells
    ? offsetsOf(
        outer.map(({ count }) => count),
        outer.map(({ arrayStep }) => arrayStep),
        arrayAt,
      )
    : undefined;
}
