// Row operations against plain loops.
import { array, device as open, profile, zeros } from "nearfield";
import * as jagged from "nearfield/jagged";
import { describe, expect, test } from "vitest";
import { cpus, devices } from "../support/devices.ts";
import { holds, live, plain, random, rowLengths, sample, uneven } from "./helpers.ts";

const total = (row) => row.reduce((sum, { value }) => sum + value, 0);
const best = (row) =>
  row
    .filter(({ value }) => !Number.isNaN(value))
    .reduce((a, b) => (a && a.value >= b.value ? a : b), undefined);
const picked = (found) => ({
  values: found.map((each) => each?.value ?? Number.NaN),
  valid: found.map((each) => Number(each !== undefined)),
});

async function checkAll({ jagged: given, masks }, device, seed) {
  const [rows, options] = [live(given, masks), { ...masks, device }];
  expect(await plain(jagged.sum(given, options))).toEqual(rows.map(total));
  expect(await plain(jagged.count(given, options))).toEqual(rows.map((row) => row.length));
  expect(await plain(jagged.max(given, options))).toEqual(picked(rows.map(best)));
  expect(await plain(jagged.argmax(given, options))).toEqual(rows.map((row) => best(row)?.local ?? -1));

  const next = random(seed);
  const index = Int32Array.from(rows, (row) => Math.round((2 * next() - 1) * (row.length + 1)));
  const chosen = rows.map((row, r) => row.at(index[r]));
  expect(await plain(jagged.get(given, index, options))).toEqual(picked(chosen));
  const changed = Array.from(given.content);
  for (const [r, element] of chosen.entries()) if (element) changed[element.at] = 1000 + r;
  const values = Float32Array.from(rows, (_, r) => 1000 + r);
  expect(await plain(jagged.set(given, index, values, options))).toEqual(changed);

  const charges = {
    offsets: given.offsets,
    content: Int32Array.from(given.content, (x) => (x > 15 ? -1 : 1)),
  };
  const marks = changed.map(() => 0);
  for (const row of live(charges, masks)) {
    const partner = row.find(({ value }) => value !== row[0].value);
    if (partner) marks[row[0].at] = marks[partner.at] = 1;
  }
  expect(await plain(jagged.oppositeSign(charges, options))).toEqual(marks);
}

describe.each(devices)("$name", (device) => {
  test("reductions, get, set and opposite signs match plain loops", () =>
    holds(rowLengths, (lengths, seed) => checkAll(sample(lengths, seed), device, seed)));

  test("so do rows that are cut into pieces, and rows just short of that", async () => {
    const lengths = [...uneven(3000), 2064, 2065, 4112, 4113, 0, 8224, 2, 30_001, 5000];
    const input = sample(lengths, 5, 0);
    input.masks.rowMask.fill(1, 3000, 3008).fill(0, 3008);
    // The extreme comes twice, in different pieces, after a piece with nothing live.
    const start = input.jagged.offsets[3007];
    input.masks.contentMask.fill(0, start, start + 5000).fill(1, start + 9000, start + 9001);
    input.jagged.content[start + 9000] = input.jagged.content[start + 29_000] = 99;
    await checkAll(input, device, 5);
  });

  test("rows that are all long are summed in order too", async () => {
    const { jagged: given, masks } = sample(
      uneven(41).map((length) => 20 + 9 * length),
      2,
      0.001,
    );
    expect(await plain(jagged.sum(given, { ...masks, device }))).toEqual(live(given, masks).map(total));
  });

  test("float32 and bytes are summed in more than their own type", async () => {
    const floats = jagged.fromLists([[2 ** 24, 1, 1], []], { dtype: "float32" });
    expect(await plain(jagged.sum(floats, { device }))).toEqual([2 ** 24 + 2, 0]);
  });

  test("an index past a row's end is no value, and never a neighbour's", async () => {
    const muons = jagged.fromLists([[5], [6, 7], []], { dtype: "float32" });
    expect(await plain(jagged.get(muons, 1, { device, fill: -1 }))).toEqual({
      values: [-1, 7, -1],
      valid: [0, 1, 0],
    });
    expect(await plain(jagged.get(muons, -2, { device, fill: -1 }))).toEqual({
      values: [-1, 6, -1],
      valid: [0, 1, 0],
    });
    for (const far of [2 ** 31 - 1, 2 ** 32, -(2 ** 32), -(2 ** 31)])
      expect((await plain(jagged.get(muons, far, { device }))).valid).toEqual([0, 0, 0]);
  });

  test("offsets may be 64-bit, masks plain lists, and results go into out and on to other calls", async () => {
    const given = { offsets: BigInt64Array.of(0n, 2n, 3n), content: Float32Array.of(1, 2, 4) };
    using out = await zeros([2], { dtype: "int32", device });
    expect(await jagged.count(given, { contentMask: [true, false, true], out })).toBe(out);
    expect(Array.from((await out.read()).data)).toEqual([1, 1]);
    using sums = await jagged.sum(given, { device });
    expect(await plain(jagged.broadcast(given, sums))).toEqual([3, 3, 4]);
  });

  test("offsets on a device are checked once, and again after a write", async () => {
    const { offsets: given, content } = sample(uneven(5000)).jagged;
    using offsets = await array(given, { device });
    const checks = async () =>
      JSON.stringify((await profile(() => plain(jagged.count({ offsets, content })))).trace).includes(
        "measureRows",
      );
    expect([await checks(), await checks()]).toEqual([true, false]);
    await expect(jagged.count({ offsets, content: content.subarray(9) })).rejects.toThrow(
      "past the end of the content",
    );
    await offsets.write(Int32Array.of(0), { start: [4500] });
    await expect(jagged.count({ offsets, content })).rejects.toThrow(
      `offsets[4500] is 0, after ${given[4499]}`,
    );
  });
});

describe.each(cpus)("$name", (device) => {
  test("64-bit integers keep every digit", async () => {
    const big = 2n ** 62n;
    const given = { offsets: [0, 3, 3], content: BigInt64Array.of(big, big + 1n, -big) };
    expect(await plain(jagged.max(given, { device, fill: -big }))).toEqual({
      values: [big + 1n, -big],
      valid: [1, 0],
    });
  });
});

test("sums have the same bits on every CPU device and thread count, with one long row among short ones", async () => {
  const { jagged: given, masks } = sample([...uneven(40_000), 300_000, ...uneven(40_000, 1)], 3, 0);
  const next = random(1);
  given.content = given.content.map(() => Math.exp(40 * next()) * (next() - 0.5));
  masks.rowMask[40_000] = 1;
  const results = [];
  for (const { name } of cpus)
    for (const threads of [1, 3])
      results.push(await plain(jagged.sum(given, { ...masks, device: await open(name, { threads }) })));
  for (const result of results) expect(result.every((sum, row) => sum === results[0][row])).toBe(true);
  if (results.length > 0) expect(results[0][40_000] / total(live(given, masks)[40_000])).toBeCloseTo(1, 10);
});
