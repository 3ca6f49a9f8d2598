// exp, log, pow and their relatives, from Taylor series on a reduced range.
import { times } from "../../../core/numbers.ts";
import type { Value } from "../ir.ts";
import { floats } from "../operators.ts";
import { bitcast, constant, isWeak, known, unify } from "../values.ts";
import { exact, f, factorial, polynomial } from "./basic.ts";
import { cut, ln2, log10e, pairOf, twoThirds } from "./constants.ts";
import { bits, byPrecision, exponentOf, formatOf, hasSignBit, twoTo } from "./format.ts";
import { addPairs, dividePairs, exactProduct, exactSum, multiplyPairs, type Pair } from "./pairs.ts";

/** The high part is short enough that its product with any exponent is exact. */
function ln2Parts(x: Value): number[] {
  return cut(ln2(), [byPrecision(x, 15, 40), 53]);
}

/** e^(x + low) = 2^n (1 + excess) */
function reduceExponent(x: Value, low?: Value): { n: Value; excess: Value } {
  const limit = byPrecision(x, 110, 760);
  const bounded = f`${x} > ${limit} ? ${limit} : ${x} < ${-limit} ? ${-limit} : ${x}`;
  const n = f`round(${bounded} * ${Math.LOG2E})`;
  const [head, tail] = ln2Parts(x);
  const correction = low ? f`${n} * ${tail} - (abs(${x}) < ${limit} ? ${low} : 0)` : f`${n} * ${tail}`;
  const r = exact`${bounded} - ${n} * ${head} - ${correction}`;
  const series = times(byPrecision(x, 7, 12), (k) => 1 / factorial(k + 2));
  return { n, excess: f`${r} + ${r} * ${r} * ${polynomial(r, series)}` };
}

/** `value * 2^n` in two steps, which reach both subnormals and infinity. */
function scale(value: Value, n: Value): Value {
  const half = f`floor(0.5 * ${n})`;
  return exact`${value} * ${twoTo(half)} * ${twoTo(f`${n} - ${half}`)}`;
}

/** e^x * 2^shift */
export function exp(x: Value, shift = 0, low?: Value): Value {
  const { n, excess } = reduceExponent(x, low);
  return f`isNaN(${x}) ? ${x} : ${scale(exact`1 + ${excess}`, shift === 0 ? n : f`${n} + ${shift}`)}`;
}

export function expm1(x: Value): Value {
  const { n, excess } = reduceExponent(x);
  const power = twoTo(f`clamp(${n}, -64, 64)`);
  return f`${x} > 40 || isNaN(${x}) ? ${exp(x)} : ${n} == 0 ? copysign(${excess}, ${x}) : ${exact`${power} * ${excess} + (${power} - 1)`}`;
}

/** x = 2^n (1 + excess), with 1 + excess between √½ and √2 */
function reduceSignificand(x: Value): { n: Value; excess: Value } {
  const { integer, bias, fraction } = formatOf(x);
  const subnormal = f`${x} < ${2 ** (1 - bias)}`;
  const normal = f`${subnormal} ? ${x} * ${2 ** 64} : ${x}`;
  const one = constant(BigInt(bias) << BigInt(fraction), integer);
  const m = bitcast(f`${bits(normal)} & ${2 ** fraction - 1} | ${one}`, x.type);
  const exponent = exponentOf(normal);
  const n = f`${subnormal} ? ${exponent} - 64 : ${exponent}`;
  const high = f`${m} > ${Math.SQRT2}`;
  return { n: f`${high} ? ${n} + 1 : ${n}`, excess: exact`(${high} ? 0.5 * ${m} : ${m}) - 1` };
}

/** log(1 + u) = 2 atanh(s) with s = u / (2 + u), arranged so that the leading term `u` is exact. */
function logNearOne(u: Value): Value {
  const s = f`${u} / (2 + ${u})`;
  const z = f`${s} * ${s}`;
  const series = f`${z} * ${polynomial(
    z,
    times(byPrecision(u, 4, 10), (k) => 2 / (2 * k + 3)),
  )}`;
  const halfSquare = f`0.5 * ${u} * ${u}`;
  return exact`${u} - (${halfSquare} - ${s} * (${halfSquare} + ${series}))`;
}

function withLogLimits(x: Value, result: Value): Value {
  return f`isNaN(${x}) || ${x} < 0 ? NaN : ${x} == 0 ? -Infinity : isFinite(${x}) ? ${result} : ${x}`;
}

export function log(x: Value): Value {
  const { n, excess } = reduceSignificand(x);
  const [head, tail] = ln2Parts(x);
  return withLogLimits(x, exact`${n} * ${head} + (${logNearOne(excess)} + ${n} * ${tail})`);
}

