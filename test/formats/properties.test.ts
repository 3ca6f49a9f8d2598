import fc from "fast-check";
import { encode, loadAll } from "nearfield/formats";
import { expect, test } from "vitest";
import { byteSize, DTYPES, viewAs } from "../../dist/core/dtypes.js";
import { sizeOf } from "../../dist/core/shapes.js";

const RUNS = { seed: 20261, numRuns: 200 };

/** Arrays of arbitrary bits. */
function arraysOf(shapes: fc.Arbitrary<number[]>) {
  return fc.tuple(fc.constantFrom(...DTYPES), shapes).chain(([dtype, shape]) => {
    const length = sizeOf(shape) * byteSize(dtype);
    return fc
      .uint8Array({ minLength: length, maxLength: length })
      .map(({ buffer }) => ({ data: viewAs(dtype, buffer, 0, sizeOf(shape)), shape, dtype }));
  });
}

test("binary formats give back every array", async () => {
  const arrays = arraysOf(fc.array(fc.nat(4), { maxLength: 4 }));
  const property = fc.asyncProperty(arrays, fc.constantFrom("npy", "npz"), async (array, format) => {
    const { data } = (await loadAll(await encode(array, format), { format })).arrays;
    expect(data).toEqual({ ...array, stored: array.dtype });
  });
  await fc.assert(property, RUNS);
});

test("text gives back every value in its dtype", async () => {
  const arrays = arraysOf(fc.array(fc.integer({ min: 1, max: 4 }), { minLength: 2, maxLength: 2 }));
  const property = fc.asyncProperty(arrays, fc.constantFrom("csv", "tsv", "txt"), async (array, format) => {
    const { data, shape } = (await loadAll(await encode(array, format), { format })).arrays.data;
    expect(shape).toEqual(array.shape.includes(1) ? [data.length] : array.shape);
    const narrow = array.dtype === "float32" ? Math.fround : Number;
    expect(Array.from(data as Float64Array, narrow)).toEqual(Array.from(array.data as Float64Array, Number));
  });
  await fc.assert(property, RUNS);
});
