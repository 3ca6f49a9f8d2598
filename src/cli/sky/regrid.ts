// The `regrid` command.

import { checkPositive } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import { formatShape } from "../../core/shapes.ts";
import type { HostArray } from "../../core/source.ts";
import type { NDArray } from "../../engine/arrays/ndarray.ts";
import type { Device } from "../../engine/devices/device.ts";
import { checkGrid, type HealpixGrid, type Order } from "../../healpix/grid.ts";
import { binPoints } from "../../healpix/regrid/bin.ts";
import type { Grid } from "../../healpix/regrid/grids.ts";
import { type Regridder, type RegridderOptions, regridder } from "../../healpix/regrid/regridder.ts";
import { type JobFlags, mayBeJob } from "../jobs/flags.ts";
import { readSource, readTable, type SourceFlags, valuesOf } from "./coordinates.ts";
import { carryOut } from "./healpix.ts";
import type { Surface } from "./inputs.ts";

export interface RegridFlags extends SourceFlags, JobFlags, Pick<RegridderOptions, "method"> {
  readonly nside?: number;
  readonly to?: Order;
  readonly step?: number;
  readonly toLat?: string;
  readonly toLon?: string;
  readonly points?: string;
  readonly neighbours?: number;
  readonly skipMissing?: boolean;
}

export async function runRegrid(source: string, flags: RegridFlags): Promise<void> {
  const surface = await targetOf(flags);
  if (mayBeJob(source, flags) && (await (await import("../jobs/sky.ts")).regridAsJob(source, surface, flags)))
    return;
  const input = await readSource(source, flags);
  const { method, neighbours: k, skipMissing, bin } = flags;
  if (bin && (surface.kind !== "healpix" || !("points" in input.grid)))
    fail(
      "INVALID_ARGUMENT",
      "--bin gathers scattered points into a HEALPix map, so it needs points as the input, and --nside.",
    );
  const target: Grid = surface.kind === "points" ? { points: surface } : surface;
  let table: Regridder | undefined;
  const interpolate = async (field: HostArray, device: Device): Promise<NDArray> => {
    table ??= await regridder(input.grid, target, { method, k, device });
    return table.apply(field, { skipMissing });
  };
  const gather = async (values: HostArray, device: Device): Promise<NDArray> => {
    const { nside, order } = surface as HealpixGrid;
    const { points } = input.grid as Extract<Grid, { points: unknown }>;
    if (values.shape.length > 1)
      fail(
        "SHAPE_MISMATCH",
        `--bin takes one value for each point, but a field has shape ${formatShape(values.shape)}.`,
      );
    const angles = device.info.float64 ? points : { lon: narrowed(points.lon), lat: narrowed(points.lat) };
    const maps = await binPoints(angles, { nside, order, values, device });
    for (const other of ["count", "sum", "mean"] as const) if (other !== bin) maps[other]?.dispose();
    return maps[bin as "sum"];
  };
  await carryOut(
    source,
    {
      input: bin === "count" ? { ...input, units: {} } : input,
      surface,
      needsFloats: true,
      compute: bin ? gather : interpolate,
    },
    flags,
  );
}

function narrowed(angles: unknown): Float32Array {
  return Float32Array.from(((angles as HostArray).data ?? angles) as Float64Array);
}

async function targetOf(flags: RegridFlags): Promise<Exclude<Surface, { kind: "faces" }>> {
  const { nside, to, step, toLat, toLon, points, delimiter, decimal, encoding } = flags;
  if (
    [nside, step, toLat ?? toLon, points].filter((each) => each !== undefined).length !== 1 ||
    (toLat === undefined) !== (toLon === undefined)
  )
    fail(
      "INVALID_ARGUMENT",
      "Name one grid to regrid to: --nside, --step, --to-lat with --to-lon, or --points.",
    );
  if (nside !== undefined) return { kind: "healpix", ...checkGrid(nside, to ?? "RING", "--to") };
  if (to !== undefined) fail("INVALID_ARGUMENT", "--to is the order of a HEALPix map, so it needs --nside.");
  if (points !== undefined) {
    const { lon, lat } = await readTable(points, { delimiter, decimal, encoding });
    return { kind: "points", lon, lat };
  }
  if (step !== undefined) checkPositive("--step", step);
  const [lat, lon] = [
    await valuesOf("--to-lat", toLat ?? `90:-90:${step}`),
    await valuesOf("--to-lon", toLon ?? `0:359.999999:${step}`),
  ];
  return { kind: "lat-lon", lat: lat.data, lon: lon.data };
}
