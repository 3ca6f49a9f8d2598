import { deflateRawSync } from "node:zlib";
import { unzipSync, zipSync } from "fflate";
import { encode, loadAll } from "nearfield/formats";
import { expect, test } from "vitest";
import { platform as inBrowsers } from "../../dist/io/compression/platform.browser.js";
import { platform as inNode } from "../../dist/io/compression/platform.node.js";
import { fixture, GRID, refusal, utf8 } from "./helpers.ts";

const npy = fixture("version1.npy");

function withDeclaredSize(size: number): Uint8Array {
  const bytes = Buffer.from(zipSync({ "a.npy": npy }));
  bytes.writeUInt32LE(size, bytes.indexOf("PK\x01\x02") + 24);
  return bytes;
}

test("skips an entry of text with a note, and keeps awkward names", async () => {
  const { arrays, notes } = await loadAll(fixture("mixed.npz"), { format: "npz" });
  expect(Object.keys(arrays)).toEqual(["grid", "__proto__", "é"]);
  expect([...arrays.grid.data]).toEqual(GRID);
  expect(notes).toEqual([expect.stringMatching(/^Skipped "units": .*strings/)]);
  expect(Object.keys((await loadAll(await encode(arrays, "npz"), { format: "npz" })).arrays)).toEqual(
    Object.keys(arrays),
  );
});

test("reads zip64", async () => {
  const { first, second } = (await loadAll(fixture("zip64.npz"), { format: "npz" })).arrays;
  expect([...first.data]).toEqual(GRID);
  expect([...second.data]).toEqual([0, 3, 1, 4, 2, 5].map((n) => GRID[n]));
});

test("writes an archive that another reader opens", async () => {
  const grid = { data: Float64Array.from(GRID), shape: [2, 3] };
  expect(unzipSync(await encode({ data: grid, shape: grid }, "npz"))).toEqual({
    "data.npy": npy,
    "shape.npy": npy,
  });
});

test("verifies the CRC", async () => {
  const bytes = zipSync({ "a.npy": npy }, { level: 0 });
  expect(await refusal(loadAll(bytes.with(180, bytes[180] ^ 1), { format: "npz" }))).toMatch(
    /INVALID_FILE In "a".*CRC/,
  );
});

test.each([
  [withDeclaredSize(100), /inflates past its declared 100 bytes/],
  [withDeclaredSize(500), /holds 176 of 500 bytes/],
  [withDeclaredSize(2 ** 31), /cannot inflate to 2147483648/],
  [fixture("mixed.npz").subarray(0, 300), /cut short/],
  [zipSync({ "readme.txt": utf8("hello") }), /no array.*"readme.txt"/],
  [npy, /name it \.npy/],
])("explains a bad archive (%#)", async (bytes, message) => {
  expect(await refusal(loadAll(bytes, { format: "npz" }))).toMatch(message);
});

test.each([
  ["Node", inNode],
  ["browsers", inBrowsers],
])("the compression of %s stops at the declared size", (_, { crc32, inflate }) => {
  const contents = utf8("nearfield ".repeat(5000));
  const packed = deflateRawSync(contents);
  const target = new Uint8Array(contents.length);
  expect([inflate("deflate", packed, target), target]).toEqual([contents.length, contents]);
  for (const size of [contents.length - 1, 10])
    expect(() => inflate("deflate", packed, new Uint8Array(size))).toThrow(/inflates past/);
  expect(crc32(utf8("123456789"))).toBe(0xcbf43926);
});
