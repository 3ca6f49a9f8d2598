// What each reduction keeps while it runs: a short list of values, and how two such lists merge.
import { type DType, integerRange, isFloat } from "../../../core/dtypes.ts";
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import { registerType, type Value } from "../../language/ir.ts";
import { constant } from "../../language/values.ts";
import type { WideArithmetic } from "./wide.ts";

export interface Accumulator {
  /** Distinguishes it from every other. */
  readonly key: string;
  readonly dtype: DType;
  readonly words: number;
  identity(): Value[];
  /** The state for one element. `centre` is the mean of its group, for those that ask for one. */
  lift(value: Value, centre: Value[]): Value[];
  merge(a: Value[], b: Value[]): Value[];
  /** Declares any uniforms, and returns the function from the final state to the result's words. */
  finisher(k: Builder): (state: Value[]) => Value[];
}

export function extreme(which: "min" | "max", input: DType, skipNaN: boolean): Accumulator {
  const dtype = registerType(input) as DType;
  const better = (a: Value, b: Value): Value => (which === "min" ? f`min(${a}, ${b})` : f`max(${a}, ${b})`);
  const [least, most] = isFloat(input) ? [-Infinity, Infinity] : integerRange(input);
  return {
    key: `${which} ${skipNaN}`,
    dtype,
    words: 1,
    identity: () => [constant(skipNaN ? NaN : which === "min" ? most : least, registerType(input))],
    lift: (value) => [value],
    merge: ([a], [b]) => [
      skipNaN ? f`isNaN(${b}) ? ${a} : isNaN(${a}) ? ${b} : ${better(a, b)}` : better(a, b),
    ],
    finisher: () => (state) => state,
  };
}

/** `deviation` is the root of the mean square distance from the centre. Both means divide by the count less `ddof`. */
export function total(
  kind: "sum" | "mean" | "deviation",
  wide: WideArithmetic,
  skipNaN: boolean,
): Accumulator {
  const counts = skipNaN && kind !== "sum";
  const number = (value: number): Value[] => wide.of(constant(value, wide.dtype));
  const parts = (state: Value[]): Value[][] => [state.slice(0, wide.words), state.slice(wide.words)];
  return {
    key: `${kind} ${skipNaN}`,
    dtype: wide.dtype,
    words: wide.words * (counts ? 2 : 1),
    identity: () => [...number(0), ...(counts ? number(0) : [])],
    lift(value, centre) {
      const term = kind === "deviation" ? wide.squaredDistance(wide.of(value), centre) : wide.of(value);
      const state = [...term, ...(counts ? number(1) : [])];
      return skipNaN ? state.map((word) => f`isNaN(${value}) ? 0 : ${word}`) : state;
    },
    merge(a, b) {
      const [[sumA, countA], [sumB, countB]] = [parts(a), parts(b)];
      return [...wide.add(sumA, sumB), ...(counts ? wide.add(countA, countB) : [])];
    },
    finisher(k) {
      if (kind === "sum") return (state) => state;
      // What is left of the divisor once any count in the state is added.
      const rest = k.uniforms("divisor", wide.dtype, wide.words);
      return (state) => {
        const [sum, count] = parts(state);
        const divisor = counts ? wide.add(count, rest) : rest;
        const mean = wide.divide(sum, divisor).map((word) => f`${divisor[0]} > 0 ? ${word} : NaN`);
        return kind === "mean" ? mean : wide.sqrt(mean);
      };
    },
  };
}
