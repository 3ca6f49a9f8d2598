// Whether a luminosity block of a run is certified, as a kernel expression.

import { isRecord, refuse } from "../core/checks.ts";
import { convertData, type DType, type TypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { times } from "../core/numbers.ts";
import type { Builder } from "../engine/language/builder.ts";
import { f } from "../engine/language/functions.ts";
import type { Value } from "../engine/language/ir.ts";
import type { Constants } from "../engine/memory/constants.ts";
import { MOST_ELEMENTS } from "../engine/primitives/scan.ts";
import { planSearch } from "./search.ts";

export type LumiRange = readonly [run: number, first: number, last: number];

/** Rows of `[run, first, last]`, or a certification file's JSON: `{ "run": [[first, last], ...] }`. Both ends count. */
export type LumiRanges =
  readonly (readonly number[])[] | Readonly<Record<string, readonly (readonly number[])[]>>;

export function checkLumiRanges(given: unknown): LumiRange[] {
  if (!Array.isArray(given) && !isRecord(given))
    refuse("ranges", "a list of [run, first, last], or blocks by run", given);
  const rows: unknown[] = Array.isArray(given)
    ? given
    : Object.entries(given).flatMap(([run, blocks]) =>
        /^\d+$/.test(run) && Array.isArray(blocks)
          ? blocks.map((ends) => [Number(run)].concat(ends))
          : refuse(
              `The entry ${JSON.stringify(run)} of ranges`,
              "a run's number with a list of [first, last]",
              blocks,
            ),
      );
  return rows.map((row, n) =>
    Array.isArray(row) && row.length === 3 && row.every(Number.isSafeInteger) && row[1] <= row[2]
      ? [row[0], row[1], row[2]]
      : refuse(`Range ${n}`, "three whole numbers [run, first, last] with first at most last", row),
  );
}

/** The rows of an array of shape [n, 3]. */
export function lumiRangesIn(data: TypedArray): LumiRange[] {
  const numbers = convertData(data, "float64") as Float64Array;
  return checkLumiRanges(times(data.length / 3, (row) => [...numbers.subarray(3 * row, 3 * row + 3)]));
}

/**
 * Runs and blocks are each replaced by their rank among the ends of the ranges, so that a pair fits one int32. A pair
 * is certified when an odd number of the merged ranges' ends lie at or before it.
 */
export function planLumiMask(
  constants: Constants,
  ranges: readonly LumiRange[],
  dtypes: readonly [run: DType, lumi: DType],
): (k: Builder, run: Value, lumi: Value) => Value {
  const runs = ranked(ranges.flatMap(([run]) => [run, run + 1]));
  const blocks = ranked(ranges.flatMap(([, first, last]) => [first, last + 1]));
  const stride = blocks.size + 1;
  if ((runs.size + 1) * stride > MOST_ELEMENTS)
    fail(
      "LIMIT_EXCEEDED",
      `${ranges.length} ranges have too many distinct runs and blocks. Split them by run.`,
    );
  const keyOf = (run: number, block: number): number =>
    (runs.get(run) as number) * stride + (blocks.get(block) as number);
  const ends: number[] = [];
  const spans = ranges.map(([run, first, last]) => [keyOf(run, first), keyOf(run, last + 1)]);
  for (const [from, to] of spans.sort((a, b) => a[0] - b[0])) {
    if (from <= (ends.at(-1) ?? -1)) ends.push(Math.max(ends.pop() as number, to));
    else ends.push(from, to);
  }

  const [runRank, blockRank] = [runs, blocks].map((ranks, n) =>
    planSearch(constants, Float64Array.from(ranks.keys()), dtypes[n]),
  );
  const [endsBefore, perRun] = [
    planSearch(constants, Int32Array.from(ends), "int32"),
    constants.number(stride, "int32"),
  ];
  return (k, run, lumi) =>
    f`(${endsBefore(k, f`${runRank(k, run)} * ${perRun(k)} + ${blockRank(k, lumi)}`)} & 1) != 0`;
}

/** The distinct numbers in order, each with how many are at most it. */
function ranked(numbers: readonly number[]): Map<number, number> {
  return new Map([...new Set(numbers)].sort((a, b) => a - b).map((number, n) => [number, n + 1]));
}
