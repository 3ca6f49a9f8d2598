import { array, memoryUsage } from "nearfield";
import * as jagged from "nearfield/jagged";
import { describe, expect, test } from "vitest";
import { devices } from "../support/devices.ts";

const content = Float32Array.of(1, 2, 3);
const given = { offsets: Int32Array.of(0, 2, 3), content };
const directions = { offsets: given.offsets, eta: content, phi: content };
const table = { edges: [0, 1, 2], values: [5, 6] };

/** Long enough to be checked by a kernel. */
const longOffsets = (at, value) => new Int32Array(9001).fill(1).fill(value, at, at + 1);

const MISTAKES = [
  ["cannot decrease, but offsets[2] is 1, after 2", (o) => jagged.sum({ offsets: [0, 2, 1, 3], content }, o)],
  ["cannot be negative, but offsets[0] is -1", (o) => jagged.max({ offsets: [-1, 2], content }, o)],
  [
    "offsets[1] is 4, past the end of the content, whose length is 3",
    (o) => jagged.filter({ offsets: [0, 4], content }, o),
  ],
  ["offsets[8999] is 0, after 1", (o) => jagged.sum({ offsets: longOffsets(8999, 0), content }, o)],
  ["offsets[0] is -2147483648", (o) => jagged.sum({ offsets: longOffsets(0, -(2 ** 31)), content }, o)],
  ["offsets[9000] is 4, past the end", (o) => jagged.sum({ offsets: longOffsets(9000, 4), content }, o)],
  ["offsets[1] must be a whole number, but got 1.5", (o) => jagged.sum({ offsets: [0, 1.5], content }, o)],
  [
    "offsets[1] must be from 0 to 2147483647, but got 4294967297",
    (o) => jagged.sum({ offsets: BigInt64Array.of(0n, 2n ** 32n + 1n), content }, o),
  ],
  ["offsets is empty", (o) => jagged.sum({ offsets: [], content }, o)],
  ["must be an object with offsets", (o) => jagged.sum([[1, 2], [3]], o)],
  [
    "rowMask has 3 entries, but needs 2: one for each row",
    (o) => jagged.sum(given, { ...o, rowMask: content }),
  ],
  ["contentMask has 2 entries, but needs 3", (o) => jagged.count(given, { ...o, contentMask: [1, 1] })],
  ["whose length is 2", (o) => jagged.count({ offsets: given.offsets }, { ...o, contentMask: [1, 1] })],
  ['Did you mean "rowMask"', (o) => jagged.sum(given, { ...o, rowmask: [1, 1] })],
  ["index has 1 entry, but needs 2", (o) => jagged.get(given, [0], o)],
  ["index must be a whole number", (o) => jagged.get(given, 0.5, o)],
  [
    "fill must be a whole number from -128 to 127",
    (o) => jagged.min({ ...given, content: new Int8Array(3) }, { ...o, fill: Number.NaN }),
  ],
  ["values has 3 entries, but needs 2", (o) => jagged.broadcast(given, content, o)],
  ["whose length is 2", (o) => jagged.localIndex(given, { ...o, length: 2 })],
  ["counts[1] must be at least 0, but got -1", (o) => jagged.offsetsFromCounts([2, -1], o)],
  [
    "first.offsets describes 2 rows and second.offsets 1",
    (o) => jagged.concat(given, { offsets: [0, 3], content }, o),
  ],
  [
    "first.content is float32 but second.content is int32",
    (o) => jagged.concat(given, { ...given, content: new Int32Array(3) }, o),
  ],
  ["indices.offsets[1] is 2, past the end", (o) => jagged.take(given, { ...given, content: [0] }, o)],
  ["entries 0 and 2 are both 1", (o) => jagged.scatter(content, [1, 0, 1], content, o)],
  ["indices[1] is 3, but the target's length is 3", (o) => jagged.scatter(content, [1, 3, 0], content, o)],
  ["from 2 to 3, but got 4", (o) => jagged.combinations(given, 4, o)],
  ["Charges need a sign", (o) => jagged.oppositeSign({ ...given, content: new Uint8Array(3) }, o)],
  ["cut must be a number of at least 0", (o) => jagged.deltaRMask(directions, directions, o)],
  [
    "second.phi has 2 entries, but needs 3",
    (o) => jagged.deltaRMask(directions, { ...directions, phi: [1, 2] }, { ...o, cut: 1 }),
  ],
  ["mass must be an NDArray", (o) => jagged.toCartesian({ pt: content, eta: content, phi: content }, o)],
  ["sorted[2] is 1, after 2", (o) => jagged.searchsorted([0, 2, 1], content, o)],
  ["edges[2] is 1, after 1", (o) => jagged.lookup({ ...table, edges: [0, 1, 1] }, content, o)],
  ["its edges make [2] bins", (o) => jagged.lookup({ ...table, values: [1, 2, 3] }, content, o)],
  ['outside must be "clamp" or a number', (o) => jagged.lookup({ ...table, outside: "fill" }, content, o)],
  ["Range 0 must be three whole numbers", (o) => jagged.lumiMask([[1, 5, 4]], { run: [1], lumi: [1] }, o)],
];

describe.each(devices)("$name", (device) => {
  test.each(MISTAKES)("says: %s", async (message, call) => {
    const { liveBytes } = memoryUsage(device);
    await expect(call({ device })).rejects.toMatchObject({
      name: "NearfieldError",
      message: expect.stringContaining(message),
    });
    expect(memoryUsage(device).liveBytes).toBe(liveBytes);
  });

  test("out cannot be an input, which stays as it was", async () => {
    using flags = await array(Uint8Array.of(1, 1, 1), { device });
    const call = jagged.deltaRMask({ ...directions, mask: flags }, directions, { cut: 1, out: flags });
    await expect(call).rejects.toThrow("out must be an array of its own");
    expect(Array.from((await flags.read()).data)).toEqual([1, 1, 1]);
  });

  test("disposing of a result frees all its parts", async () => {
    const { liveBytes } = memoryUsage(device);
    {
      using pairs = await jagged.combinations(given, 2, { device });
      using seconds = await jagged.take(given, pairs.second);
      expect(await jagged.toLists(seconds)).toEqual([[2], []]);
      expect(memoryUsage(device).liveBytes).toBeGreaterThan(liveBytes);
    }
    expect(memoryUsage(device).liveBytes).toBe(liveBytes);
  });

  test.runIf(!device.info.float64)("float64 data is refused, not narrowed", async () => {
    await expect(jagged.sum(jagged.fromLists([[1]]), { device })).rejects.toMatchObject({
      code: "UNSUPPORTED_DTYPE",
    });
  });
});
