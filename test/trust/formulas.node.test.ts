// Random formulas in maps, stencils and analyses: the CPU devices agree bit for bit, and every device keeps within what
// plain JavaScript and the stated bounds allow.
import fc from "fast-check";
import { map } from "nearfield";
import { analysis } from "nearfield/analysis";
import { stencil } from "nearfield/stencil";
import { test } from "vitest";
import { plainSteps } from "../stencil/plain.ts";
import { filled, sizeOf, valuesOf } from "../support/arrays.ts";
import { cpus, devices } from "../support/devices.ts";
import { show } from "./random/expressions.ts";
import { conditions, evaluate, INPUTS, numbers, textOf } from "./random/formulas.ts";
import { Arithmetic, contains, exactly } from "./random/intervals.ts";
import { awkwardValues } from "./random/numbers.ts";
import { checkRandom, TIMEOUT } from "./random/runs.ts";

const NARROW = ["float32", "float32", "int8", "uint8", "int16", "uint16"];
const WIDE = ["float64", "float64", "int32", "uint32"];

const several = (each, maxLength) => fc.array(each, { minLength: 1, maxLength, size: "max" });
const eachInput = (each) => fc.array(each, { minLength: INPUTS, maxLength: INPUTS });
const precisions = fc.constantFrom("float32", "float32", "float64");
const dtypesFor = (real, picks) => {
  const dtypes = real === "float32" ? NARROW : [...WIDE, ...NARROW];
  return picks.map((pick, n) => (n === 0 ? real : dtypes[pick % dtypes.length]));
};

/** `run(device)` gives numbers; `model(device)` an interval for each, and `describe(n)` says which one that is. */
async function compare(real, run, model, describe) {
  const tally = { compared: 0, open: 0 };
  let onCpu = null;
  for (const device of real === "float32" ? devices : cpus) {
    const [found, expected] = [await run(device), model(device.name === "webgpu")];
    if (found.length !== expected.length)
      throw new Error(`On ${device.name}, there are ${found.length} values.`);
    if (cpus.includes(device)) onCpu ??= found;
    for (const [n, value] of found.entries()) {
      const fail = (wanted) => {
        throw new Error(`On ${device.name}, ${show(value)} is not ${wanted}: ${describe(n)}`);
      };
      tally[expected[n] ? "compared" : "open"]++;
      if (expected[n] && !contains(expected[n], value)) fail(`within [${expected[n].map(show)}]`);
      if (cpus.includes(device) && !Object.is(value, onCpu[n]))
        fail(`${show(onCpu[n])}, as on ${cpus[0].name}`);
    }
  }
  return tally;
}

/** The sign of a NaN is the one thing in which the CPU devices may differ. */
function withoutNaNSigns(tree) {
  if (!tree.name) return tree;
  const [a, b, ...rest] = tree.args.map(withoutNaNSigns);
  const signed = { name: "?:", args: [{ name: "isNaN", args: [b] }, { number: 1 }, b] };
  return { name: tree.name, args: [a, tree.name === "copysign" ? signed : b, ...rest].filter(Boolean) };
}

const formulas = numbers(4).map(withoutNaNSigns);
const listed = (names, values) => names.map((name, n) => `${name} = ${show(values[n])}`).join(", ");

const maps = fc.record({
  real: precisions,
  picks: eachInput(fc.nat(9)),
  seed: fc.nat(99),
  trees: several(formulas, 24),
});

/** Row r of the result is formula r. The last input is a param. */
function checkMap({ real, picks, seed, trees }) {
  const [length, names] = [203, ["a", "b", "c", "d", "e", "p"]];
  const columns = dtypesFor(real, picks.slice(0, -1)).map((dtype, n) =>
    awkwardValues(dtype, length, 10 * seed + n),
  );
  const [p] = awkwardValues(real, 1, seed);
  const inputs = Object.fromEntries(columns.map((column, n) => [names[n], column]));
  const row = filled([trees.length, 1], (n) => n);
  const text = `${trees.map((tree, n) => `row == ${n} ? ${textOf(tree, names)} : `).join("")}0`;
  const valuesAt = (n) => [...columns.map((column) => column[n % length]), p];
  const treeAt = (n) => trees[Math.floor(n / length)];
  return compare(
    real,
    (device) => valuesOf(map({ ...inputs, row }, text, { params: { p }, dtype: real, device })),
    (onGpu) => {
      const arithmetic = new Arithmetic(real, onGpu);
      const inputsAt = (n) => valuesAt(n).map((value) => arithmetic.take(exactly(value)));
      return Array.from({ length: trees.length * length }, (_, n) =>
        evaluate(treeAt(n), inputsAt(n), arithmetic),
      );
    },
    (n) => `${textOf(treeAt(n), names)} in ${real}, where ${listed(names, valuesAt(n))}`,
  );
}