export function log2(x: Value): Value {
  const { n, excess } = reduceSignificand(x);
  return withLogLimits(x, f`${n} + ${logNearOne(excess)} * ${Math.LOG2E}`);
}

/** Worked in pairs, so that powers of ten give whole numbers. */
export function log10(x: Value): Value {
  return withLogLimits(x, multiplyPairs(logPair(x), pairOf(log10e(), x)).high);
}

export function log1p(x: Value): Value {
  const sum = exact`1 + ${x}`;
  const lost = exact`(${x} - (${sum} - 1)) / ${sum}`;
  return f`${sum} == 1 && !isNaN(${x}) ? ${x} : ${log(sum)} + (${sum} > 0 && isFinite(${sum}) ? ${lost} : 0)`;
}

/** log x with a dozen more bits, for a positive finite `x`. */
function logPair(x: Value): Pair {
  const { n, excess } = reduceSignificand(x);
  const zero = constant(0, x.type);
  const s = dividePairs({ high: excess, low: zero }, exactSum(constant(2, x.type), excess));
  const square = multiplyPairs(s, s);
  const rest = polynomial(
    square.high,
    times(byPrecision(x, 5, 11), (k) => 2 / (2 * k + 5)),
  );
  const factor = addPairs(pairOf(twoThirds(), x), { high: f`${square.high} * ${rest}`, low: zero });
  const odd = multiplyPairs(multiplyPairs(square, s), factor);
  const nearOne = addPairs({ high: f`2 * ${s.high}`, low: f`2 * ${s.low}` }, odd);
  return addPairs(multiplyPairs({ high: n, low: zero }, pairOf(ln2(), x)), nearOne);
}

/** Special cases are those of C and NumPy. */
export function pow(base: Value, exponent: Value): Value {
  const power = isWeak(exponent) ? known(exponent) : undefined;
  if (power !== undefined && Number.isInteger(power) && power >= 1 && power <= 4) {
    return repeatedProduct(unify(base)[0], power);
  }
  const [x, y] = floats(base, exponent);
  if (power === 0.5) return f`sqrt(${x})`;
  if (power === -1) return f`1 / ${x}`;
  const size = f`abs(${x})`;
  const logarithm = logPair(size);
  const bounded = f`clamp(${y}, ${-(2 ** 70)}, ${2 ** 70})`;
  const product = exactProduct(bounded, logarithm.high);
  const ordinary = exp(product.high, 0, f`${product.low} + ${bounded} * ${logarithm.low}`);
  const extreme = f`(${size} == 0) == (${y} < 0) ? ${constant(Infinity, x.type)} : 0`;
  const magnitude = f`${size} == 0 || !isFinite(${size}) ? ${extreme} : ${ordinary}`;
  const whole = f`floor(${y}) == ${y}`;
  const signed = f`${hasSignBit(x)} && ${whole} && floor(0.5 * ${y}) != 0.5 * ${y} ? -${magnitude} : ${magnitude}`;
  const undefinedHere = f`isNaN(${x}) || isNaN(${y}) || (${x} < 0 && isFinite(${x}) && !${whole})`;
  return f`(${y} == 0 && !isNaN(${y})) || (${x} == 1 && !isNaN(${x})) ? 1 : ${undefinedHere} ? NaN : ${signed}`;
}

function repeatedProduct(x: Value, power: number): Value {
  if (power === 1) return x;
  const half = repeatedProduct(x, power >> 1);
  return power % 2 === 0 ? f`${half} * ${half}` : f`${half} * ${half} * ${x}`;
}

export function cbrt(x: Value): Value {
  const size = f`abs(${x})`;
  const guess = exp(f`${log(size)} / 3`);
  const refined = exact`${guess} - (${guess} - ${size} / (${guess} * ${guess})) / 3`;
  return f`${x} == 0 || !isFinite(${x}) ? ${x} : copysign(${refined}, ${x})`;
}

/** Scaled by a power of two, so that the squares neither overflow nor vanish. */
export function hypot(x: Value, y: Value): Value {
  const [far, factor] = byPrecision(x, [2 ** 50, 2 ** 90], [2 ** 500, 2 ** 600]);
  const larger = f`max(abs(${x}), abs(${y}))`;
  const s = f`${larger} > ${far} ? ${1 / factor} : ${larger} < ${1 / far} ? ${factor} : ${constant(1, x.type)}`;
  const [a, b] = [exact`${x} * ${s}`, exact`${y} * ${s}`];
  const infinite = (side: Value): Value => f`!isFinite(${side}) && !isNaN(${side})`;
  return f`${infinite(x)} || ${infinite(y)} ? Infinity : sqrt(${a} * ${a} + ${b} * ${b}) / ${s}`;
}
