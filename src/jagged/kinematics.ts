// Angles and four-vectors as kernel expressions, for scalars or vectors of one float type. Radians throughout.
import { f } from "../engine/language/functions.ts";
import type { Value } from "../engine/language/ir.ts";
import { exact } from "../engine/language/math/basic.ts";

export interface Direction {
  readonly eta: Value;
  readonly phi: Value;
}

/** A four-vector as colliders store it. `T` is what holds each part, such as a flat column. */
export interface Polar<T> {
  /** The transverse momentum. */
  readonly pt: T;
  /** The pseudorapidity. */
  readonly eta: T;
  /** The azimuth, in radians. */
  readonly phi: T;
  /** Only its square matters. */
  readonly mass: T;
}

/** A four-vector by its momentum and energy. `T` is what holds each part, such as a flat column. */
export interface Cartesian<T> {
  /** The momentum along x. */
  readonly px: T;
  /** The momentum along y. */
  readonly py: T;
  /** The momentum along the beam. */
  readonly pz: T;
  /** The energy. */
  readonly e: T;
}

const TURN = 2 * Math.PI;

/** In [-π, π), for any difference. */
export function deltaPhi(phi1: Value, phi2: Value): Value {
  const d = f`${phi1} - ${phi2}`;
  return f`${d} - ${TURN} * floor((${d} + ${Math.PI}) / ${TURN})`;
}

/** ΔR². The sign of Δφ at ±π is lost in the square, so no division is needed to settle it. */
export function deltaR2(a: Direction, b: Direction): Value {
  const d = f`${a.phi} - ${b.phi}`;
  return f`(${a.eta} - ${b.eta}) ** 2 + (${d} - ${TURN} * round(${d} * ${1 / TURN})) ** 2`;
}

export function toCartesian({ pt, eta, phi, mass }: Polar<Value>): Cartesian<Value> {
  const pz = f`${pt} * sinh(${eta})`;
  const e = f`sqrt(${pt} ** 2 + ${pz} ** 2 + ${mass} ** 2)`;
  return { px: f`${pt} * cos(${phi})`, py: f`${pt} * sin(${phi})`, pz, e };
}

/** Parts that go unused cost nothing. */
export function toPolar({ px, py, pz, e }: Cartesian<Value>): Polar<Value> {
  const pt2 = f`${px} ** 2 + ${py} ** 2`;
  const pt = f`sqrt(${pt2})`;
  return {
    pt,
    eta: f`${pt} != 0 ? asinh(${pz} / ${pt}) : ${pz} > 0 ? Infinity : ${pz} < 0 ? -Infinity : abs(${pz})`,
    phi: f`atan2(${py}, ${px})`,
    mass: f`sqrt(max(${e} ** 2 - (${pt2} + ${pz} ** 2), 0))`,
  };
}

/** Twice the Minkowski product, in a form where nothing cancels. Over all pairs, plus each m², it sums to M². */
function twiceProduct(a: Polar<Value>, b: Polar<Value>): Value {
  const [p1, p2] = [a, b].map(({ pt, eta }) => f`${pt} * cosh(${eta})`);
  const [m1, m2] = [a, b].map(({ mass }) => f`${mass} ** 2`);
  const energies = f`sqrt(${p1} ** 2 + ${m1}) * sqrt(${p2} ** 2 + ${m2}) + ${p1} * ${p2}`;
  const ofMasses = f`${m1} * ${p2} ** 2 + ${m2} * ${p1} ** 2 + ${m1} * ${m2}`;
  const [deta, dphi] = [exact`${a.eta} - ${b.eta}`, exact`${a.phi} - ${b.phi}`];
  const opening = f`sinh(0.5 * ${deta}) ** 2 + sin(0.5 * ${dphi}) ** 2`;
  return f`(${energies} == 0 ? 0 : 2 * ${ofMasses} / ${energies}) + 4 * ${a.pt} * ${b.pt} * ${opening}`;
}

/** The invariant mass of two, accurate even when they are light and collinear. */
export function pairMass(a: Polar<Value>, b: Polar<Value>): Value {
  return f`sqrt(${a.mass} ** 2 + ${b.mass} ** 2 + ${twiceProduct(a, b)})`;
}
