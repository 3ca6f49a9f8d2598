// Rows are copied by runs, one by one or as zeros, and in place or not. All must give the same.
import fc from "fast-check";
import { expect, test } from "vitest";
import { giveUp, Pile, takeRows } from "../../dist/points/rows.js";
import { random } from "../support/arrays.ts";

const TYPES = [Uint8Array, Int8Array, Int16Array, Float32Array, Float64Array, BigInt64Array];

function cloudAndRows({ count, axes, isNarrow, dropped, seed }) {
  const next = random(seed);
  const column = (Type, length) =>
    Type.from({ length }, () => (Type === BigInt64Array ? BigInt : Number)(Math.floor(100 * next())));
  const attributes = {
    ...Object.fromEntries(TYPES.map((Type) => [Type.name, column(Type, count)])),
    unset: new Uint8Array(count),
    lastSet: new Uint8Array(count).fill(1, -1),
  };
  const [data, dtype] = isNarrow
    ? [column(Float32Array, count * axes), "float32"]
    : [column(Float64Array, count * axes), "float64"];
  const rows = Int32Array.from({ length: count }, (_, row) => row).filter(() => next() >= dropped);
  return [{ data, dtype, shape: [count, axes], attributes, notes: [] }, rows];
}

const tableOf = ({ data, shape: [count, axes], attributes }) =>
  Array.from({ length: count }, (_, row) =>
    [
      data.subarray(row * axes, (row + 1) * axes),
      ...Object.values(attributes).map((each) => each[row]),
    ].join(),
  );

test("every way of taking rows gives those rows", () => {
  const cases = fc.record({
    count: fc.nat(900),
    axes: fc.integer({ min: 1, max: 4 }),
    isNarrow: fc.boolean(),
    dropped: fc.constantFrom(0, 0.004, 0.05, 0.5, 1),
    seed: fc.nat(),
  });
  const property = fc.property(cases, (sizes) => {
    const [cloud, rows] = cloudAndRows(sizes);
    const all = tableOf(cloud);
    const expected = [...rows].map((row) => all[row]);
    expect([tableOf(takeRows(cloud, rows)), tableOf(cloud)]).toEqual([expected, all]);

    const pile = new Pile(cloud);
    pile.add(cloud);
    pile.keep(rows);
    pile.add(cloud, rows);
    pile.add(cloud);
    expect(tableOf(pile.cloud)).toEqual([...expected, ...expected, ...all]);

    const inPlace = takeRows(giveUp(cloud), rows);
    expect([tableOf(inPlace), inPlace.data.buffer === cloud.data.buffer]).toEqual([expected, true]);
  });
  fc.assert(property, { seed: 17, numRuns: 80 });
});

test("an array with two names is not closed up in place", () => {
  const values = Int32Array.of(5, 6, 7);
  const cloud = {
    data: new Float64Array(3),
    dtype: "float64",
    shape: [3, 1],
    attributes: { a: values, b: values },
  };
  expect([...takeRows(giveUp(cloud), Int32Array.of(1, 2)).attributes.b]).toEqual([6, 7]);
});
