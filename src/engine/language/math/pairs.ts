// Numbers held as the unevaluated sum of two floats, for about twice the precision.
import type { Value } from "../ir.ts";
import { exact, f } from "./basic.ts";
import { formatOf, keepBits } from "./format.ts";

export interface Pair {
  readonly high: Value;
  readonly low: Value;
}

/** `a + b` and its rounding error (Knuth). */
export function exactSum(a: Value, b: Value): Pair {
  const high = exact`${a} + ${b}`;
  const share = exact`${high} - ${a}`;
  return { high, low: exact`(${a} - (${high} - ${share})) + (${b} - ${share})` };
}

/** `a * b` and its rounding error (Dekker): WebAssembly has no fused multiply-add. */
export function exactProduct(a: Value, b: Value): Pair {
  const [x, y] = [halves(a), halves(b)];
  const high = exact`${a} * ${b}`;
  const low = exact`${x.high} * ${y.high} - ${high} + ${x.high} * ${y.low} + ${x.low} * ${y.high} + ${x.low} * ${y.low}`;
  return { high, low };
}

function halves(x: Value): Pair {
  const high = keepBits(x, -1n << BigInt(Math.ceil((formatOf(x).fraction + 1) / 2)));
  return { high, low: exact`${x} - ${high}` };
}

export function addPairs(a: Pair, b: Pair): Pair {
  const { high, low } = exactSum(a.high, b.high);
  return exactSum(high, f`${low} + (${a.low} + ${b.low})`);
}

export function multiplyPairs(a: Pair, b: Pair): Pair {
  const { high, low } = exactProduct(a.high, b.high);
  return exactSum(high, f`${low} + (${a.high} * ${b.low} + ${a.low} * ${b.high})`);
}

export function dividePairs(a: Pair, b: Pair): Pair {
  const guess = exact`${a.high} / ${b.high}`;
  const back = exactProduct(guess, b.high);
  return exactSum(
    guess,
    exact`(${a.high} - ${back.high} - ${back.low} + ${a.low} - ${guess} * ${b.low}) / ${b.high}`,
  );
}
