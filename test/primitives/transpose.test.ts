import fc from "fast-check";
import { array, zeros } from "nearfield";
import { describe, expect, test } from "vitest";
import { transpose, transposed } from "../../dist/engine/primitives/transpose/transpose.js";
import { expectIdentical, filled, ravel, sizeOf, TYPED, unravel } from "../support/arrays.ts";
import { devices } from "../support/devices.ts";
import { f, onDevice } from "./support.ts";

/** Bytes repeat with a prime period, so that neighbours along every axis differ. */
const counting = (shape, dtype) => filled(shape, (n) => (dtype.endsWith("8") ? n % 251 : n), dtype);

function permuted({ data, shape }, axes) {
  const extents = axes.map((axis) => shape[axis]);
  return data.map((_, n) => {
    const place = unravel(n, extents);
    return data[
      ravel(
        shape.map((_, axis) => place[axes.indexOf(axis)]),
        shape,
      )
    ];
  });
}

/** Around the widths of vectors and the sides of tiles. */
const extent = fc.constantFrom(1, 2, 3, 4, 7, 8, 9, 16, 17, 31, 33, 65, 70, 130);
const permutations = fc
  .array(extent, { maxLength: 5 })
  .filter((shape) => sizeOf(shape) < 40_000)
  .chain((shape) =>
    fc.tuple(fc.constant(shape), fc.shuffledSubarray([...shape.keys()], { minLength: shape.length })),
  );

describe.each(devices)("transpose on $name", (device) => {
  const check = (shape, axes, dtype) =>
    onDevice(device, async (call, { upload, read }) => {
      const given = counting(shape, dtype);
      const result = await transposed(call, await upload(given.data, shape), axes);
      expect(result.shape).toEqual(axes.map((axis) => shape[axis]));
      expectIdentical(await read(result), permuted(given, axes));
    });

  test("any permutation of any shape equals a plain loop", () =>
    fc.assert(
      fc.asyncProperty(permutations, ([shape, axes]) => check(shape, axes, "float32")),
      { seed: 1, numRuns: 60 },
    ));

  test.each(Object.keys(TYPED).filter((dtype) => device.info.float64 || !dtype.endsWith("int64")))(
    "%s keeps its values",
    (dtype) => check([131, 70], [1, 0], dtype),
  );

  test.each([
    [
      [0, 5],
      [1, 0],
    ],
    [
      [3, 2500],
      [1, 0],
    ],
    [
      [2500, 3],
      [1, 0],
    ],
    [
      [70, 45, 3],
      [1, 0, 2],
    ],
    [
      [3, 2, 4099],
      [1, 0, 2],
    ],
  ])("shape %j, with axes %j", (shape, axes) => check(shape, axes, "int32"));

  test.skipIf(device.info.software)("a result that is written past the caches", () =>
    onDevice(device, async (call, { upload, read }) => {
      const [rows, columns] = [2064, 2051];
      const { data } = counting([rows, columns], "int32");
      const result = await transposed(call, await upload(data, [rows, columns]), [1, 0]);
      expectIdentical(
        await read(result),
        data.map((_, n) => (n % rows) * columns + Math.floor(n / rows)),
      );
    }),
  );

  test("values may be worked out on the way, and go into part of an array", () =>
    onDevice(device, async (call, { upload, read }) => {
      const target = await upload(new Float32Array(20 * 40).fill(-1));
      await transpose(call, {
        key: "halved",
        shape: [18, 35],
        inputs: { values: await upload(counting([35, 18], "int16").data) },
        source: { strides: [1, 18], offset: 0 },
        valueAt: ({ values }, at) => f`float32(${values.load(at)}) / 2`,
        target: { array: target, strides: [40, 1], offset: 42 },
      });
      const valueAt = ([y, x]) => (y >= 1 && y < 19 && x >= 2 && x < 37 ? (y - 1 + 18 * (x - 2)) / 2 : -1);
      expectIdentical(await read(target), filled([20, 40], (n) => valueAt(unravel(n, [20, 40]))).data);
    }));

  test("transposed views that step and run backward are read and written", async () => {
    const given = counting([95, 130], "float32");
    const [source, target] = [await array(given, { device }), await zeros([95, 130], { device })];
    const [from, to] = [source, target].map((each) => each.view("::-1, 1::2").transpose([1, 0]));
    const part = await from.read();
    expectIdentical(
      part.data,
      filled([65, 95], (n) => (94 - (n % 95)) * 130 + 1 + 2 * Math.floor(n / 95)).data,
    );
    await to.write(part);
    expectIdentical(
      (await target.read()).data,
      given.data.map((value, n) => (n % 2) * value),
    );
    const row = counting([95], "float32");
    await to.write(row);
    expectIdentical(
      (await target.read()).data,
      given.data.map((_, n) => (n % 2) * (94 - Math.floor(n / 130))),
    );
    for (const each of [source, target]) each.dispose();
  });
});
