// Simulated collider events for benchmarks and samples: plausible multiplicities and spectra, and no real physics.

export interface SimulatedList<Content = Float32Array> {
  readonly offsets: Int32Array;
  readonly content: Content;
}

type Collection<Name extends string, Field extends string> = {
  readonly [Key in `${Name}_${"pt" | "eta" | "phi" | "mass" | Field}`]: SimulatedList<
    Key extends `${string}_charge` ? Int32Array : Float32Array
  >;
};

export type SimulatedEvents = Collection<"Jet", "btag"> &
  Collection<"Muon", "charge"> &
  Collection<"Electron", "charge"> &
  Readonly<Record<"MET_pt" | "MET_phi" | "genWeight", Float32Array>>;

/** J/ψ, ψ', Υ and Z: the mass, the width, and the share of events with two leptons or more that have one. */
const RESONANCES = [
  [3.097, 0.03, 0.1],
  [3.686, 0.04, 0.01],
  [9.46, 0.1, 0.04],
  [91.19, 2.5, 0.35],
] as const;

class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  }

  /** Above 0 and below 1. */
  uniform(): number {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (Math.imul(this.#state, 0x2545f491) >>> 0) / 2 ** 32;
  }

  within(size: number): number {
    return size * (2 * this.uniform() - 1);
  }

  exponential(mean: number): number {
    return -mean * Math.log(this.uniform());
  }

  poisson(mean: number): number {
    let count = 0;
    for (let left = Math.exp(mean) * this.uniform(); left > 1; left *= this.uniform()) count++;
    return count;
  }
}

/** On average an event has 3.2 jets, with a long tail, 1.3 muons and 0.3 electrons. */
export function simulateEvents(count: number, seed = 1): SimulatedEvents {
  const random = new Random(seed);
  const flat = (draw: () => number): Float32Array => new Float32Array(count).map(draw);
  const jets = objects(random, count, () =>
    random.poisson(random.exponential(1.6) + random.exponential(1.6)),
  );
  const jet = {
    ...jets.kinematics(15, 20, 4.7, (pt) => pt * (0.05 + 0.2 * random.uniform())),
    btag: new Float32Array(jets.length).map(() => (random.uniform() < 0.2 ? -10 : random.uniform() ** 3)),
  };
  return {
    MET_pt: flat(() => random.exponential(14) + random.exponential(14)),
    MET_phi: flat(() => random.within(Math.PI)),
    genWeight: flat(() => (random.uniform() < 0.1 ? -1 : 1) * (1 + random.within(0.2))),
    ...named("Jet", jets.offsets, jet),
    ...leptons("Muon", random, count, 0.1057, () => Number(random.uniform() < 0.8) + random.poisson(0.5)),
    ...leptons("Electron", random, count, 0.0005, () => random.poisson(0.3)),
  } as SimulatedEvents;
}

type Kinematics = Record<"pt" | "eta" | "phi" | "mass", Float32Array>;

interface Objects {
  readonly offsets: Int32Array;
  readonly length: number;
  kinematics(leastPt: number, slope: number, reach: number, mass: (pt: number) => number): Kinematics;
}

function objects(random: Random, count: number, multiplicity: () => number): Objects {
  const offsets = new Int32Array(count + 1);
  for (let event = 0; event < count; event++) offsets[event + 1] = offsets[event] + multiplicity();
  const length = offsets[count];
  const kinematics: Objects["kinematics"] = (leastPt, slope, reach, massOf) => {
    const [pt, eta, phi, mass] = [0, 1, 2, 3].map(() => new Float32Array(length));
    for (let n = 0; n < length; n++) {
      pt[n] = leastPt + random.exponential(slope);
      eta[n] = random.within(reach / 2) + random.within(reach / 2);
      phi[n] = random.within(Math.PI);
      mass[n] = massOf(pt[n]);
    }
    return { pt, eta, phi, mass };
  };
  return { offsets, length, kinematics };
}

function leptons(
  name: string,
  random: Random,
  count: number,
  mass: number,
  multiplicity: () => number,
): object {
  const { offsets, length, kinematics } = objects(random, count, multiplicity);
  const parts = kinematics(4, 22, 2.4, () => mass);
  const charge = new Int32Array(length).map(() => (random.uniform() < 0.5 ? -1 : 1));
  for (let event = 0; event < count; event++) {
    const first = offsets[event];
    if (offsets[event + 1] - first < 2) continue;
    let draw = random.uniform();
    const resonance = RESONANCES.find(([, , share]) => {
      draw -= share;
      return draw < 0;
    });
    if (!resonance) continue;
    decay(random, parts, first, Math.abs(resonance[0] + (resonance[1] / 2) * Math.tan(random.within(1.54))));
    charge[first + 1] = -charge[first];
  }
  return named(name, offsets, { ...parts, charge });
}

/** Turns the second of two light particles until M² = 4 pt₁ pt₂ (sinh²(Δη / 2) + sin²(Δφ / 2)). */
function decay(random: Random, { pt, eta, phi }: Kinematics, first: number, mass: number): void {
  for (const n of [first, first + 1]) pt[n] += mass / 4;
  const opening = mass ** 2 / (4 * pt[first] * pt[first + 1]);
  const across = Math.min(1, opening) * Math.sqrt(random.uniform());
  const turned = phi[first] + 2 * Math.sign(random.within(1)) * Math.asin(Math.sqrt(across));
  eta[first + 1] = eta[first] - 2 * Math.sign(eta[first]) * Math.asinh(Math.sqrt(opening - across));
  phi[first + 1] = turned - 2 * Math.PI * Math.round(turned / (2 * Math.PI));
}

function named(name: string, offsets: Int32Array, fields: Record<string, Float32Array | Int32Array>): object {
  return Object.fromEntries(
    Object.entries(fields).map(([field, content]) => [`${name}_${field}`, { offsets, content }]),
  );
}
