// What each row reduction keeps while it runs, and how two such states merge.

import { type DType, isFloat } from "../../core/dtypes.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { registerType, type Value } from "../../engine/language/ir.ts";
import { comparable } from "../../engine/language/math/order.ts";
import { multiplyPairs } from "../../engine/language/math/pairs.ts";
import { constant, type Operand } from "../../engine/language/values.ts";
import { DOUBLES, PAIRS } from "../../engine/primitives/fold/wide.ts";
import { MOST_ELEMENTS } from "../../engine/primitives/scan.ts";

export interface Reducer {
  readonly name: string;
  identity(k: Builder): Value[];
  /** Folds the content mask into as few values as it can, since each has to be transposed. */
  prepare(k: Builder, value: Value, kept: Value): Value[];
  /** The state for one element, which must change nothing in a merge unless it is `inside` the row. */
  lift(k: Builder, prepared: Value[], inside: Value, position: Value): Value[];
  /** `a` comes from earlier in the row. */
  merge(k: Builder, a: Value[], b: Value[]): Value[];
}

const int32 = (value: number): Value => constant(value, "int32");

/** Counts the live elements for which `test` holds. */
export function counter(name: string, test: (value: Value) => Operand): Reducer {
  return {
    name,
    identity: () => [int32(0)],
    prepare: (_, value, kept) => [f`int32(${kept} && ${test(value)})`],
    lift: (_, [count], inside) => [f`${inside} ? ${count} : 0`],
    merge: (_, [a], [b]) => [f`${a} + ${b}`],
  };
}

const wideOn = (k: Builder): typeof DOUBLES => (k.target.has64Bit ? DOUBLES : PAIRS);

function arithmetic(name: string, neutral: number, merge: Reducer["merge"]): Reducer {
  return {
    name,
    identity: (k) => wideOn(k).of(constant(neutral, wideOn(k).dtype)),
    prepare: (_, value, kept) => [f`${kept} ? ${value} : ${neutral}`],
    lift: (k, [value], inside) => wideOn(k).of(f`${inside} ? ${value} : ${neutral}`),
    merge,
  };
}

export const SUM = arithmetic("sum", 0, (k, a, b) => wideOn(k).add(a, b));

export const PRODUCT = arithmetic("prod", 1, (_, a, b) => {
  const plain = f`${a[0]} * ${b[0]}`;
  if (a.length === 1) return [plain];
  const { high, low } = multiplyPairs({ high: a[0], low: a[1] }, { high: b[0], low: b[1] });
  // A GPU may take 0 times infinity or NaN for 0.
  const spoilt = f`(${a[0]} == 0 && !isFinite(${b[0]})) || (${b[0]} == 0 && !isFinite(${a[0]}))`;
  const sound = f`!${spoilt} && isFinite(${plain}) && isFinite(${low})`;
  return [f`${sound} ? ${high} : ${spoilt} ? NaN : ${plain}`, f`${sound} ? ${low} : 0`];
});

export type Extreme = "min" | "max";

function beats(which: Extreme, a: Value, b: Value): Value {
  const [x, y] = [comparable(a), comparable(b)];
  return which === "min" ? f`${x} < ${y}` : f`${x} > ${y}`;
}

/** Keeps the best float, with NaN for none. */
export function floatExtreme(which: Extreme, dtype: DType): Reducer {
  return {
    name: which,
    identity: () => [constant(Number.NaN, registerType(dtype))],
    prepare: (_, value, kept) => [f`${kept} ? ${value} : NaN`],
    lift: (_, [value], inside) => [f`${inside} ? ${value} : NaN`],
    merge(k, [a], [b]) {
      const better = f`${beats(which, b, a)} && ${k.target.exactFloats || f`!isNaN(${b})`}`;
      return [f`isNaN(${a}) || ${better} ? ${b} : ${a}`];
    },
  };
}

/** Keeps the best value of any type and its first position, with -1 for none. */
export function locatedExtreme(which: Extreme, dtype: DType): Reducer {
  return {
    name: `arg${which}`,
    identity: () => [constant(0, registerType(dtype)), int32(-1)],
    prepare: (_, value, kept) =>
      isFloat(dtype) || kept.op === "constant"
        ? [isFloat(dtype) ? f`${kept} ? ${value} : NaN` : value]
        : [value, f`int32(${kept})`],
    lift: (_, [value, kept], inside, position) => [
      value,
      f`${inside} && ${kept ?? true} && !isNaN(${value}) ? ${position} : -1`,
    ],
    merge(_, a, b) {
      const better = f`${b[1]} >= 0 && (${a[1]} < 0 || ${beats(which, b[0], a[0])})`;
      return a.map((word, n) => f`${better} ? ${b[n]} : ${word}`);
    },
  };
}

/** Counts back from the last possible position, so that the first of several is the greatest and 0 stands for none. */
export const reversed = (position: Value): Value => f`${MOST_ELEMENTS} - ${position}`;

/** Keeps the reversed positions of the first positive element and the first negative one. */
export const FIRST_OF_EACH_SIGN: Reducer = {
  name: "oppositeSign",
  identity: () => [int32(0), int32(0)],
  prepare: (_, charge, kept) => [f`${kept} ? ${charge} : 0`],
  lift(_, [charge], inside, position) {
    const place = f`${inside} ? ${reversed(position)} : 0`;
    return [f`${charge} > 0 ? ${place} : 0`, f`${charge} < 0 ? ${place} : 0`];
  },
  merge: (_, a, b) => a.map((first, n) => f`max(${first}, ${b[n]})`),
};
