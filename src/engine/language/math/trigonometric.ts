// Circular functions and their inverses, from Taylor series on a reduced range.
import { times } from "../../../core/numbers.ts";
import type { Value } from "../ir.ts";
import { recorder } from "../recorder.ts";
import { constant } from "../values.ts";
import { exact, f, factorial, polynomial } from "./basic.ts";
import { halfPi, pairOf } from "./constants.ts";
import { byPrecision, hasSignBit, lowBits } from "./format.ts";
import { reduceToQuadrant } from "./quadrants.ts";

/** The quadrant of |x|, with the sine and cosine of the angle that is left over. */
function reduced(x: Value): { n: Value; sine: Value; cosine: Value } {
  const { n, angle } = recorder().shared("quadrant", x, () => reduceToQuadrant(f`abs(${x})`));
  return { n, ...nearZero(angle) };
}

/** For an angle within ±π/4. */
function nearZero(angle: Value): { sine: Value; cosine: Value } {
  const z = f`${angle} * ${angle}`;
  const series = (first: number): Value =>
    polynomial(
      z,
      times(byPrecision(angle, 4, 8), (k) => (-1) ** k / factorial(first + 2 * k)),
    );
  return {
    sine: f`${angle} - ${angle} * ${z} * ${series(3)}`,
    cosine: f`1 - (0.5 * ${z} - ${z} * ${z} * ${series(4)})`,
  };
}

/** Exact at right angles, so that the poles and both sides of the date line coincide. */
export function sinCosOfDegrees(degrees: Value): { sine: Value; cosine: Value } {
  const turns = f`round(${degrees} / 90)`;
  const { sine, cosine } = nearZero(exact`(${degrees} - 90 * ${turns}) * ${Math.PI / 180}`);
  const n = lowBits(turns);
  const [s, c] = [f`${n} & 1 ? ${cosine} : ${sine}`, f`${n} & 1 ? -${sine} : ${cosine}`];
  return { sine: f`${n} & 2 ? -${s} : ${s}`, cosine: f`${n} & 2 ? -${c} : ${c}` };
}

function odd(x: Value, valueAtSize: Value): Value {
  return f`isFinite(${x}) ? (${hasSignBit(x)} ? -${valueAtSize} : ${valueAtSize}) : NaN`;
}

export function sin(x: Value): Value {
  const { n, sine, cosine } = reduced(x);
  const value = f`${n} & 1 ? ${cosine} : ${sine}`;
  return odd(x, f`${n} & 2 ? -${value} : ${value}`);
}

export function cos(x: Value): Value {
  const { n, sine, cosine } = reduced(x);
  const value = f`${n} & 1 ? -${sine} : ${cosine}`;
  return f`isFinite(${x}) ? (${n} & 2 ? -${value} : ${value}) : NaN`;
}

export function tan(x: Value): Value {
  const { n, sine, cosine } = reduced(x);
  return odd(x, f`(${n} & 1 ? -${cosine} : ${sine}) / (${n} & 1 ? ${sine} : ${cosine})`);
}

export function atan2(y: Value, x: Value): Value {
  const steep = f`abs(${y}) > abs(${x})`;
  const [rise, run] = [f`abs(${steep} ? ${x} : ${y})`, f`abs(${steep} ? ${y} : ${x})`];
  const slope = f`${rise} == 0 ? 0 : ${rise} == ${run} ? 1 : ${rise} / ${run}`;
  const pastEighth = f`${slope} > ${Math.tan(Math.PI / 8)}`;
  const t = f`${pastEighth} ? (${slope} - 1) / (${slope} + 1) : ${slope}`;
  const z = f`${t} * ${t}`;
  const series = times(byPrecision(x, 8, 20), (k) => (-1) ** k / (2 * k + 3));
  const small = f`${t} - ${t} * ${z} * ${polynomial(z, series)}`;
  const { high, low } = pairOf(halfPi(), x);
  const octant = exact`${pastEighth} ? 0.5 * ${high} + (${small} + 0.5 * ${low}) : ${small}`;
  const quadrant = exact`${steep} ? ${high} - (${octant} - ${low}) : ${octant}`;
  const half = exact`${hasSignBit(x)} ? 2 * ${high} - (${quadrant} - 2 * ${low}) : ${quadrant}`;
  return f`isNaN(${x}) || isNaN(${y}) ? NaN : copysign(${half}, ${y})`;
}

export function atan(x: Value): Value {
  return atan2(x, constant(1, x.type));
}

function otherSide(x: Value): Value {
  return exact`abs(${x}) > 1 ? NaN : sqrt((1 - ${x}) * (1 + ${x}))`;
}

export function asin(x: Value): Value {
  return atan2(x, otherSide(x));
}

export function acos(x: Value): Value {
  return atan2(otherSide(x), x);
}
