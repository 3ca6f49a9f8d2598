// Operations that build rows, against plain loops.
import * as jagged from "nearfield/jagged";
import { describe, expect, test } from "vitest";
import { devices } from "../support/devices.ts";
import { holds, live, plain, random, rowLengths, sample, uneven } from "./helpers.ts";

const valuesOf = (rows) => rows.map((row) => row.map(({ value }) => value));
const range = (length) => Array.from({ length }, (_, n) => n);

/** Array.prototype.sort is stable. */
function order(row, sign) {
  const rank = (x) => Number(Number.isNaN(x));
  return range(row.length).sort((a, b) => rank(row[a]) - rank(row[b]) || sign * (row[a] - row[b]) || 0);
}

function tuples(length, size) {
  if (size === 1) return range(length).map((n) => [n]);
  return tuples(length, size - 1).flatMap((start) =>
    range(length)
      .slice(start.at(-1) + 1)
      .map((n) => [...start, n]),
  );
}

const members = (rows, size) =>
  Object.fromEntries(
    ["first", "second", "third"]
      .slice(0, size)
      .map((name, n) => [name, rows.map((row) => row.map((tuple) => tuple[n]))]),
  );

async function checkAll(lengths, seed, device) {
  const { jagged: given, masks } = sample(lengths, seed);
  const other = sample(uneven(lengths.length, seed + 1), seed + 1).jagged;
  const [rows, others] = [valuesOf(live(given)), valuesOf(live(other))];
  const aligned = (each) => {
    const result = Array.from(given.content, () => 0);
    for (const [r, row] of live(given).entries())
      for (const { at, local } of row) result[at] = each(r, local);
    return result;
  };

  const offsets = await plain(jagged.offsetsFromCounts(lengths, { device }));
  expect(offsets).toEqual(Array.from(given.offsets, (offset) => offset - given.offsets[0]));
  expect(await plain(jagged.localIndex(given, { device }))).toEqual(aligned((_, local) => local));
  expect(
    await plain(
      jagged.broadcast(
        given,
        Float32Array.from(lengths, (_, r) => r + 1),
        { device },
      ),
    ),
  ).toEqual(aligned((r) => r + 1));
  expect(await plain(jagged.filter(given, { ...masks, device }))).toEqual(
    valuesOf(live(given, masks)).filter((_, r) => masks.rowMask[r]),
  );
  expect(await plain(jagged.concat(given, other, { device }))).toEqual(
    rows.map((row, r) => [...row, ...others[r]]),
  );
  for (const descending of [false, true])
    expect(await plain(jagged.argsort(given, { descending, device }))).toEqual(
      rows.map((row) => order(row, descending ? -1 : 1)),
    );

  const next = random(seed);
  const indices = {
    offsets: other.offsets,
    content: Int32Array.from(other.content, () => Math.floor(6 * next()) - 1),
  };
  const taken = valuesOf(live(indices)).flatMap((row, r) => row.map((local) => rows[r][local]));
  expect(await plain(jagged.take(given, indices, { fill: 77, device }))).toEqual({
    offsets: Array.from(other.offsets, (offset) => offset - other.offsets[0]),
    content: taken.map((value) => value ?? 77),
    valid: taken.map((value) => Number(value !== undefined)),
  });
}

describe.each(devices)("$name", (device) => {
  test("they match plain loops", () =>
    holds(rowLengths, (lengths, seed) => checkAll(lengths, seed, device), 8));

  test("and do so over long rows, and long stretches of empty ones", () =>
    checkAll([63, 64, 65, 128, 129, 257, 1000, ...new Array(3000).fill(0), 20_011, 0, 1, 2049], 1, device));

  test("combinations and pairs come in order, wherever a task starts", async () => {
    const lengths = [...uneven(200), 70, 0, 2, 3];
    const [given, other] = [sample(lengths, 1).jagged, sample(lengths.toReversed(), 2).jagged];
    for (const size of [2, 3])
      expect(await plain(jagged.combinations(given, size, { device }))).toEqual(
        members(
          lengths.map((length) => tuples(length, size)),
          size,
        ),
      );
    const pairs = lengths.map((length, r) =>
      range(length).flatMap((i) => range(lengths.at(-1 - r)).map((j) => [i, j])),
    );
    expect(await plain(jagged.cartesian(given, other, { device }))).toEqual(members(pairs, 2));
  });

  test("pairs are found across a great many empty rows", async () => {
    const offsets = new Int32Array(200_003).fill(3, 1).fill(6, -1);
    using pairs = await jagged.combinations({ offsets }, 2, { device });
    expect(await plain(pairs.second.content)).toEqual([1, 2, 2, 1, 2, 2]);
  });

  test("more than 2^31 - 1 elements are refused, however the total would wrap", async () => {
    const tooMany = { code: "LIMIT_EXCEEDED" };
    const rows = (...lengths) => ({
      offsets: [0, ...lengths.map((_, n) => lengths.slice(0, n + 1).reduce((a, b) => a + b))],
    });
    await expect(jagged.combinations(rows(65_537), 2, { device })).rejects.toMatchObject(tooMany);
    await expect(jagged.combinations(rows(2000, 2000, 2000, 2000), 3, { device })).rejects.toMatchObject(
      tooMany,
    );
    await expect(jagged.cartesian(rows(65_536), rows(65_536), { device })).rejects.toMatchObject(tooMany);
    await expect(
      jagged.offsetsFromCounts(new Int32Array(4096).fill(2 ** 20), { device }),
    ).rejects.toMatchObject(tooMany);
    expect(await plain(jagged.offsetsFromCounts([2 ** 31 - 2, 1], { device }))).toEqual([
      0,
      2 ** 31 - 2,
      2 ** 31 - 1,
    ]);
  });
});
