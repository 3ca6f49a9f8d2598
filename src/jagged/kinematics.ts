// Angles and four-vectors as kernel expressions, for scalars or vectors of one float type. Radians throughout.
import { f } from "../engine/language/functions.ts";
import type { Value } from "../engine/language/ir.ts";
import { exact } from "../engine/language/math/basic.ts";
import { type Cartesian, massesIn, type Polar, partsIn } from "./four-vector-formulas.ts";

export interface Direction {
  readonly eta: Value;
  readonly phi: Value;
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

export const PARTS = partsIn<Value>(f);
export const MASSES = massesIn<Value>(f, exact);

export function toCartesian({ pt, eta, phi, mass }: Polar<Value>): Cartesian<Value> {
  const pz = PARTS.pz(pt, eta);
  return { px: PARTS.px(pt, phi), py: PARTS.py(pt, phi), pz, e: PARTS.energy(pt, pz, mass) };
}

/** Parts that go unused cost nothing. */
export function toPolar({ px, py, pz, e }: Cartesian<Value>): Polar<Value> {
  const pt = PARTS.pt(px, py);
  return {
    pt,
    eta: PARTS.eta(pt, pz),
    phi: PARTS.phi(px, py),
    mass: PARTS.mass(PARTS.massSquared(e, px, py, pz)),
  };
}

/** Whether E² - p² has lost too many bits: 16 of a float64, or 3 of a float32. */
export function cancels(massSquared: Value, energy: Value): Value {
  return f`${massSquared} < ${energy.type === "float64" ? 2 ** -16 : 2 ** -3} * ${energy} ** 2`;
}
