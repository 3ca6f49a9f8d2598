import { expect, test } from "vitest";
import { crc32 } from "../../dist/core/checksums.js";
import { decodeXz } from "../../dist/formats/tables/root/xz.js";
import { fixture, seeded } from "./helpers.ts";

/** What make-fixtures.py gave to Python's lzma: more than one chunk holds, and some noise. */
function original() {
  const random = seeded(1);
  const pattern = (length, period) => Uint8Array.from({ length }, (_, n) => (n % period) * (1 + (n >> 16)));
  return new Uint8Array(
    Buffer.concat([
      pattern(2 ** 21 + 9, 251),
      Uint8Array.from({ length: 3000 }, () => random(256)),
      pattern(5000, 7),
    ]),
  );
}

test("the portable LZMA decoder follows chunks and settings, and verifies the checksum", async () => {
  const [packed, expected] = [fixture("chunks.xz"), original()];
  const target = new Uint8Array(expected.length);
  const checksumAt = Buffer.from(packed).lastIndexOf(Buffer.from(Uint32Array.of(crc32(expected)).buffer));
  await expect(decodeXz(packed.with(checksumAt, packed[checksumAt] ^ 1), target)).rejects.toThrow(/checksum/);
  for (const length of [0, 100, expected.length - 1])
    await expect(decodeXz(packed, target.subarray(0, length))).rejects.toThrow(/inflates past/);
  for (const length of [0, 300, packed.length - 1])
    await expect(decodeXz(packed.subarray(0, length), target)).rejects.toThrow(/cut short/);
  expect(await decodeXz(packed, target.fill(0))).toBe(expected.length);
  expect(Buffer.compare(target, expected)).toBe(0);
});

test("it verifies CRC64, which uproot writes", async () => {
  // Python's lzma.compress(b"abc" * 9). The checksum comes before an index of 8 bytes and a footer of 12.
  const packed = Buffer.from(
    "/Td6WFoAAATm1rRGAgAhARYAAAB0L+Wj4AAaAAldADCYiKr00PmAAAAAAADN5kmGhYA1EQABJRsgrBBCH7bzfQEAAAAABFla",
    "base64",
  );
  const target = new Uint8Array(27);
  await decodeXz(packed, target);
  expect(new TextDecoder().decode(target)).toBe("abc".repeat(9));
  await expect(decodeXz(packed.with(-24, packed.at(-24) ^ 1), target)).rejects.toThrow(/checksum/);
});
