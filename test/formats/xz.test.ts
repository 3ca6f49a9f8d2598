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

test("the portable LZMA decoder follows chunks and settings, and verifies the checksum", () => {
  const [packed, expected] = [fixture("chunks.xz"), original()];
  const target = new Uint8Array(expected.length);
  expect(decodeXz(packed, target)).toBe(expected.length);
  expect(Buffer.compare(target, expected)).toBe(0);
  const checksumAt = Buffer.from(packed).lastIndexOf(Buffer.from(Uint32Array.of(crc32(expected)).buffer));
  expect(() => decodeXz(packed.with(checksumAt, packed[checksumAt] ^ 1), target)).toThrow(/checksum/);
  expect(() => decodeXz(packed, target.subarray(1))).toThrow(/inflates past/);
  expect(() => decodeXz(packed.subarray(0, 300), target)).toThrow(/cut short/);
});
