// Functions that are exact or rounded once, and the templates that the other math functions are written in.
import { isFloat } from "../../../core/dtypes.ts";
import { loopWhile } from "../control.ts";
import { type FormulaFunction, type FunctionTable, makeTemplate } from "../formula/template.ts";
import type { Value } from "../ir.ts";
import { divideIntegers, floats, maximum, minimum, opaque, rounded, sqrt } from "../operators.ts";
import { isNotANumber, toValue, unify, Variable } from "../values.ts";
import { anyLane } from "../vectors.ts";
import { abs, copySign, isFiniteValue } from "./format.ts";

export function fixedArity(
  count: number,
  emit: FormulaFunction["emit"],
  fold?: FormulaFunction["fold"],
): FormulaFunction {
  return { arity: [count, count], emit, fold };
}

function roundHalfEven(x: number): number {
  return Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x);
}

function moduloOfNumbers(a: number, b: number): number {
  const rest = a % b;
  if (rest === 0) return b < 0 ? -0 : 0;
  return rest < 0 !== b < 0 ? rest + b : rest;
}

export const BASIC_FUNCTIONS: FunctionTable = {
  abs: fixedArity(1, abs, Math.abs),
  sign: fixedArity(1, (x) => f`${x} > 0 ? 1 : ${x} < 0 ? -1 : ${x}`, Math.sign),
  copysign: fixedArity(2, (...args) => copySign(...(floats(...args) as [Value, Value]))),
  floor: fixedArity(1, (x) => rounded("floor", x), Math.floor),
  ceil: fixedArity(1, (x) => rounded("ceil", x), Math.ceil),
  trunc: fixedArity(1, (x) => rounded("trunc", x), Math.trunc),
  round: fixedArity(1, (x) => rounded("rint", x), roundHalfEven),
  sqrt: fixedArity(1, sqrt, Math.sqrt),
  min: { arity: [2, Infinity], emit: (...args) => args.reduce((a, b) => minimum(a, b)), fold: Math.min },
  max: { arity: [2, Infinity], emit: (...args) => args.reduce((a, b) => maximum(a, b)), fold: Math.max },
  clamp: fixedArity(
    3,
    (x, least, most) => minimum(maximum(x, least), most),
    (x, least, most) => Math.min(Math.max(x, least), most),
  ),
  rem: fixedArity(2, remainder, (a, b) => a % b),
  mod: fixedArity(2, modulo, moduloOfNumbers),
  isNaN: fixedArity(1, isNotANumber, Number.isNaN),
  isFinite: fixedArity(1, (x) => (isFloat(x.type) ? isFiniteValue(x) : toValue(true)), Number.isFinite),
};

export const f = makeTemplate(BASIC_FUNCTIONS);

/** Like `f`, but a GPU's compiler must round after each operation, in the order written. */
export const exact = makeTemplate(BASIC_FUNCTIONS, opaque);

/** `c[0] + c[1] x + c[2] x² + ...` */
export function polynomial(x: Value, coefficients: readonly number[]): Value {
  return coefficients.map(toValue).reduceRight((sum, coefficient) => f`${coefficient} + ${x} * ${sum}`);
}

export function factorial(n: number): number {
  return n < 2 ? 1 : n * factorial(n - 1);
}

/** Has the sign of `a`, as JavaScript's `%`. Long division keeps it exact for floats of any size. */
function remainder(dividend: Value, divisor: Value): Value {
  const [a, b] = unify(dividend, divisor);
  if (!isFloat(a.type)) return divideIntegers("rem", a, b);
  const valid = f`isFinite(${a}) && !isNaN(${b}) && ${b} != 0`;
  const unit = f`${valid} ? abs(${b}) : 1`;
  const rest = new Variable(f`${valid} ? abs(${a}) : 0`);
  const multiple = new Variable(unit);
  const fitsTwice = (): Value => f`2 * ${multiple} <= ${rest}`;
  loopWhile(
    () => anyLane(fitsTwice()),
    () => multiple.set(f`${fitsTwice()} ? 2 * ${multiple} : ${multiple}`),
  );
  loopWhile(
    () => anyLane(f`${rest} >= ${unit}`),
    () => {
      rest.set(f`${rest} >= ${multiple} ? ${rest} - ${multiple} : ${rest}`);
      multiple.set(f`${multiple} > ${unit} ? 0.5 * ${multiple} : ${unit}`);
    },
  );
  return f`${valid} ? copysign(${rest}, ${a}) : NaN`;
}

/** Has the sign of `b`, as NumPy's `mod`, even when it is zero. */
function modulo(dividend: Value, divisor: Value): Value {
  const [a, b] = unify(dividend, divisor);
  const rest = remainder(a, b);
  const result = f`${rest} != 0 && (${rest} < 0) != (${b} < 0) ? ${rest} + ${b} : ${rest}`;
  return isFloat(a.type) ? copySign(result, b) : result;
}
