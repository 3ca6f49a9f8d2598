import fc from "fast-check";
import { NearfieldError } from "nearfield";
import { type ArrayFormat, encode, loadAll } from "nearfield/formats";
import { expect, test } from "vitest";
import { byteSize, DTYPES, viewAs } from "../../dist/core/dtypes.js";
import { sizeOf } from "../../dist/core/shapes.js";
import { fixture, utf8 } from "./helpers.ts";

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

test.each<[ArrayFormat, Uint8Array]>([
  ["npy", fixture("version2.npy")],
  ["npz", fixture("mixed.npz")],
  ["npz", fixture("zip64.npz")],
  ["csv", utf8('Title\n,"a;b",c\n0,1.5,-2\n1,,nan # end\n')],
  ["txt", utf8("a;b\n1,5;2\n3;4.000,5\n")],
])("a damaged .%s file gives a valid result or a NearfieldError (%#)", async (format, original) => {
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 255, ...utf8('\n",;#.0 ')));
  const edits = fc.array(fc.tuple(fc.nat(original.length - 1), byte), { maxLength: 4 });
  const length = fc.option(fc.nat(original.length), { nil: undefined, freq: 2 });
  const property = fc.asyncProperty(edits, length, async (changes, end) => {
    const bytes = changes.reduce((each, [at, value]) => each.with(at, value), original).subarray(0, end);
    const outcome = await loadAll(bytes, { format }).catch((error: Error) => error);
    if (outcome instanceof Error) {
      expect(outcome).toBeInstanceOf(NearfieldError);
      expect(outcome.message).not.toMatch(/[\r\n]/);
    } else
      for (const { data, shape } of Object.values(outcome.arrays)) expect(data.length).toBe(sizeOf(shape));
  });
  await fc.assert(property, { ...RUNS, numRuns: 600 });
});
