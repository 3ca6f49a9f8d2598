// Constants to more digits than a float holds, worked out in fixed point on first use.
import type { Value } from "../ir.ts";
import { constant } from "../values.ts";
import { formatOf } from "./format.ts";
import type { Pair } from "./pairs.ts";

/** Enough to reduce the largest float64 modulo π. */
export const FIXED_BITS = 1320n;
const ONE = 1n << FIXED_BITS;

/** atan(1/n) for sign -1, atanh(1/n) for sign 1. */
function inverseSeries(n: bigint, sign: bigint): bigint {
  let sum = 0n;
  for (let power = ONE / n, k = 1n; power !== 0n; power = (sign * power) / (n * n), k += 2n) sum += power / k;
  return sum;
}

function once(compute: () => bigint): () => bigint {
  let value: bigint | undefined;
  return () => {
    value ??= compute();
    return value;
  };
}

export const halfPi = once(() => 8n * inverseSeries(5n, -1n) - 2n * inverseSeries(239n, -1n));
export const twoOverPi = once(() => (ONE * ONE) / halfPi());
export const ln2 = once(() => 2n * inverseSeries(3n, 1n));
export const log10e = once(() => (ONE * ONE) / (3n * ln2() + 2n * inverseSeries(9n, 1n)));
export const twoThirds = once(() => (2n * ONE) / 3n);

/** Cuts a positive constant into numbers of these many significant bits, which add up to it. */
export function cut(fixed: bigint, widths: readonly number[]): number[] {
  let rest = fixed;
  return widths.map((width) => {
    const dropped = BigInt(rest.toString(2).length - width);
    const head = rest >> dropped;
    rest -= head << dropped;
    return Number(head) * 2 ** Number(dropped - FIXED_BITS);
  });
}

/** A constant as a pair of floats of the same type as `like`. */
export function pairOf(fixed: bigint, like: Value): Pair {
  const [high, low] = cut(fixed, [formatOf(like).fraction + 1, 53]);
  return { high: constant(high, like.type), low: constant(low, like.type) };
}
