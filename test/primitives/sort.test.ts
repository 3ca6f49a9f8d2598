import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scrambled } from "../../dist/bench/primitives/case.js";
import { DTYPES, newTypedArray } from "../../dist/core/dtypes.js";
import { evenSegments, sort } from "../../dist/engine/primitives/sort/sort.js";
import { devices } from "../support/devices.ts";
import { f, onDevice } from "./support.ts";

const SPECIAL = [0, -0, NaN, Infinity, -Infinity, 1e-45, -1e-45, 5e-324, 1, -1];

/** Any bits at all, with ties and the edges of the dtype among them. */
function keysOf(dtype, length, seed) {
  const keys = newTypedArray(dtype, length);
  const bytes = new Uint8Array(keys.buffer);
  for (let n = 0; n < bytes.length; n++) bytes[n] = scrambled(seed + n) >>> 24;
  for (let n = 0; n < length; n++) {
    const draw = scrambled(n - seed) >>> 8;
    if (draw % 4 === 0) keys[n] = keys[draw % (n + 1)];
    if (draw % 4 !== 1) continue;
    const small = (draw % 3) - 1;
    if (dtype.startsWith("float")) keys[n] = SPECIAL[(draw >> 2) % SPECIAL.length];
    else keys[n] = typeof keys[n] === "bigint" ? BigInt(small) : small;
  }
  return keys;
}

function plainOrder(keys, bounds, descending) {
  const order = new Int32Array(keys.length).fill(-1);
  const compare = (x, y) =>
    Number.isNaN(x) - Number.isNaN(y) || (descending ? (x < y) - (x > y) : (x > y) - (x < y));
  for (const [start, end] of bounds) {
    const local = Array.from({ length: end - start }, (_, n) => n);
    order.set(
      local.sort((a, b) => compare(keys[start + a], keys[start + b])),
      start,
    );
  }
  return order;
}

function orderOn(device, keys, dtype, descending, segmentsOf) {
  return onDevice(device, async (call, { upload, read }) => {
    const order = await upload(new Int32Array(keys.length).fill(-1));
    const { key, segments } = await segmentsOf(upload);
    await sort(call, {
      key: `test ${key}`,
      dtype,
      descending,
      inputs: { keys: await upload(keys) },
      keyAt: ({ keys }, at) => keys.load(at),
      valuesAt: (_, at, start) => [f`${at} - ${start}`],
      into: [order],
      segments,
    });
    return read(order);
  });
}

function firstDifference(found, expected) {
  return expected.findIndex((value, n) => !Object.is(value, found[n]));
}

describe.each(devices)("sort on $name", (device) => {
  const dtypes = DTYPES.filter((dtype) => device.info.float64 || !dtype.endsWith("64"));

  test.each(dtypes)("%s keys sort stably, with NaN last in both directions", async (dtype) => {
    const keys = keysOf(dtype, 1500, 7);
    for (const descending of [false, true]) {
      const whole = () => ({ key: "even", segments: evenSegments(1, keys.length) });
      const found = await orderOn(device, keys, dtype, descending, whole);
      expect(firstDifference(found, plainOrder(keys, [[0, keys.length]], descending))).toBe(-1);
    }
  });

  test("segments of any lengths sort apart, and what lies between them is left alone", async () => {
    const longest = fc.constantFrom(0, 1, 32, 33, 256, 257, 2049, 40_000);
    const segment = fc.record({ gap: fc.nat(3), share: fc.constantFrom(0, 0.01, 0.5, 0.99, 1) });
    const property = fc.asyncProperty(
      longest,
      fc.array(segment, { maxLength: 4 }),
      fc.nat(),
      async (longest, wanted, seed) => {
        let end = 0;
        const bounds = wanted.map(({ gap, share }) => {
          const start = end + gap;
          end = start + Math.ceil(share * longest);
          return [start, end];
        });
        const keys = keysOf("float32", end + 2, seed);
        const found = await orderOn(device, keys, "float32", true, async (upload) => ({
          key: "listed",
          segments: {
            count: bounds.length,
            longest,
            inputs: { bounds: await upload(Int32Array.from(bounds.flat())) },
            boundsOf: ({ bounds }, n) => [bounds.load(f`2 * ${n}`), bounds.load(f`2 * ${n} + 1`)],
          },
        }));
        expect(firstDifference(found, plainOrder(keys, bounds, true))).toBe(-1);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test.each([1, 11])("a key of %i bits, from a formula, takes several arrays along", async (bits) => {
    for (const [rows, length, run] of [
      [3, 100, 16],
      [2, 1000, 300],
      [1, 70_000, 70_000],
    ]) {
      const data = keysOf("uint32", rows * length, bits);
      const keys = data.map((value) => value >>> (32 - bits));
      const expected = [];
      for (let row = 0; row < rows * length; row += length)
        for (let start = row; start < row + length; start += run)
          for (const n of plainOrder(keys, [[start, Math.min(start + run, row + length)]], false))
            if (n >= 0) expected.push(start + n);
      await onDevice(device, async (call, { upload, read }) => {
        const into = [
          await call.allocate([data.length], "uint32"),
          await call.allocate([data.length], "int32"),
        ];
        await sort(call, {
          key: "test formula",
          dtype: "uint32",
          bits,
          inputs: { data: await upload(data) },
          keyAt: ({ data }, at) => f`${data.load(at)} >> ${32 - bits}`,
          valuesAt: ({ data }, at) => [data.load(at), at],
          into,
          segments: evenSegments(rows, length, run),
        });
        expect(firstDifference(await read(into[1]), expected)).toBe(-1);
        const moved = expected.map((at) => data[at]);
        expect(firstDifference(await read(into[0]), moved)).toBe(-1);
      });
    }
  });
});
