// A long text as blocks of whole lines.

import { decodeText } from "../../core/bytes.ts";
import { fail } from "../../core/errors.ts";
import { formatBytes } from "../../core/text.ts";
import { Arena } from "../arena.ts";
import { type Input, readRest } from "../ranges.ts";
import { withoutComment } from "./lines.ts";

const [LF, CR, QUOTE] = [10, 13, 34];

export interface TextBlock {
  /** Lent until the next block is asked for. */
  readonly bytes: Uint8Array;
  readonly isLast: boolean;
}

/** From the byte `start` on. There is at least one. */
export async function* blocksOf(
  input: Input,
  start: number,
  mostBytes = Infinity,
): AsyncGenerator<TextBlock> {
  const arena = new Arena("reused");
  let at = start;
  while (input.size - at > mostBytes) {
    arena.used = 0;
    const bytes = upToLastRow(wholeLines(await input.read(at, mostBytes, arena)));
    at += bytes.length;
    yield { bytes, isLast: false };
  }
  yield { bytes: await readRest(input, at), isLast: true };
}

const lineBreakOf = (bytes: Uint8Array): number => (bytes.includes(LF) ? LF : CR);

/** Up to the last line break, and if possible to one outside quotes. */
export function wholeLines(bytes: Uint8Array): Uint8Array {
  const lineBreak = lineBreakOf(bytes);
  const last = bytes.lastIndexOf(lineBreak);
  if (last < 0)
    fail("INVALID_FILE", `This is not a table: it has a line of more than ${formatBytes(bytes.length)}.`);
  let isQuoted = false;
  for (let at = bytes.indexOf(QUOTE); at >= 0 && at < last; at++)
    if (bytes[at] === QUOTE) isQuoted = !isQuoted;
  for (let at = last; at > last / 2; at--) {
    if (bytes[at] === QUOTE) isQuoted = !isQuoted;
    else if (bytes[at] === lineBreak && !isQuoted) return bytes.subarray(0, at + 1);
  }
  return bytes.subarray(0, last + 1);
}

/** An empty row counts only if a row follows it, so those at the end are left to the next block. */
function upToLastRow(lines: Uint8Array): Uint8Array {
  const lineBreak = lineBreakOf(lines);
  for (let end = lines.length; end > 1; ) {
    const start = lines.lastIndexOf(lineBreak, end - 2) + 1;
    const text = decodeText(lines.subarray(start, end), "latin1");
    if (text.includes('"') || /\w/.test(withoutComment(text) ?? "")) return lines.subarray(0, end);
    end = start;
  }
  return lines;
}
