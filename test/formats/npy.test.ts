import { encode, loadAll } from "nearfield/formats";
import { expect, test } from "vitest";
import { fixture, GRID, refusal, utf8 } from "./helpers.ts";

function withHeader(descr: string, shape: string, dataBytes: number): Uint8Array {
  const text = utf8(`{'descr': '${descr}', 'fortran_order': False, 'shape': ${shape}}\n`);
  return Uint8Array.of(0x93, ...utf8("NUMPY"), 1, 0, text.length, 0, ...text, ...new Uint8Array(dataBytes));
}

test.each([1, 2, 3])("reads version %i", async (version) => {
  const { format, arrays, notes } = await loadAll(fixture(`version${version}.npy`), { format: "npy" });
  expect([format, notes]).toEqual(["npy", []]);
  expect(arrays.data).toEqual({
    data: Float64Array.from(GRID),
    shape: [2, 3],
    dtype: "float64",
    stored: "float64",
  });
});

test("writes the bytes that NumPy writes", async () => {
  expect(await encode({ data: Float64Array.from(GRID), shape: [2, 3] }, "npy")).toEqual(
    fixture("version1.npy"),
  );
});

test("reads every type in either byte order and either layout", async () => {
  const { arrays } = await loadAll(fixture("layouts.npz"), { format: "npz" });
  expect(Object.keys(arrays)).toHaveLength(44);
  for (const [name, { data, shape, dtype }] of Object.entries(arrays)) {
    expect(dtype, name).toBe(name.split(" ")[0].replace("float16", "float32"));
    expect(shape, name).toEqual([2, 3, 4]);
    expect(Array.from(data as Float64Array, Number), name).toEqual([...Array(24).keys()]);
  }
  expect(arrays["int16 big F"].stored).toBe("big-endian int16, Fortran order");
});

test("reads 0-d, empty, bool, float16 and extreme arrays", async () => {
  const { scalar, empty, mask, halves, longs, tiles } = (
    await loadAll(fixture("edges.npz"), { format: "npz" })
  ).arrays;
  expect([scalar.shape, scalar.data]).toEqual([[], Float64Array.of(2.5)]);
  expect([empty.shape, empty.data]).toEqual([[0, 3], new Float32Array(0)]);
  expect([mask.stored, mask.data]).toEqual(["bool", Uint8Array.of(1, 0, 1)]);
  expect(halves.data).toEqual(Float32Array.of(-0, 2 ** -24, 2 ** -14, 1365 / 4096, 65504, -Infinity, NaN));
  expect(longs.data).toEqual(BigInt64Array.of(-(2n ** 63n), 2n ** 63n - 1n));
  expect(tiles.data).toEqual(Uint8Array.from(Array(65 * 2 * 3 * 67).keys()));
});

test.each([0, 1, 4, 8])(
  "reads a Buffer at offset %i, and copies only if it is misaligned",
  async (offset) => {
    const { buffer } = Uint8Array.of(...new Uint8Array(offset), ...fixture("version1.npy"));
    const { data } = (await loadAll(Buffer.from(buffer, offset), { format: "npy" })).arrays.data;
    expect([...data]).toEqual(GRID);
    expect(data.buffer === buffer).toBe(offset % 8 === 0);
  },
);

test("reads Python 2's shapes, and notes bytes after the array", async () => {
  const { arrays, notes } = await loadAll(withHeader("|u1", "(2L, 3L)", 10), { format: "npy" });
  expect(arrays.data.shape).toEqual([2, 3]);
  expect(notes).toEqual(["Ignored 4 bytes after the end of the array."]);
});

test.each(["complex", "structured", "object", "strings", "datetime"])("refuses %s by name", async (kind) => {
  expect(await refusal(loadAll(fixture(`${kind}.npy`), { format: "npy" }))).toMatch(
    new RegExp(`^UNSUPPORTED_DTYPE .*${kind}`),
  );
});

test.each([
  [withHeader("<f8", "(60000, 60000)", 8), /INVALID_FILE .*cut short.*28800000000 bytes, but it holds 8/],
  [withHeader("<f8", "(100000, 100000)", 8), /LIMIT_EXCEEDED .*10000000000 elements/],
  [withHeader("<f8", `(${"1,".repeat(17)})`, 8), /LIMIT_EXCEEDED .*17 axes/],
  [withHeader("<f8", "(-1,)", 8), /INVALID_FILE .*"shape"/],
  [withHeader("<f8", "(1,,1)", 8), /INVALID_FILE .*shape/],
  [withHeader("<i3", "(1,)", 8), /INVALID_FILE .*unknown type "<i3"/],
  [fixture("version1.npy").with(6, 4), /version 4/],
  [fixture("mixed.npz"), /name it \.npz/],
  [new Uint8Array(0), /empty/],
])("explains a bad header (%#)", async (bytes, message) => {
  expect(await refusal(loadAll(bytes, { format: "npy" }))).toMatch(message);
});
