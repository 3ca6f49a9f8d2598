// What a formula may give by the manual: [least, most], with NaN as [NaN, NaN], or undefined where anything may come.
// Exact operations on a CPU leave one value; math functions, and all rounding on a GPU, widen it by their stated bounds.
import { copySign, floatMod, hasSignBit, roundHalfEven } from "./numbers.ts";

/** Units in the last place, on a CPU and on a GPU. Operations that are not here are never rounded. */
const BOUNDS = Object.fromEntries(
  [
    ["+ - * mod", 0, 1],
    ["/ sqrt", 0, 3],
    ["exp expm1 log log2 log10 log1p pow cbrt hypot cosh", 2, 4],
    ["sin cos asin acos atan atan2 sinh tanh asinh acosh atanh", 4, 8],
    ["tan", 5, 10],
  ].flatMap(([names, ...bounds]) => names.split(" ").map((name) => [name, bounds])),
);

const ofMath =
  "abs sign floor ceil trunc sqrt exp expm1 log log2 log10 log1p cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh";

export const FUNCTIONS = {
  ...Object.fromEntries(ofMath.split(" ").map((name) => [name, Math[name]])),
  round: roundHalfEven,
  negate: (a) => -a,
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  mod: floatMod,
  min: Math.min,
  max: Math.max,
  hypot: Math.hypot,
  atan2: Math.atan2,
  copysign: copySign,
  pow: (a, b) => (a === 1 || (a === -1 && Math.abs(b) === Infinity) ? 1 : a ** b),
  "<": (a, b) => Number(a < b),
  "<=": (a, b) => Number(a <= b),
  ">": (a, b) => Number(a > b),
  ">=": (a, b) => Number(a >= b),
  "==": (a, b) => Number(a === b),
  "!=": (a, b) => Number(a !== b),
  isNaN: (a) => Number(Number.isNaN(a)),
  isFinite: (a) => Number(Number.isFinite(a)),
};

export const exactly = (value) => [value, value];
const isPoint = ([least, most]) => Object.is(least, most);
const crossesZero = ([least, most]) => hasSignBit(least) !== hasSignBit(most);
const overlap = (a, b) => a[0] <= b[1] && b[0] <= a[1];

/** Whether the function's values over these intervals lie between those at their ends. */
function isMonotonic(name, args) {
  if (args.every(isPoint)) return true;
  if (name === "%" || name === "mod") return false;
  if (name === "==" || name === "!=") return !overlap(...args);
  if (["+", "-", "<", "<=", ">", ">=", "min", "max"].includes(name)) return true;
  if (args.some(crossesZero)) return false;
  const [[least, most]] = args;
  if (name === "pow") return args[1].every(Number.isFinite) && (least > 0 || isPoint(args[1]));
  if (!["sin", "cos", "tan"].includes(name)) return true;
  return most - least < 1 && !crossesZero([least, most].map(name === "cos" ? Math.sin : Math.cos));
}

function isLeftOpen(name, [a, b], onGpu) {
  if (name === "copysign" && Number.isNaN(b)) return true;
  // A written exponent of 0.5 is sqrt, and Math.pow itself loses digits on huge exponents.
  if (
    name === "pow" &&
    (b === 0.5 ? a === 0 || a === -Infinity : Math.abs(b) > 2 ** 31 && Math.abs(b) < Infinity)
  )
    return true;
  const isExtreme = (x) =>
    Number.isFinite(x) && x !== 0 && (Math.abs(x) < 2 ** -60 || Math.abs(x) > 2 ** 126);
  return onGpu && (isExtreme(a) || isExtreme(b));
}

export class Arithmetic {
  constructor(dtype, onGpu) {
    Object.assign(this, { dtype, onGpu });
    this.round = dtype === "float32" ? Math.fround : Number;
    [this.epsilon, this.tiniest] = dtype === "float32" ? [2 ** -23, 2 ** -149] : [2 ** -52, 2 ** -1074];
  }

  /** A number from outside, such as an input or a written one. */
  take(interval) {
    if (!interval) return undefined;
    if (!this.onGpu) return interval.map(this.round);
    return this.#widened(interval, interval.every((end) => Object.is(this.round(end), end)) ? 0 : 1);
  }

  apply(name, args) {
    if (args.includes(undefined) || !isMonotonic(name, args)) return undefined;
    const corners =
      args.length === 1 ? args[0].map((a) => [a]) : args[0].flatMap((a) => args[1].map((b) => [a, b]));
    if (corners.some((corner) => isLeftOpen(name, corner, this.onGpu))) return undefined;
    const values = corners.map((corner) => FUNCTIONS[name](...corner));
    // Either of two zeros may be the lesser.
    if ((name === "min" || name === "max") && corners.some(([a, b]) => a === 0 && b === 0))
      values.push(...corners.flat());
    if (values.some(Number.isNaN)) return values.every(Number.isNaN) ? exactly(NaN) : undefined;
    const units = BOUNDS[name]?.[Number(this.onGpu)] ?? 0;
    const hull = [Math.min(...values), Math.max(...values)];
    if (!this.onGpu && units === 0) return hull.map(this.round);
    // JavaScript's Math has a unit of error of its own.
    return this.#widened(hull, units > 0 && this.dtype === "float64" ? units + 1 : units);
  }

  #widened([least, most], units) {
    const smallest = this.onGpu ? 2 ** -126 : this.tiniest;
    const moved = (end, direction) => {
      if (!Number.isFinite(end) || (units === 0 && !(end !== 0 && Math.abs(end) < smallest))) return end;
      const far = end + direction * Math.max(units * this.epsilon * Math.abs(end), (units || 1) * smallest);
      // A fused multiplication is not rounded, so on a GPU the bounds are not either, except to overflow.
      return this.onGpu && Number.isFinite(this.round(far)) ? far : this.round(far);
    };
    return [moved(least, -1), moved(most, 1)];
  }
}

/** Zeros have the right sign where the model is sure of it. */
export function contains(interval, value) {
  return isPoint(interval) ? Object.is(value, interval[0]) : interval[0] <= value && value <= interval[1];
}
