// Points far outside a periodic box, where each rounding before the wrap would count many times over.

import { convertData, floatTypeFor } from "../core/dtypes.ts";
import type { Argument } from "../engine/arrays/call.ts";
import { NEAR_PERIODS } from "./kernels/pack.ts";
import type { Space } from "./space.ts";

/** Whether a kernel would round the points or the periods before it wraps them. */
export function wrapsRoughly(points: Argument, { dtype, periods }: Space): boolean {
  const isExact = (period: number): boolean => Math.fround(period) === period;
  return dtype === "float32" && !(floatTypeFor([points.dtype]) === "float32" && periods.every(isExact));
}

/** The same points, with whole periods taken off the far ones in float64, which is exact. */
export async function nearBox(points: Argument, periods: readonly number[]): Promise<Argument> {
  if (periods.length === 0) return points;
  const values = convertData(await points.fetch(), "float64") as Float64Array;
  const isFar = (x: number, at: number): boolean => Math.abs(x) > NEAR_PERIODS * periods[at % periods.length];
  if (!values.some(isFar)) return points;
  const near = values.map((x, at) => (isFar(x, at) ? x % periods[at % periods.length] : x));
  return { name: points.name, shape: points.shape, dtype: "float64", fetch: () => near };
}
