// Sums of four-vectors. Their mass is from E² - p², except where that cancels and the terms' own masses are known.

import { times } from "../../core/numbers.ts";
import { nodeOf as f } from "../../engine/language/formula/build.ts";
import { massesIn, SHARES, type Term } from "../../jagged/four-vector-formulas.ts";
import { and, compare, constant, select } from "../arithmetic.ts";
import { type Node, node } from "../graph.ts";
import { mended } from "../patterns.ts";
import { type Addend, itemwise, type List, type Particle, type Quantity, sampleOf } from "./meanings.ts";
import { CARTESIAN, combine, isKinematic, kinematic, PARTS, particle, plainName } from "./particles.ts";
import { accumulate, fold, isComplete } from "./reductions.ts";

const MASSES = massesIn<Node>(f);

/** The work grows with the pairs, so a longer sum takes its operands as they are. */
const MOST_TERMS = 4;

function termOf(object: Particle): Required<Omit<Term<Node>, "sign">> {
  const [pt, eta, phi, mass, pz] = ["pt", "eta", "phi", "mass", "pz"].map(
    (part) => kinematic(object, part).value,
  );
  return { pt, eta, phi, mass, p: PARTS.p(pt, pz) };
}

const cancels = (squared: Node, energy: Node): Node => node("apply", "bool", "cancels", [squared, energy]);

/** Parts that `part` cannot give, as pz for MET, are left out. */
function sumOf(
  ok: Node,
  part: (name: string) => Quantity | undefined,
  stableMass: (...cartesian: Node[]) => Node,
  knowsMasses: () => boolean,
): Particle {
  const stored = (name: string): Quantity | undefined => {
    if (name !== "mass") return CARTESIAN.includes(name) ? part(name) : undefined;
    const parts = CARTESIAN.map(sum.stored);
    return parts.every((each) => each !== undefined) && knowsMasses()
      ? combine(parts, stableMass)
      : undefined;
  };
  const sum = particle({ name: "the sum", ok, names: CARTESIAN.filter((name) => part(name)), stored });
  return sum;
}

export function addParticles(objects: readonly Particle[], signs: readonly number[] = []): Particle {
  for (const object of objects) kinematic(object, "px");
  const operands = objects.map((object, n): Addend => ({ object, sign: signs[n] ?? 1 }));
  const flat = operands.flatMap(
    (operand) =>
      operand.object.terms?.map(({ object, sign }) => ({ object, sign: sign * operand.sign })) ?? operand,
  );
  const terms = flat.length <= MOST_TERMS ? flat : operands;
  const isDifference = terms.some(({ sign }) => sign < 0);
  const part = (name: string): Quantity | undefined => {
    const parts = objects.map((object) => object.field(name));
    const add = (sum: Node, value: Node, n: number): Node =>
      operands[n].sign < 0 ? f`${sum} - ${value}` : f`${sum} + ${value}`;
    return parts.every((each) => each !== undefined)
      ? combine(parts, (...values) => values.reduce(add))
      : undefined;
  };
  const stableMass = (px: Node, py: Node, pz: Node, e: Node): Node => {
    const quick = PARTS.massSquared(e, px, py, pz);
    const stable = MASSES.ofFew(terms.map(({ object, sign }) => ({ ...termOf(object), sign })));
    if (!isDifference) return f`sqrt(${mended(cancels(quick, e), stable, quick)})`;
    const energies = terms.map(({ object }) => kinematic(object, "energy").value);
    const test = cancels(
      f`abs(${quick})`,
      energies.reduce((a, b) => f`${a} + ${b}`),
    );
    return PARTS.mass(mended(test, stable, quick));
  };
  const knowsMasses = (): boolean => terms.every(({ object }) => object.isStored("mass"));
  const sum = sumOf(and(...objects.map(({ ok }) => ok)), part, stableMass, knowsMasses);
  const field = (name: string): Quantity | undefined => {
    const found = sum.field(name);
    if (!found && isKinematic(name) && !CARTESIAN.includes(name))
      for (const { object } of terms) kinematic(object, plainName(name) === "eta" ? "pz" : plainName(name));
    return found;
  };
  // A difference may be spacelike, and its mass of 0 then says nothing of its energy.
  const isStored = (name: string): boolean => !(isDifference && name === "mass") && sum.isStored(name);
  return { ...sum, field, isStored, terms };
}

/** Of a list of any length. */
export function addItems(items: List): Particle {
  const sample = sampleOf(items) as Particle;
  kinematic(sample, "px");
  const partOf = (name: string): List =>
    itemwise([items], ([item]) => kinematic(item as Particle, name)) as List;
  return sumOf(
    isComplete(items),
    (name) => sample.field(name) && accumulate("+", partOf(name)),
    () => massOfItems(items),
    () => sample.isStored("mass"),
  );
}

function massOfItems({ shape, item }: List): Node {
  const zeros = (count: number): Node[] => times(count, () => constant(0));
  const totalsOf = (count: number, shares: (object: Particle) => Node[]): Node[] =>
    fold(shape, zeros(count), (sums, at, live) =>
      shares(item(at) as Particle).map((share, n) => f`${sums[n]} + ${select(live, share, 0)}`),
    );
  const [count, masses, px, py, pz, e] = totalsOf(6, (object) => [
    constant(1),
    ...["mass", ...CARTESIAN].map((part) => kinematic(object, part).value),
  ]);
  const [, eta, phi] = fold(shape, zeros(3), (states, at, live) => {
    const term = termOf(item(at) as Particle);
    const wins = and(live, compare(">", term.p, states[0]));
    return [term.p, term.eta, term.phi].map((next, n) => select(wins, next, states[n]));
  });
  const stable = MASSES.ofMany(totalsOf(SHARES, (object) => MASSES.shares(termOf(object), { eta, phi })));
  // A lone electron is common, and needs no mending.
  const [areSeveral, quick] = [compare(">", count, 1), PARTS.massSquared(e, px, py, pz)];
  const squared = mended(and(areSeveral, cancels(quick, e)), stable, quick);
  return select(areSeveral, f`sqrt(${squared})`, f`abs(${masses})`);
}
