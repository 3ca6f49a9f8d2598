import type { TypedArray } from "../core/dtypes.ts";
import { formatNumber } from "./terminal.ts";

/** Over the finite values; `missing` counts the others. */
export interface Statistics {
  readonly sum: number;
  readonly mean: number;
  readonly min: number;
  readonly max: number;
  readonly missing: number;
}

/** A plain loop, since the values are in memory already and a summary should not wait for a compiler. */
export function statisticsOf(data: TypedArray): Statistics {
  let [sum, min, max, count] = [0, Infinity, -Infinity, 0];
  for (let n = 0; n < data.length; n++) {
    const value = Number(data[n]);
    if (!Number.isFinite(value)) continue;
    sum += value;
    if (value < min) min = value;
    if (value > max) max = value;
    count++;
  }
  return {
    sum,
    mean: sum / count,
    min: count > 0 ? min : NaN,
    max: count > 0 ? max : NaN,
    missing: data.length - count,
  };
}

export function formatStatistics({ sum, mean, min, max, missing }: Statistics): string {
  const figures = Object.entries({ min, max, mean, sum }).map(
    ([name, value]) => `${name} ${formatNumber(value)}`,
  );
  return [...figures, ...(missing > 0 ? [`${missing} NaN or infinite`] : [])].join(", ");
}
