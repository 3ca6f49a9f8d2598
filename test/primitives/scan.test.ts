import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { extremes, offsetsOf, scan, sums, valuesOf } from "../../dist/engine/primitives/scan.js";
import { cpus, devices } from "../support/devices.ts";
import { f, onDevice } from "./support.ts";

const RUNS = { seed: 13, numRuns: 12 };
/** Around the ends of a stretch and of a part, in both schedules. */
const lengths = fc.oneof(fc.constantFrom(0, 1, 8, 9, 2048, 2049, 16384, 16385), fc.nat(40_000));
const cycled = (Type, length, pattern) => new Type(length).map((_, n) => pattern[n % pattern.length]);

function plainScan(data, combine) {
  const totals = data.slice();
  for (let n = 1; n < data.length; n++) totals[n] = combine(totals[n - 1], data[n]);
  return totals;
}

const scanned = (on, data, arithmetic, exclusive) =>
  onDevice(on, async (call, { upload, read }) =>
    read(await scan(call, { ...valuesOf(await upload(data)), arithmetic, exclusive })),
  );

const differences = (actual, expected) => [
  actual.length - expected.length,
  actual.findIndex((value, n) => !Object.is(value, expected[n])),
];
const NONE = [0, -1];

describe.each(devices)("scan on $name", (on) => {
  const latestOdd = {
    key: "latest odd",
    dtype: "int32",
    identity: 0,
    combine: (a, b) => f`${b} & 1 ? ${b} : ${a}`,
  };
  test.each([
    ["sums that wrap", Int32Array, sums("int32"), (a, b) => a + b, fc.integer()],
    ["sums of floats", Float32Array, sums("float32"), (a, b) => a + b, fc.integer({ min: -99, max: 99 })],
    [
      "an operation that does not commute",
      Int32Array,
      latestOdd,
      (a, b) => (b & 1 ? b : a),
      fc.nat().map((n) => (n % 9 ? 0 : n | 1)),
    ],
  ])("%s", (_, Type, arithmetic, combine, values) =>
    fc.assert(
      fc.asyncProperty(
        lengths,
        fc.array(values, { minLength: 1 }),
        fc.boolean(),
        async (length, pattern, exclusive) => {
          const data = cycled(Type, length, pattern);
          const expected = plainScan(exclusive ? Type.of(0, ...data) : data, combine);
          expect(differences(await scanned(on, data, arithmetic, exclusive), expected)).toEqual(NONE);
        },
      ),
      RUNS,
    ),
  );

  test.each(["min", "max"])("the running %s, with NaN from the first one on", async (which) => {
    const swings = new Float32Array(40_000).map((_, n) => (n + 1) * Math.cos(n));
    const whole = Int32Array.from(swings);
    swings[35_000] = Number.NaN;
    for (const [data, dtype] of [
      [swings, "float32"],
      [whole, "int32"],
    ])
      expect(
        differences(await scanned(on, data, extremes(which, dtype)), plainScan(data, Math[which])),
      ).toEqual(NONE);
  });

  test.runIf(on.info.float64)("64-bit totals keep their digits", async () => {
    const data = new Float64Array(20_000).fill(1 + 2 ** -30);
    expect((await scanned(on, data, sums("float64"))).at(-1)).toBe(20_000 * (1 + 2 ** -30));
    const counts = new Int32Array(20_000).fill(2 ** 30);
    expect((await scanned(on, counts, sums("int64"))).at(-1)).toBe(20_000n << 30n);
  });

  test("offsets and their total", () =>
    fc.assert(
      fc.asyncProperty(lengths, fc.array(fc.nat(999), { minLength: 1 }), (length, pattern) =>
        onDevice(on, async (call, { upload, read }) => {
          const counts = cycled(Int32Array, length, pattern);
          const expected = plainScan(Int32Array.of(0, ...counts), (a, b) => a + b);
          const { offsets, total } = await offsetsOf(call, await upload(counts));
          expect(differences(await read(offsets), expected)).toEqual(NONE);
          expect(total).toBe(expected[length]);
        }),
      ),
      RUNS,
    ));

  test.each([
    ["in a stretch", [2 ** 31 - 1, 2 ** 31 - 1, 2]],
    ["in a part", new Int32Array(2048).fill(2 ** 21)],
    ["across parts", new Int32Array(2 ** 15).fill(2 ** 16)],
    ["by a negative count", [5, -1]],
  ])("offsets that overflow %s are refused", (_, counts) =>
    onDevice(on, async (call, { upload }) => {
      await expect(offsetsOf(call, await upload(Int32Array.from(counts)))).rejects.toMatchObject({
        code: "LIMIT_EXCEEDED",
      });
    }),
  );
});

test("sums that round have the same bits on every CPU device", async () => {
  const data = new Float64Array(50_000).map((_, n) => 1 + Math.sin(n));
  const [first, ...others] = await Promise.all(cpus.map((on) => scanned(on, data, sums("float64"))));
  for (const other of others) expect(differences(other, first)).toEqual(NONE);
  if (first)
    expect(first.at(-1)).toBeCloseTo(
      data.reduce((a, b) => a + b),
      7,
    );
});
