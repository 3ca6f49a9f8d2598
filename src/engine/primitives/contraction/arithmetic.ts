// What a contraction folds. A product is rounded before it is added, so every CPU gives the same bits.

import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";

export interface Arithmetic {
  /** Tells it from every other. */
  readonly key: string;
  /** The result of no steps. */
  readonly initial: number;
  readonly step: (total: Value, left: Value, right: Value) => Value;
}

export const MULTIPLY_ADD: Arithmetic = {
  key: "multiply-add",
  initial: 0,
  step: (total, a, b) => f`${total} + ${a} * ${b}`,
};

export const SQUARED_DISTANCE: Arithmetic = {
  key: "squared distance",
  initial: 0,
  step: (total, a, b) => f`${total} + (${b} - ${a}) * (${b} - ${a})`,
};

export const MIN_PLUS: Arithmetic = {
  key: "min-plus",
  initial: Infinity,
  step: (total, a, b) => f`min(${total}, ${a} + ${b})`,
};