const triple = (each) => fc.tuple(each, each, each);
const stencils = fc.record({
  real: precisions,
  rank: fc.integer({ min: 1, max: 3 }),
  extents: fc.tuple(
    fc.integer({ min: 1, max: 5 }),
    fc.integer({ min: 1, max: 9 }),
    fc.integer({ min: 1, max: 70 }),
  ),
  rules: triple(fc.constantFrom("nearest", "wrap", "reflect", "mirror", "constant")),
  offsets: eachInput(triple(fc.integer({ min: -2, max: 2 }))),
  steps: fc.constantFrom(1, 1, 2, 3),
  fuse: fc.constantFrom(1, 3),
  seed: fc.nat(99),
  trees: several(numbers(3).map(withoutNaNSigns), 3),
});

/** Each formula updates a field, and each input is a neighbour in one of them. */
function checkStencil({ real, rank, extents, rules, offsets, steps, fuse, seed, trees }) {
  const [shape, boundary, cval] = [extents.slice(-rank), rules.slice(-rank), 1.5];
  const names = ["u", "v", "w"].slice(0, trees.length);
  const reads = offsets.map((offset, n) => `${names[n % names.length]}[${offset.slice(-rank)}]`);
  const size = sizeOf(shape);
  const fields = names.map((_, n) => ({ data: awkwardValues(real, size, 10 * seed + n), shape }));
  const update = Object.fromEntries(names.map((name, n) => [name, textOf(trees[n], reads)]));
  // Stepping a field of positions shows where each neighbour is.
  const sources = offsets.map((offset) => {
    const options = { steps: 1, boundary, cval: -1 };
    return plainSteps([filled(shape, (n) => n)], (at) => [at(0, ...offset.slice(-rank))], options)[0];
  });
  const run = async (device) => {
    const given = Object.fromEntries(names.map((name, n) => [name, fields[n]]));
    const options = { update, steps, fuse, boundary, device, ...(boundary.includes("constant") && { cval }) };
    const results = await Promise.all(Object.values(await stencil(given, options)).map(valuesOf));
    return results.flatMap((values) => [...values]);
  };
  const model = (onGpu) => {
    const arithmetic = new Arithmetic(real, onGpu);
    let state = fields.map(({ data }) => Array.from(data, (value) => arithmetic.take(exactly(value))));
    const around = (cell) =>
      sources.map((source, n) => (source[cell] < 0 ? exactly(cval) : state[n % names.length][source[cell]]));
    for (let step = 0; step < steps; step++)
      state = trees.map((tree) =>
        Array.from({ length: size }, (_, cell) => evaluate(tree, around(cell), arithmetic)),
      );
    return state.flat();
  };
  const before = (n) => sources.map((source, m) => fields[m % names.length].data[source[n % size]] ?? cval);
  return compare(
    real,
    run,
    model,
    (n) =>
      `${names[Math.floor(n / size)]} at ${n % size} of ${JSON.stringify(update)}, where at first ${listed(reads, before(n))}`,
  );
}

const analyses = fc.record({
  real: precisions,
  picks: eachInput(fc.nat(9)),
  seed: fc.nat(99),
  inLists: fc.boolean(),
  trees: several(conditions(4).map(withoutNaNSigns), 8),
});

/** Each cut fills a histogram with a bin for every event, or for every jet, and so tells which of them passed. */
function checkAnalysis({ real, picks, seed, inLists, trees }) {
  const length = 150;
  const names = [..."abcdef"].map((name) => (inLists ? `Jet_${name}` : name));
  const data = dtypesFor(real, picks).map((dtype, n) => awkwardValues(dtype, length, 10 * seed + n));
  const offsets = Int32Array.of(0, 0, 1, 4, 4, 21, 23, 90, 91, length);
  const column = (content) => (inLists ? { offsets, content } : content);
  const id = inLists ? "Jet_id" : "id";
  const events = Object.fromEntries(names.map((name, n) => [name, column(data[n])]));
  events[id] = column(Int16Array.from({ length }, (_, n) => n));
  const chain = trees.reduce(
    (steps, tree, n) =>
      steps.histogram(`cut ${n}`, id, { bins: length, range: [0, length], where: textOf(tree, names) }),
    analysis(),
  );
  const valuesAt = (n) => data.map((values) => values[n % length]);
  const treeAt = (n) => trees[Math.floor(n / length)];
  return compare(
    real,
    async (device) =>
      Object.values((await chain.run(events, { device })).histograms).flatMap((each) => [...each.values()]),
    (onGpu) => {
      const arithmetic = new Arithmetic(onGpu ? "float32" : "float64", onGpu);
      const inputsAt = (n) => valuesAt(n).map((value) => arithmetic.take(exactly(value)));
      return Array.from({ length: trees.length * length }, (_, n) =>
        evaluate(treeAt(n), inputsAt(n), arithmetic),
      );
    },
    (n) => `${textOf(treeAt(n), names)}, where ${listed(names, valuesAt(n))}`,
  );
}

test.each([
  ["maps", maps, 3, checkMap],
  ["stencils", stencils, 3, checkStencil],
  ["cuts", analyses, 2, checkAnalysis],
])("random %s agree with the model", checkRandom, TIMEOUT);
