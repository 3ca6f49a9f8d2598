// Objects and their four-vectors. Each part is an expression of one object, so combinations find it already worked out.
import { and, apply, compare, negate, select, squared, total } from "../arithmetic.ts";
import type { Node } from "../graph.ts";
import { Misuse, type Particle, type Quantity, quantity } from "./meanings.ts";

type Rule = readonly [needs: string, compute: (...parts: Node[]) => Node];

const norm = (...parts: Node[]): Node => apply("sqrt", total(parts.map(squared)));
const rootOfPositive = (x: Node): Node => apply("sqrt", select(compare("<", x, 0), 0, x));

const RULES: Readonly<Record<string, Rule>> = {
  px: ["pt phi", (pt, phi) => apply("*", pt, apply("cos", phi))],
  py: ["pt phi", (pt, phi) => apply("*", pt, apply("sin", phi))],
  pz: ["pt eta", (pt, eta) => apply("*", pt, apply("sinh", eta))],
  energy: ["pt pz mass", norm],
  p: ["pt pz", norm],
  pt: ["px py", norm],
  phi: ["px py", (px, py) => apply("atan2", py, px)],
  eta: ["pt pz", (pt, pz) => select(compare("==", pz, 0), 0, apply("asinh", apply("/", pz, pt)))],
  rapidity: ["energy pz", (energy, pz) => apply("atanh", apply("/", pz, energy))],
  mass: [
    "energy px py pz",
    (energy, ...p) => rootOfPositive(apply("-", squared(energy), total(p.map(squared)))),
  ],
};

export const KINEMATICS: readonly string[] = Object.keys(RULES);
const POLAR: readonly string[] = ["pt", "eta", "phi", "mass"];
const CARTESIAN: readonly string[] = ["px", "py", "pz", "energy"];

/** Files spell the parts of a four-vector in many ways: PT, Px, E, m. */
function plainName(name: string): string {
  const lower = name.toLowerCase();
  return lower === "e" ? "energy" : lower === "m" ? "mass" : lower;
}

export function isKinematic(name: string): boolean {
  return KINEMATICS.includes(plainName(name));
}

export function particle(base: Omit<Particle, "kind" | "field">): Particle {
  const derive = (part: string, underWay: readonly string[]): Quantity | undefined => {
    const stored =
      base.stored(part) ?? base.stored(base.names.find((name) => plainName(name) === part) ?? part);
    if (stored || underWay.includes(part)) return stored;
    const [needs, compute] = RULES[part];
    const parts = needs.split(" ").map((need) => derive(need, [...underWay, part]));
    return parts.every((each) => each !== undefined) ? combine(parts, compute) : undefined;
  };
  const field = (name: string): Quantity | undefined =>
    base.stored(name) ?? (isKinematic(name) ? derive(plainName(name), []) : undefined);
  return { ...base, kind: "object", field };
}

/** A function of numbers, which has a value if they all do. */
export function combine(parts: readonly Quantity[], compute: (...values: Node[]) => Node): Quantity {
  return quantity(compute(...parts.map(({ value }) => value)), and(...parts.map(({ ok }) => ok)));
}

export function fromFields(name: string, fields: Readonly<Record<string, Quantity>>): Particle {
  const ok = and(...Object.values(fields).map((field) => field.ok));
  const names = Object.keys(fields);
  return particle({ name, ok, names, stored: (key) => (names.includes(key) ? fields[key] : undefined) });
}

/** A new pt keeps eta, phi and mass, and a new px keeps py, pz and energy, whichever of the two sets is stored. */
export function withField(object: Particle, name: string, field: Quantity): Particle {
  const system = [POLAR, CARTESIAN].find((parts) => parts.includes(plainName(name)) && object.field(name));
  const stored = (key: string): Quantity | undefined => {
    if (key === name || (system && plainName(key) === plainName(name))) return field;
    if (!system || !isKinematic(key)) return object.stored(key);
    return system.includes(plainName(key)) ? object.field(key) : undefined;
  };
  return particle({ ...object, names: [...new Set([name, ...object.names])], stored, terms: undefined });
}

