// The indices and weights of each way to regrid. They are worked out in float64, on a CPU.

import { fail } from "../../core/errors.ts";
import type { ProgressHandler } from "../../core/progress.ts";
import type { Call } from "../../engine/arrays/call.ts";
import type { NDArray } from "../../engine/arrays/ndarray.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import { Constants } from "../../engine/memory/constants.ts";
import { run } from "../../engine/memory/launch.ts";
import type { Resident } from "../../engine/memory/storage.ts";
import { knn } from "../../knn/knn.ts";
import type { HealpixGrid } from "../grid.ts";
import { interpolationWeights } from "../lookups.ts";
import type { Coordinates } from "./grids.ts";

/** Both are [points, taps]. */
export interface Table {
  readonly indices: Resident;
  readonly weights: Resident;
}

/** Hands a public function's results over to this call. */
function adopt(call: Call, ...arrays: NDArray[]): Resident[] {
  return arrays.map((array) => {
    const resident = call.inPlace(call.accept("The table", array)) as Resident;
    array.dispose();
    return resident;
  });
}

export async function healpixTable(
  call: Call,
  { nside, order }: HealpixGrid,
  { lon, lat }: Coordinates,
): Promise<Table> {
  const found = await interpolationWeights(
    { lon, lat },
    { nside, order, device: call.device, signal: call.signal },
  );
  const [indices, weights] = adopt(call, found.indices, found.weights);
  return { indices, weights };
}

export async function inverseDistanceTable(
  call: Call,
  from: Coordinates,
  to: Coordinates,
  { count, eps, onProgress }: { count: number; eps: number; onProgress: ProgressHandler | undefined },
): Promise<Table> {
  const [queries, targets] = [to, from].map(({ lon, lat }) => {
    const data = new Float64Array(2 * lon.length);
    for (let n = 0; n < lon.length; n++) [data[2 * n], data[2 * n + 1]] = [lon[n], lat[n]];
    return { data, shape: [lon.length, 2] };
  });
  const found = await knn(queries, targets, {
    k: count,
    sphere: 1,
    onProgress,
    device: call.device,
    signal: call.signal,
  });
  const [indices, weights] = adopt(call, found.indices, found.distances);
  const constants = new Constants(call.backend.target);
  const epsOf = constants.number(eps, "float64");
  await run(call, {
    name: "inverse distances",
    constants,
    inputs: { count },
    outputs: { weights },
    size: to.lon.length,
    cost: 4 * count,
    body: (k, { weights, count }) =>
      k.items((point) => {
        const [first, total] = [f`${point} * ${count}`, k.variable(0, "float64")];
        const forTaps = (body: (at: Value) => void): void => k.for(first, f`${first} + ${count}`, body);
        const closeness = (at: Value): Value => f`1 / (${weights.load(at)} + ${epsOf(k)})`;
        forTaps((at) => total.set(f`${total} + ${closeness(at)}`));
        forTaps((at) => weights.store(at, f`${closeness(at)} / ${total}`));
      }),
  });
  return { indices, weights };
}

/** The values of an axis, times the sign that makes them rise. */
function rising(name: string, values: Float64Array): { edges: Float64Array; sign: number } {
  if (values.length < 2)
    fail(
      "SHAPE_MISMATCH",
      `A lat-lon grid needs at least 2 values of ${name} to interpolate between, but has ${values.length}.`,
    );
  const sign = values[1] < values[0] ? -1 : 1;
  const at = values.findIndex((value, n) => n > 0 && sign * (value - values[n - 1]) <= 0);
  if (at >= 0) {
    const advice = "For scattered points, pass { points: { lon, lat } }.";
    fail(
      "INVALID_ARGUMENT",
      `A grid's ${name} must rise or fall throughout, but ${values[at]} follows ${values[at - 1]} at position ${at}. ${advice}`,
    );
  }
  return { edges: values.map((value) => sign * value), sign };
}

