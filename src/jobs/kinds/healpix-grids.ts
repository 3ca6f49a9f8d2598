// The grids of a HEALPix job's input and output, from metadata alone.
import { refuse } from "../../core/checks.ts";
import { isFloat } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import type { Shape } from "../../core/shapes.ts";
import type { ArraySource } from "../../core/source.ts";
import { attributesFor, type Reference, statementOf } from "../../healpix/files/conventions.ts";
import type { Space } from "../../healpix/files/labels.ts";
import { settleOrder } from "../../healpix/files/map.ts";
import { type HealpixGrid, nsideAlong, type Order, pixelsOf } from "../../healpix/grid.ts";
import type { Variable } from "../../zarr/dataset.ts";
import type { AnyView } from "../../zarr/variables.ts";

/** Of a list of cells, this many are checked to be in order. */
const CHECKED_CELLS = 4096;

/** The grid that all the fields are on. Each must be whole maps, along its last axis. */
export async function gridOfView(
  views: Readonly<Record<string, AnyView>>,
  given: Order | undefined,
): Promise<HealpixGrid & Reference> {
  const grids = [];
  for (const [name, view] of Object.entries(views)) {
    const { nside, scheme, frame, polarization, cells, axis } = await statementOf(view);
    const listed = cells && !isFloat(cells.dtype) ? (await cells.read(`:${CHECKED_CELLS}`)).data : [];
    const isInOrder = Array.from(listed as unknown[]).every((cell, n) => Number(cell) === n);
    const isWhole =
      axis === view.shape.length - 1 && (nside === undefined || view.shape[axis] === pixelsOf(nside));
    if (scheme === "nuniq" || scheme === "zuniq" || !isWhole || !isInOrder)
      fail(
        "INVALID_ARGUMENT",
        `A job takes whole maps of one resolution along the last axis, which ${name} is not.`,
      );
    const order = settleOrder(scheme, given, "the store has no healpix_order or indexing_scheme");
    grids.push({ nside: nsideAlong(name, view.shape[axis]), order, frame, polarization });
  }
  const [first] = grids;
  if (grids.some(({ nside, order }) => nside !== first.nside || order !== first.order))
    fail("INVALID_ARGUMENT", `${Object.keys(views).join(", ")} are on different grids. Choose among them.`);
  return first;
}

export function mapSpace(
  grid: HealpixGrid,
  reference: Reference,
): Space & { shape: Shape; group: Space["attributes"] } {
  const [{ crs, cell, group }, shape] = [attributesFor(grid, reference), [pixelsOf(grid.nside)]];
  const cells: ArraySource = {
    shape,
    dtype: shape[0] < 2 ** 31 ? "int32" : "int64",
    async readRegion({ start: [first] }, into) {
      for (let n = 0; n < into.length; n++)
        into[n] = into instanceof BigInt64Array ? BigInt(first + n) : first + n;
    },
  };
  const coordinates: Variable[] = [
    {
      name: "crs",
      source: { data: new Int32Array(1), shape: [] },
      options: { dimensionNames: [], attributes: crs },
    },
    { name: "cell", source: cells, options: { dimensionNames: ["cell"], attributes: cell } },
  ];
  return { shape, dimensionNames: ["cell"], coordinates, attributes: { grid_mapping: "crs" }, group };
}

export function latLonSpace(
  grid: Readonly<Record<"lat" | "lon", readonly number[]>>,
): Space & { shape: Shape } {
  const coordinate = (name: "lat" | "lon", standard_name: string, units: string): Variable => ({
    name,
    source: Array.isArray(grid[name])
      ? Float64Array.from(grid[name])
      : refuse(name, "a list of numbers", grid[name]),
    options: { dimensionNames: [name], attributes: { standard_name, units } },
  });
  const coordinates = [
    coordinate("lat", "latitude", "degrees_north"),
    coordinate("lon", "longitude", "degrees_east"),
  ];
  return {
    shape: [grid.lat.length, grid.lon.length],
    dimensionNames: ["lat", "lon"],
    coordinates,
    attributes: {},
  };
}
