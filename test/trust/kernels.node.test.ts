// Random kernels give, on every device, what a model in plain JavaScript does. The model is exact, so the CPU devices
// agree with each other bit for bit.
import { array, zeros } from "nearfield";
import { kernel } from "nearfield/kernel";
import { test } from "vitest";
import { valuesOf } from "../support/arrays.ts";
import { cpus, devices } from "../support/devices.ts";
import { show } from "./random/expressions.ts";
import { Item, Rounded } from "./random/item.ts";
import { awkwardValues, bitcast, convert, elementsOf, isFloat } from "./random/numbers.ts";
import { formula, programs, Scope } from "./random/program.ts";
import { checkRandom, TIMEOUT } from "./random/runs.ts";
import { bodyOf, OPEN, regionFor } from "./random/statements.ts";

const ITEMS = 37;
const logFor = (type) => (type.endsWith("64") ? "uint64" : "uint32");

/** Item i has its value number n in the lanes from (i * values + n) * lanes of the log for its width. */
function record(k, scope, body, logTypes) {
  const region = regionFor(k.lanes);
  const logs = Object.fromEntries(logTypes.map((type) => [type, k.output(type, type)]));
  const arrays = {};
  for (const { name, space, dtype } of scope.arrays)
    arrays[name] = space === "private" ? k.privateArray(dtype, region) : k[space](name, dtype);
  k.items((index) => {
    const [firsts, values] = [{}, []];
    for (const { name, space } of scope.arrays) {
      firsts[name] = space === "private" ? 0 : formula("$0 * $1", index, region);
      if (space === "private") k.for(0, region, (n) => arrays[name].store(n, 0));
    }
    const log = (slot, value) => {
      const { type, isVector } = scope.all[slot];
      const start = formula("($0 * $1 + $2) * $3", index, scope.all.length, slot, k.lanes);
      logs[logFor(type)].store(
        isVector ? k.span(start) : start,
        isFloat(type) ? formula("bitcast($0)", value) : value,
      );
      values[slot] = value;
    };
    body.record({ k, index, arrays, firsts, values, variables: {}, log });
  });
}

async function runOn(device, program, scope, body) {
  const { checked, dtype, wide } = program;
  const lanes = program.lanes ?? (await defaultLanes(device, scope.real));
  const logTypes = wide ? ["uint32", "uint64"] : ["uint32"];
  const [given, args] = [{}, {}];
  for (const [n, { name, space, dtype }] of scope.arrays.entries()) {
    if (space === "private") continue;
    const data = awkwardValues(dtype, ITEMS * regionFor(lanes), 10 * program.seed + n);
    given[name] = elementsOf(data, dtype);
    args[name] = space === "input" ? data : await array(data, { device });
  }
  for (const type of logTypes)
    args[type] = await zeros([ITEMS * scope.all.length * lanes], { device, dtype: type });
  const options = { checked, lanes: program.lanes, dtype: wide ? dtype : "float32" };
  await kernel("random", (k) => record(k, scope, body, logTypes), options).run(args, { device, size: ITEMS });
  const found = {};
  for (const [name, each] of Object.entries(args))
    if (each.device) found[name] = elementsOf(await valuesOf(each), each.dtype);
  return { lanes, given, found };
}

const knownLanes = new Map();

async function defaultLanes(device, dtype) {
  const key = `${device.name} ${dtype}`;
  if (!knownLanes.has(key))
    await kernel("lanes", (k) => knownLanes.set(key, k.lanes), { dtype }).run({}, { device, size: 0 });
  return knownLanes.get(key);
}

/** Undefined if the item's course is open. */
function modelOf(index, lanes, scope, body, given, onGpu) {
  const region = regionFor(lanes);
  const initial = ({ name, dtype }) =>
    given[name]?.slice(index * region, (index + 1) * region) ?? new Array(region).fill(convert(0, dtype));
  const item = new Item(
    index,
    lanes,
    Object.fromEntries(scope.arrays.map((each) => [each.name, initial(each)])),
    onGpu,
  );
  try {
    body.model(item);
    return item;
  } catch (thrown) {
    if (thrown !== OPEN) throw thrown;
  }
}

function agrees(actual, expected) {
  if (!(expected instanceof Rounded)) return Object.is(actual, expected);
  return (
    actual === expected.value || Math.abs(actual - expected.value) <= 3 * 2 ** -23 * Math.abs(expected.value)
  );
}

async function check(program) {
  const scope = new Scope(program);
  // Compiling is the cost, and it grows with the lanes and the checks.
  const most = (program.checked ? 320 : 1280) / (program.lanes ?? 4);
  const body = bodyOf(scope, program.steps.slice(0, most));
  const tally = { compared: 0, open: 0 };
  // A GPU makes a scalar of each lane, and software drivers take minutes over a long shader with many branches.
  const suitsGpu = !program.wide && scope.all.length * (program.lanes ?? 1) * (program.checked ? 8 : 1) < 400;
  for (const device of suitsGpu ? devices : cpus) {
    const fail = (problem) => {
      const arrays = scope.arrays.map(({ name, dtype }) => `${name}: ${dtype}`).join(", ");
      throw new Error(`On ${device.name}, ${problem}\n${arrays}\n${body.text}`);
    };
    const { lanes, given, found } = await runOn(device, program, scope, body).catch((error) =>
      fail(error.stack),
    );
    for (let index = 0; index < ITEMS; index++) {
      const item = modelOf(index, lanes, scope, body, given, device.name === "webgpu");
      if (!item) {
        tally.open += scope.all.length * lanes;
        continue;
      }
      const compare = (place, actual, expected, lane = 0) => {
        tally[expected === undefined ? "open" : "compared"]++;
        if (expected === undefined || agrees(actual, expected)) return;
        const values = item.logged.flatMap(
          (each, slot) => `v${slot} = ${show(each[lane]?.value ?? each[lane])}`,
        );
        fail(
          `item ${index} has ${show(actual)} in ${place}, not ${show(expected.value ?? expected)}, where ${values.join(", ")}`,
        );
      };
      for (const [slot, { type, isVector }] of scope.all.entries()) {
        for (let lane = 0; lane < (isVector ? lanes : 1); lane++) {
          const bits = found[logFor(type)][(index * scope.all.length + slot) * lanes + lane];
          const actual = type === "bool" ? bits !== 0n : bitcast(bits, logFor(type), type);
          compare(
            `lane ${lane} of v${slot}`,
            actual,
            item.logged[slot] ? item.logged[slot][lane] : convert(0, type),
            lane,
          );
        }
      }
      for (const { name } of scope.arrays.filter(({ space }) => space === "output")) {
        for (const [n, expected] of item.arrays[name].entries())
          compare(`${name}[${n}]`, found[name][index * regionFor(lanes) + n], expected);
      }
    }
  }
  return tally;
}

test("random kernels agree with the model", () => checkRandom("kernels", programs, 8, check), TIMEOUT);
