// From bytes to text. Rows are scanned as bytes, so only the lines that need it are ever decoded.
import { analyse } from "chardet";
import { decodeText } from "../../core/bytes.ts";
import { fail } from "../../core/errors.ts";
import { formatBytes } from "../../core/text.ts";
import { type Input, inMemory, readRest } from "../ranges.ts";

/** V8's strings end a little short of 512 MiB. */
const MOST_TEXT_BYTES = 500 * 2 ** 20;
const SNIFFED_BYTES = { opening: 32, most: 256 };

/** Those in which a byte below 128 is always that character of ASCII. */
const SCANNABLE = /^(utf-8|windows-|iso-8859|koi8|macintosh)/;

/** Among so many digits, chardet's guesses at a language are noise: it takes "°C,µm" for Russian. */
export function encodingOf(bytes: Uint8Array): string {
  const guesses = analyse(bytes.subarray(0, SNIFFED_BYTES.most));
  return guesses.find(({ name }) => /^UTF-(8|16)/.test(name))?.name ?? "latin1";
}

export function checkTextSize(size: number): void {
  if (size > MOST_TEXT_BYTES)
    fail("LIMIT_EXCEEDED", `The text takes ${formatBytes(size)}; the limit is 500 MiB. Use .npy instead.`);
}

export function toText(bytes: Uint8Array, encoding = encodingOf(bytes)): string {
  checkTextSize(bytes.length);
  return decodeText(bytes, encoding);
}

/** A file that can be scanned as bytes, and its encoding if that is known yet. UTF-16 and its like become UTF-8. */
export async function scannable(
  input: Input,
  given: string | undefined,
): Promise<{ input: Input; encoding: string | undefined; recoded?: Uint8Array }> {
  const encoding = given ?? encodingOf(await input.read(0, Math.min(SNIFFED_BYTES.opening, input.size)));
  if (SCANNABLE.test(new TextDecoder(encoding).encoding)) return { input, encoding: given };
  const recoded = new TextEncoder().encode(toText(await readRest(input), encoding));
  return { input: inMemory(recoded), encoding: "utf-8", recoded };
}