export function kinematic(object: Particle, part: string): Quantity {
  const found = object.field(part);
  if (found) return found;
  const advice =
    "A four-vector needs pt, eta, phi and mass, or px, py, pz and energy. Define what is missing.";
  throw new Misuse(`${object.name} has no ${part}`, advice);
}

/** An object whose Cartesian parts are given by `part`. Those that it cannot give, as pz for MET, are left out. */
export function fromCartesian(ok: Node, part: (name: string) => Quantity | undefined): Particle {
  const stored = (name: string): Quantity | undefined => (CARTESIAN.includes(name) ? part(name) : undefined);
  return particle({ name: "the sum", ok, names: CARTESIAN.filter((name) => part(name)), stored });
}

export function opposite(object: Particle): Particle {
  return fromCartesian(object.ok, (name) => {
    const part = object.field(name);
    return part && combine([part], negate);
  });
}

/** With `careful`, for float32, the mass is worked out in a form where nothing cancels. */
export function addParticles(objects: readonly Particle[], careful: boolean): Particle {
  for (const object of objects) kinematic(object, "px");
  const terms = objects.flatMap((object) => object.terms ?? [object]);
  const sum = fromCartesian(and(...objects.map(({ ok }) => ok)), (name) => {
    const parts = objects.map((object) => object.field(name));
    return parts.every((part) => part !== undefined)
      ? combine(parts, (...values) => total(values))
      : undefined;
  });
  const field = (name: string): Quantity | undefined => {
    if (isKinematic(name) && !["px", "py", "pt", "phi"].includes(plainName(name)))
      for (const term of terms) kinematic(term, plainName(name) === "eta" ? "pz" : plainName(name));
    const plain = sum.field(name);
    return plain && careful && plainName(name) === "mass" ? quantity(carefulMass(terms), plain.ok) : plain;
  };
  return { ...sum, field, terms: careful ? terms : undefined };
}

/** M² = Σ m² + 2 Σ (Eᵢ Eⱼ - pᵢ·pⱼ), where Eᵢ Eⱼ - pᵢ·pⱼ = dᵢ Eⱼ + pᵢ dⱼ + pᵢ pⱼ |uᵢ - uⱼ|² / 2, d = E - p, u = p / |p|. */
function carefulMass(terms: readonly Particle[]): Node {
  const parts = terms.map((term) => {
    const [mass, energy, p, ...momentum] = ["mass", "energy", "p", "px", "py", "pz"].map(
      (part) => kinematic(term, part).value,
    );
    const ratio = (a: Node, b: Node): Node => select(compare("==", b, 0), 0, apply("/", a, b));
    const excess = ratio(squared(mass), apply("+", energy, p));
    return { mass, energy, p, excess, direction: momentum.map((part) => ratio(part, p)) };
  });
  const products = parts.flatMap((b, n) =>
    parts.slice(0, n).map((a) => {
      const gap = total(a.direction.map((u, axis) => squared(apply("-", u, b.direction[axis]))));
      const massive = apply("+", apply("*", a.excess, b.energy), apply("*", a.p, b.excess));
      return apply("+", apply("*", 2, massive), apply("*", apply("*", a.p, b.p), gap));
    }),
  );
  return rootOfPositive(total([...parts.map(({ mass }) => squared(mass)), ...products]));
}

export function sameObject(a: Particle, b: Particle): Quantity {
  const [mine, theirs] = [a.identity, b.identity];
  if (!mine || !theirs)
    throw new Misuse("Only objects of the table can be the same object", "Compare fields.");
  return quantity(and(...mine.map((part, n) => compare("==", part, theirs[n]))), and(a.ok, b.ok));
}
