// Masses of light, nearly collinear particles, against E² - p² worked out with 400 bits.
import fc from "fast-check";
import { analysis } from "nearfield/analysis";
import { pairMass, sumP4 } from "nearfield/jagged";
import { describe, expect, test } from "vitest";
import { valuesOf } from "../support/arrays.ts";
import { devices } from "../support/devices.ts";
import { lists, withSums } from "./tables.ts";

const BITS = 400n;
const ONE = 1n << BITS;
const fixed = (x) => BigInt(x * 2 ** 400);
const times = (a, b) => (a * b) / ONE;

/** Σ (±1)ⁿ x^(2n + first) / (2n + first)! */
function series(x, first, sign) {
  let sum = 0n;
  for (let n = first, term = first ? x : ONE; term !== 0n; n += 2n) {
    sum += term;
    term = (sign * times(times(term, x), x)) / ((n + 1n) * (n + 2n));
  }
  return sum;
}

function root(square) {
  let x = fixed(Math.sqrt(Number(square) / 2 ** 400));
  for (let n = 0; n < 5 && x > 0n; n++) x = (x + (square * ONE) / x) / 2n;
  return x;
}

function trueMass(particles, signs = []) {
  const vectors = particles.map((particle) => {
    const [pt, eta, phi, mass] = FIELDS.map((field) => fixed(particle[field]));
    const p = [series(phi, 0n, -1n), series(phi, 1n, -1n), series(eta, 1n, 1n)].map((part) =>
      times(pt, part),
    );
    return [root([...p, mass].reduce((sum, part) => sum + times(part, part), 0n)), ...p];
  });
  const [e, ...p] = [0, 1, 2, 3].map((part) =>
    vectors.reduce((sum, vector, n) => sum + BigInt(signs[n] ?? 1) * vector[part], 0n),
  );
  return Math.sqrt(
    Math.max(0, Number(p.reduce((sum, part) => sum - times(part, part), times(e, e))) / 2 ** 400),
  );
}

const FIELDS = ["pt", "eta", "phi", "mass"];
const between = (low, high) => fc.integer({ min: 0, max: 1e6 }).map((n) => low + ((high - low) * n) / 1e6);

/** A spray of any width, from a hemisphere down to `narrowest` decades of a radian. */
const sprays = (narrowest, round) =>
  fc
    .tuple(
      fc.array(
        fc.tuple(between(0, 5), between(-1, 1), between(-1, 1), fc.constantFrom(0, 0.000511, 0.1057)),
        { minLength: 6, maxLength: 40 },
      ),
      between(-4, 4),
      between(-2, 2),
      between(narrowest, 0),
    )
    .map(([terms, eta, phi, width]) =>
      terms.map(([decades, along, across, mass], n) => ({
        pt: round(10 ** decades),
        eta: round(eta + ((along + n / 7) * 10 ** width) / 2),
        phi: round(phi + across * 10 ** width),
        mass: round(mass),
      })),
    );

describe.each(devices)("on $name", (device) => {
  const [Type, narrowest, tolerance] =
    device.name === "webgpu" ? [Float32Array, -3, 2e-3] : [Float64Array, -6, 1e-9];
  const columnsOf = (particles, prefix = "El_") =>
    Object.fromEntries(
      FIELDS.map((field) => [prefix + field, lists([particles.map((each) => each[field])], Type)]),
    );
  const flat = (particles) =>
    Object.fromEntries(FIELDS.map((field) => [field, Type.from(particles, (each) => each[field])]));
  const expectNear = (actual, expected, name) =>
    expect(Math.abs(actual - expected), name).toBeLessThanOrEqual(tolerance * expected);

  test("two electrons a nanoradian apart", async () => {
    const pair = [0, 1e-9].map((phi) => ({ pt: 1e5, eta: 2, phi, mass: 0.000511 }));
    const formulas = ["(El[0] + El[1]).mass", "pairs(El).mass", "sum(El).mass"];
    const { sums } = await withSums(analysis(), formulas).run(columnsOf(pair), { device });
    for (const formula of formulas) expectNear(sums[formula], Math.hypot(2 * 0.000511, 1e-4), formula);
  });

  test("sums of any number, however they are written", async () => {
    const expected = {
      "(El[0] + El[1]).mass": (all) => trueMass(all.slice(0, 2)),
      "triples(El)[0].mass": (all) => trueMass(all.slice(0, 3)),
      "(El[0] + El[1] + El[2] + El[3] + El[4] + El[5]).mass": (all) => trueMass(all.slice(0, 6)),
      "sum(El).mass": trueMass,
      "sum(El[El.pt > 300]).mass": (all) => trueMass(all.filter(({ pt }) => pt > 300)),
      "sum(El.sortBy(e => e.pt)).mass": trueMass,
      "(sum(El) + El[0]).mass": (all) => trueMass([...all, all[0]]),
      "sum(concat(El, El)).mass": (all) => trueMass([...all, ...all]),
    };
    const chain = withSums(analysis(), Object.keys(expected));
    const property = fc.asyncProperty(
      sprays(narrowest, (x) => Type.of(x)[0]),
      async (all) => {
        const { sums } = await chain.run(columnsOf(all), { device });
        // The oracle's own rounding leaves a lone photon a trace of mass.
        for (const [formula, massOf] of Object.entries(expected))
          if (massOf(all) > 1e-30) expectNear(sums[formula], massOf(all), formula);
        const summed = await sumP4({ offsets: Int32Array.of(0, all.length), ...flat(all) }, { device });
        expectNear((await valuesOf(summed.mass))[0], trueMass(all), "sumP4");
        summed.dispose();
        const [mass] = await valuesOf(pairMass(flat([all[0]]), flat([all[1]]), { device }));
        expectNear(mass, trueMass(all.slice(0, 2)), "pairMass");
      },
    );
    await fc.assert(property, { seed: 9, numRuns: 20 });
  });

  test("a difference, a lone particle, and one along the beam", async () => {
    const pair = [
      { pt: 2e5, eta: 2, phi: 1, mass: 0.25 },
      { pt: 1e5, eta: 2, phi: 1, mass: 0.0625 },
    ];
    const formulas = ["(El[0] - El[1]).mass", "sum(El[El.pt > 1.5e5]).mass", "(Beam + Beam).mass"];
    const beam = {
      Beam_px: Type.of(0),
      Beam_py: Type.of(0),
      Beam_pz: Type.of(2 ** 10),
      Beam_mass: Type.of(0),
    };
    const { sums } = await withSums(analysis(), formulas).run({ ...columnsOf(pair), ...beam }, { device });
    expectNear(sums[formulas[0]], trueMass(pair, [1, -1]));
    expect([sums[formulas[1]], sums[formulas[2]]]).toEqual([0.25, 0]);
  });
});
