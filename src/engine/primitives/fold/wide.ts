// Arithmetic wider than float32 on every device: float64 where there is one, and pairs of float32 elsewhere.
import type { DType, FloatType } from "../../../core/dtypes.ts";
import type { Span } from "../../language/control.ts";
import { f } from "../../language/functions.ts";
import { isInteger, isPaired, type Target, type Value } from "../../language/ir.ts";
import { exact } from "../../language/math/basic.ts";
import {
  addPairs,
  dividePairs,
  exactProduct,
  exactSum,
  multiplyPairs,
  type Pair,
} from "../../language/math/pairs.ts";
import { type KernelArray, toElement } from "../../language/memory.ts";
import { recorder } from "../../language/recorder.ts";
import { constant, convert } from "../../language/values.ts";

/** One float64, or a float32 and its correction. */
export type Wide = readonly Value[];

export interface WideArithmetic {
  readonly dtype: FloatType;
  /** The words of a number. */
  split(value: number): number[];
  constant(value: number): Value[];
  of(value: Value): Value[];
  add(a: Wide, b: Wide): Value[];
}

export function wideOn({ has64Bit }: Target): WideArithmetic {
  return has64Bit ? DOUBLES : PAIRS;
}

const DOUBLES: WideArithmetic = {
  dtype: "float64",
  split: (value) => [value],
  constant: (value) => [constant(value, "float64")],
  of: (value) => [convert(value, "float64")],
  add: ([a], [b]) => [f`${a} + ${b}`],
};

const pair = ([high, low]: Wide): Pair => ({ high, low });

/** Corrections are NaN once a result is not finite, and then the plain result stands alone. */
function orPlain(plain: Value, { high, low }: Pair): Value[] {
  const sound = f`isFinite(${plain}) && isFinite(${low})`;
  return [f`${sound} ? ${high} : ${plain}`, f`${sound} ? ${low} : 0`];
}

const PAIRS: WideArithmetic = {
  dtype: "float32",
  split: (value) => [Math.fround(value), value - Math.fround(value)],
  constant: (value) => PAIRS.split(value).map((word) => constant(word, "float32")),
  of(value) {
    if (!isInteger(value.type)) return [convert(value, "float32"), constant(0, "float32")];
    const { high, low } = exactSum(f`float32(${value} >> 16) * 65536`, f`float32(${value} & 65535)`);
    return [high, low];
  },
  add: (a, b) => orPlain(f`${a[0]} + ${b[0]}`, addPairs(pair(a), pair(b))),
};

export function multiplyWide(a: Wide, b: Wide): Value[] {
  const plain = f`${a[0]} * ${b[0]}`;
  if (a.length === 1) return [plain];
  // A GPU may take 0 times infinity or NaN for 0.
  const spoilt = f`(${a[0]} == 0 && !isFinite(${b[0]})) || (${b[0]} == 0 && !isFinite(${a[0]}))`;
  return orPlain(f`${spoilt} ? NaN : ${plain}`, multiplyPairs(pair(a), pair(b)));
}

export function divideWide(a: Wide, b: Wide): Value[] {
  const plain = f`${a[0]} / ${b[0]}`;
  if (a.length === 1) return [plain];
  return orPlain(f`${a[0]} == 0 && ${b[0]} == 0 ? NaN : ${plain}`, dividePairs(pair(a), pair(b)));
}

export function squaredDistance(a: Wide, b: Wide): Value[] {
  if (a.length === 1) return [f`(${a[0]} - ${b[0]}) ** 2`];
  const distance = exact`(${a[0]} - ${b[0]}) + (${a[1]} - ${b[1]})`;
  return orPlain(f`${distance} ** 2`, exactProduct(distance, distance));
}

export function sqrtWide(a: Wide): Value[] {
  const root = f`sqrt(${a[0]})`;
  if (a.length === 1) return [root];
  const square = exactProduct(root, root);
  return orPlain(
    root,
    exactSum(root, exact`(${a[0]} - ${square.high} - ${square.low} + ${a[1]}) / (2 * ${root})`),
  );
}

/** Stores a number of `dtype`: both words if that is a pair, and otherwise the first. */
export function storeWide(array: KernelArray, dtype: DType, at: Span, words: Wide, stream = false): void {
  if (!isPaired(recorder().target, dtype)) array.store(at, toElement(words[0], dtype), { stream });
  else for (const [n, word] of words.entries()) array.store(f`2 * ${at.start} + ${n}`, word);
}