/** Takes out the one jump of a turn that a grid makes where it crosses 0 or 180 degrees. */
function unwrapped(lon: Float64Array): Float64Array {
  const steps = lon.subarray(1).map((value, n) => value - lon[n]);
  if (steps.every((step) => step > 0) || steps.every((step) => step < 0)) return lon;
  let turns = 0;
  return lon.map((value, n) => {
    turns += n > 0 ? Math.round(steps[n - 1] / 360) : 0;
    return value - 360 * turns;
  });
}

export async function latLonTable(
  call: Call,
  from: Coordinates & { periodic?: boolean },
  to: Coordinates,
): Promise<Table> {
  const [down, across] = [rising("lat", from.lat), rising("lon", unwrapped(from.lon))];
  const columns = across.edges.length;
  const gap = across.edges[0] + 360 - across.edges[columns - 1];
  const widest = across.edges.reduce((most, edge, n, all) => Math.max(most, edge - (all[n - 1] ?? edge)), 0);
  const closes = gap > 0 && (from.periodic ?? gap <= 1.01 * widest);
  const meridians = closes ? Float64Array.from([...across.edges, across.edges[0] + 360]) : across.edges;

  const upload = (data: Float64Array): Promise<Resident> =>
    call.upload({ name: "The grid", shape: [data.length], dtype: "float64", fetch: () => data });
  const inputs = {
    ...{
      lats: await upload(down.edges),
      lons: await upload(meridians),
      lat: await upload(to.lat),
      lon: await upload(to.lon),
    },
    ...{
      latCount: down.edges.length,
      lonCount: meridians.length,
      columns,
      latSign: down.sign,
      lonSign: across.sign,
    },
  };
  const shape = [to.lon.length, 4];
  const [indices, weights] = await call.allocateLike([
    { shape, dtype: "int32" },
    { shape, dtype: "float64" },
  ]);
  await run(call, {
    name: "lat-lon weights",
    dtype: "float64",
    inputs,
    outputs: { indices, weights },
    size: to.lon.length,
    cost: 60,
    body: (k, { lats, lons, lat, lon, indices, weights, columns, ...axes }) =>
      k.items((point) => {
        const east = f`${axes.lonSign} * ${lon.load(point)}`;
        const turned = f`max(${east} - 360 * floor((${east} - ${lons.load(0)}) / 360), ${lons.load(0)})`;
        const row = bracket(k, lats, axes.latCount, f`${axes.latSign} * ${lat.load(point)}`);
        const column = bracket(k, lons, axes.lonCount, turned);
        const isInside = f`${row.share} >= 0 && ${row.share} <= 1 && ${column.share} <= 1`;
        for (let tap = 0; tap < 4; tap++) {
          const [below, beside] = [tap >> 1, tap & 1];
          const x = f`${column.first} + ${beside}`;
          const weight = f`${below ? row.share : f`1 - ${row.share}`} * ${beside ? column.share : f`1 - ${column.share}`}`;
          indices.store(
            f`4 * ${point} + ${tap}`,
            f`(${row.first} + ${below}) * ${columns} + (${x} == ${columns} ? 0 : ${x})`,
          );
          weights.store(f`4 * ${point} + ${tap}`, f`${isInside} ? ${weight} : NaN`);
        }
      }),
  });
  return { indices, weights };
}

/** The interval of rising `edges` that holds `value` or is nearest, and how far through it the value lies. */
function bracket(k: Builder, edges: KernelArray, count: Value, value: Value): { first: Value; share: Value } {
  const [first, length] = [k.variable(0), k.variable(f`${count} - 1`)];
  k.while(
    () => f`${length} > 1`,
    () => {
      const half = f`${length} >> 1`;
      first.set(f`${first} + (${edges.load(f`${first} + ${half}`)} <= ${value} ? ${half} : 0)`);
      length.set(f`${length} - ${half}`);
    },
  );
  const [low, high] = [edges.load(first), edges.load(f`${first} + 1`)];
  return { first: first.get(), share: f`(${value} - ${low}) / (${high} - ${low})` };
}
