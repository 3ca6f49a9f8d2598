// Arithmetic wider than float32 on every device: float64 where there is one, and pairs of float32 elsewhere.
import type { FloatType } from "../../../core/dtypes.ts";
import { f } from "../../language/functions.ts";
import { isInteger, type Value } from "../../language/ir.ts";
import { exact } from "../../language/math/basic.ts";
import { addPairs, dividePairs, exactProduct, exactSum, type Pair } from "../../language/math/pairs.ts";
import { constant, convert } from "../../language/values.ts";

/** A wide number is a list of `words` floats. */
export interface WideArithmetic {
  readonly dtype: FloatType;
  readonly words: number;
  of(value: Value): Value[];
  add(a: Value[], b: Value[]): Value[];
  divide(a: Value[], b: Value[]): Value[];
  squaredDistance(a: Value[], b: Value[]): Value[];
  sqrt(a: Value[]): Value[];
}

export const DOUBLES: WideArithmetic = {
  dtype: "float64",
  words: 1,
  of: (value) => [convert(value, "float64")],
  add: ([a], [b]) => [f`${a} + ${b}`],
  divide: ([a], [b]) => [f`${a} / ${b}`],
  squaredDistance: ([a], [b]) => [f`(${a} - ${b}) ** 2`],
  sqrt: ([a]) => [f`sqrt(${a})`],
};

const pair = ([high, low]: Value[]): Pair => ({ high, low });

/** Corrections are NaN once a result is not finite, and then the plain result stands alone. */
function orPlain(plain: Value, { high, low }: Pair): Value[] {
  const sound = f`isFinite(${plain}) && isFinite(${low})`;
  return [f`${sound} ? ${high} : ${plain}`, f`${sound} ? ${low} : 0`];
}

export const PAIRS: WideArithmetic = {
  dtype: "float32",
  words: 2,
  of(value) {
    if (!isInteger(value.type)) return [convert(value, "float32"), constant(0, "float32")];
    const { high, low } = exactSum(f`float32(${value} >> 16) * 65536`, f`float32(${value} & 65535)`);
    return [high, low];
  },
  add: (a, b) => orPlain(f`${a[0]} + ${b[0]}`, addPairs(pair(a), pair(b))),
  divide: (a, b) =>
    orPlain(f`${a[0]} == 0 && ${b[0]} == 0 ? NaN : ${a[0]} / ${b[0]}`, dividePairs(pair(a), pair(b))),
  squaredDistance(a, b) {
    const distance = exact`(${a[0]} - ${b[0]}) + (${a[1]} - ${b[1]})`;
    return orPlain(f`${distance} ** 2`, exactProduct(distance, distance));
  },
  sqrt(a) {
    const root = f`sqrt(${a[0]})`;
    const square = exactProduct(root, root);
    return orPlain(
      root,
      exactSum(root, exact`(${a[0]} - ${square.high} - ${square.low} + ${a[1]}) / (2 * ${root})`),
    );
  },
};
