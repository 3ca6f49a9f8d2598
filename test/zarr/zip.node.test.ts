import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { writeZip } from "../../dist/io/compression/zip.js";
import { sliceRange } from "../../dist/io/stores/store.js";
import { ZipStore } from "../../dist/io/stores/zip.js";

const storeIn = (bytes) =>
  ZipStore.open({ id: "a", shown: "a.zip", read: (range) => sliceRange(bytes, range) });

test("more than 65,535 entries are written as zip64, which fflate reads too", async () => {
  const bytes = writeZip(Array.from({ length: 66_000 }, (_, n) => [String(n), Uint8Array.of(n % 251)]));
  const theirs = unzipSync(bytes);
  expect(Object.keys(theirs)).toHaveLength(66_000);
  for (const last of [theirs[65_999], await (await storeIn(bytes)).get("65999")])
    expect([...last]).toEqual([237]);
});

test("a range that covers an entry is checked against its CRC", async () => {
  const bytes = writeZip([["a", Uint8Array.of(201, 202, 203)]]);
  bytes[bytes.indexOf(202)] = 0;
  const store = await storeIn(bytes);
  for (const range of [{ offset: 0, length: 3 }, { suffixLength: 9 }])
    await expect(store.open("a").read(range)).rejects.toThrow("fails its CRC check");
});
