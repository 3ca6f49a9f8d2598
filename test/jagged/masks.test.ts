// A mask is never taken for the indices 0 and 1, in any family.
import { array, map, mask } from "nearfield";
import { neighbours, pix2ang } from "nearfield/healpix";
import * as jagged from "nearfield/jagged";
import { gather } from "nearfield/knn";
import { describe, expect, test } from "vitest";
import { expectError, valuesOf } from "../support/arrays.ts";
import { devices } from "../support/devices.ts";

const values = Float32Array.of(10, 20, 30, 40);
const offsets = Int32Array.of(0, 2, 4);
const rows = { offsets, content: values };

describe.each(devices)("on $name", (device) => {
  const grid = { nside: 1, order: "RING", device };
  test.each([
    ["gather", 4, (indices) => gather(values, indices, { device })],
    ["take", 4, (content) => jagged.take(rows, { offsets, content }, { device })],
    ["scatter", 2, (indices) => jagged.scatter(values.subarray(2), indices, values.subarray(2), { device })],
    ["pix2ang", 12, (pixels) => pix2ang(pixels, grid)],
    ["neighbours", 12, (pixels) => neighbours(pixels, grid)],
  ])("%s refuses a mask, and takes int32 zeros and ones", async (_, length, use) => {
    const bytes = Uint8Array.from({ length }, (_, n) => n % 2);
    const condition = await map({ bytes }, "bytes > 0", { device });
    for (const given of [bytes, await array(bytes, { device }), condition, Array.from(bytes, Boolean)])
      await expectError(use(given), "INVALID_ARGUMENT", /must hold indices, but .* mask/);
    (await use(Int32Array.from(bytes))).dispose();
  });

  test("bytes that cannot be a mask are indices", async () => {
    expect([...(await valuesOf(gather(values, Uint8Array.of(3, 1, 0, 1), { device })))]).toEqual([
      40, 20, 10, 20,
    ]);
    expect([...(await valuesOf(gather(values, Uint8Array.of(1, 0), { device })))]).toEqual([20, 10]);
    await expectError(jagged.get(rows, [true, false], { device }), "INVALID_ARGUMENT", /mask/);
  });

  test("a view takes bytes of 0 and 1 only as a mask", async () => {
    const [x, bytes] = [await array(values, { device }), Uint8Array.of(0, 1, 0, 1)];
    await expectError(() => x.view(bytes), "INVALID_ARGUMENT", /write mask\(array\)/);
    expect([...(await x.view(mask(bytes)).read()).data]).toEqual([20, 40]);
  });
});
