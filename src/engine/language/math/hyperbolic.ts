// Hyperbolic functions and their inverses, in forms where nothing cancels.
import type { Value } from "../ir.ts";
import { exact, f } from "./basic.ts";
import { exp, expm1, log1p } from "./exponential.ts";

/** Beyond this, 1 is lost beside x², and x² may overflow. */
const LARGE = 2 ** 28;

export function sinh(x: Value): Value {
  const size = f`abs(${x})`;
  const t = expm1(size);
  return f`copysign(${size} > 20 ? ${exp(size, -1)} : 0.5 * (${t} + ${t} / (${t} + 1)), ${x})`;
}

export function cosh(x: Value): Value {
  const half = exp(f`abs(${x})`, -1);
  return f`${half} + 0.25 / ${half}`;
}

export function tanh(x: Value): Value {
  const t = expm1(f`2 * abs(${x})`);
  return f`isNaN(${x}) ? ${x} : copysign(abs(${x}) > 20 ? 1 : ${t} / (${t} + 2), ${x})`;
}

export function asinh(x: Value): Value {
  const size = f`abs(${x})`;
  const square = f`${size} * ${size}`;
  const logarithm = log1p(
    f`${size} > ${LARGE} ? ${size} - 1 : ${size} + ${square} / (1 + sqrt(1 + ${square}))`,
  );
  return f`copysign(${size} > ${LARGE} ? ${logarithm} + ${Math.LN2} : ${logarithm}, ${x})`;
}

export function acosh(x: Value): Value {
  const t = exact`${x} - 1`;
  const logarithm = log1p(f`${x} > ${LARGE} ? ${t} : ${t} + sqrt(${t} * (${t} + 2))`);
  return f`${x} < 1 ? NaN : ${x} > ${LARGE} ? ${logarithm} + ${Math.LN2} : ${logarithm}`;
}

export function atanh(x: Value): Value {
  const size = f`abs(${x})`;
  return f`${size} > 1 ? NaN : copysign(0.5 * ${log1p(f`2 * ${size} / (1 - ${size})`)}, ${x})`;
}
