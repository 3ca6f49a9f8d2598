import fc from "fast-check";
import { describe, test } from "vitest";
import {
  MIN_PLUS,
  MULTIPLY_ADD,
  SQUARED_DISTANCE,
} from "../../dist/engine/primitives/contraction/arithmetic.js";
import { contract, contractArrays } from "../../dist/engine/primitives/contraction/contraction.js";
import { expectClose, expectIdentical, filled, noise, unravel } from "../support/arrays.ts";
import { devices, floatTypes } from "../support/devices.ts";
import { f, onDevice } from "./support.ts";

/** Each operation is rounded on its own. */
const PLAIN = new Map([
  [MULTIPLY_ADD, (total, a, b, round) => round(total + round(a * b))],
  [SQUARED_DISTANCE, (total, a, b, round) => round(total + round(round(a - b) * round(a - b)))],
  [MIN_PLUS, (total, a, b, round) => Math.min(total, round(a + b))],
]);

function plainLoop(left, right, arithmetic, dtype) {
  const [[batches, rows, steps], [, , columns]] = [left.shape, right.shape];
  const [step, round] = [PLAIN.get(arithmetic), dtype === "float32" ? Math.fround : Number];
  const shape = [batches, rows, columns];
  const totalAt = ([b, m, n]) => {
    let total = arithmetic.initial;
    for (let k = 0; k < steps; k++)
      total = step(
        total,
        left.data[(b * rows + m) * steps + k],
        right.data[(b * steps + k) * columns + n],
        round,
      );
    return total;
  };
  return filled(shape, (at) => totalAt(unravel(at, shape)), dtype);
}

/** Around the sides of patches, panels, stretches and blocks. */
const shapes = fc
  .tuple(
    fc.integer({ min: 1, max: 3 }),
    fc.constantFrom(1, 6, 7, 13, 65, 193),
    fc.constantFrom(0, 1, 9, 16, 17, 256, 259, 515),
    fc.constantFrom(1, 3, 8, 16, 17, 25, 65, 259),
  )
  .filter((extents) => extents.reduce((a, b) => a * b) < 2e6);

describe.each(devices)("contraction on $name", (device) => {
  const check = (left, right, arithmetic, dtype) =>
    onDevice(device, async (call, { upload, read }) => {
      const expected = plainLoop(left, right, arithmetic, dtype);
      const [a, b] = [await upload(left.data, left.shape), await upload(right.data, right.shape)];
      const target = await call.allocate(expected.shape, dtype);
      await contractArrays(call, a, b, arithmetic, target);
      if (device.backend.target.exactFloats) expectIdentical(await read(target), expected.data);
      else expectClose(await read(target), expected.data, 1e-5);
    });
  const checkNoise = ([batches, rows, steps, columns], arithmetic, dtype) =>
    check(
      noise([batches, rows, steps], 1, dtype),
      noise([batches, steps, columns], 2, dtype),
      arithmetic,
      dtype,
    );

  test.each(floatTypes(device).flatMap((dtype) => [...PLAIN.keys()].map((each) => [each.key, dtype, each])))(
    "%s in %s has the bits of a plain loop",
    (_, dtype, arithmetic) =>
      fc.assert(
        fc.asyncProperty(shapes, (shape) => checkNoise(shape, arithmetic, dtype)),
        { seed: 2, numRuns: 12 },
      ),
  );

  test("several blocks each way, and none at all", async () => {
    await checkNoise([2, 200, 260, 270], MULTIPLY_ADD, "float32");
    await checkNoise([2, 0, 5, 5], MULTIPLY_ADD, "float32");
  });

  test("integers are exact, and narrow ones are widened", () =>
    check(
      filled([1, 9, 30], (n) => ((n * 37) % 256) - 128, "int8"),
      filled([1, 30, 21], (n) => (n * 1009) % 65_536, "uint16"),
      MULTIPLY_ADD,
      "int32",
    ));

  test("a NaN or an infinity reaches only its own row or column", async () => {
    const [left, right] = [noise([1, 7, 9], 3), noise([1, 9, 17], 4)];
    [left.data[7 * 9 - 1], right.data[9 * 17 - 1]] = [NaN, Infinity];
    for (const arithmetic of PLAIN.keys()) await check(left, right, arithmetic, "float32");
  });

  test("a convolution needs no array of its windows", () =>
    onDevice(device, async (call, { upload, read }) => {
      const [filters, channels, taps, length] = [7, 5, 3, 41];
      const columns = length - taps + 1;
      const [weights, signal] = [noise([1, filters, channels * taps], 5), noise([channels, length], 6)];
      const target = await call.allocate([1, filters, columns], "float32");
      await contract(call, {
        key: "convolution",
        steps: channels * taps,
        inputs: { weights: await upload(weights.data), signal: await upload(signal.data) },
        leftAt: ({ weights }, _, row, steps) => weights.load(steps.plus(f`${row} * ${channels * taps}`)),
        rightAt: ({ signal }, _, step, at) =>
          signal.load(at.plus(f`div(${step}, ${taps}) * ${length} + ${step} % ${taps}`)),
        arithmetic: MULTIPLY_ADD,
        target,
      });
      const windows = filled([1, channels * taps, columns], (n) => {
        const [channel, tap, column] = unravel(n, [channels, taps, columns]);
        return signal.data[channel * length + tap + column];
      });
      expectClose(await read(target), plainLoop(weights, windows, MULTIPLY_ADD, "float32").data, 1e-6);
    }));
});
