// Ordinary rows, straight from bytes.
import { dataViewOf } from "../../core/bytes.ts";
import { scanNumber } from "./scan.ts";

const [TAB, LF, CR, END_OF_TEXT, SPACE, QUOTE, HASH, BACKTICK] = [9, 10, 13, 26, 32, 34, 35, 96];

/** For each column, where its values go, or undefined to pass over it. */
export type Targets = (Float64Array | undefined)[];

/** At least as many as there are: it looks at four bytes at a time, and counts CR LF twice. */
export function countLineBreaks(bytes: Uint8Array): number {
  const view = dataViewOf(bytes);
  const differs = (word: number): number => ((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word;
  let count = bytes.length % 4;
  for (let at = 0; at + 4 <= bytes.length; at += 4) {
    const word = view.getInt32(at, true);
    const breaks = (~(differs(word ^ 0x0a0a0a0a) & differs(word ^ 0x0d0d0d0d)) >>> 7) & 0x01010101;
    count += Math.imul(breaks, 0x01010101) >>> 24;
  }
  return count;
}

/** Reads one ordinary row and gives the position of its line break, or gives -1. */
export function scanRow(
  bytes: Uint8Array,
  start: number,
  delimiter: number,
  mark: number,
  targets: Targets,
  index: number,
): number {
  const padding = delimiter === SPACE ? TAB : SPACE;
  let at = start;
  let hasValue = false;
  for (let column = 0; column < targets.length; column++) {
    if (column > 0 && bytes[at] !== delimiter && !(delimiter === SPACE && bytes[at] === TAB)) return -1;
    if (column > 0) at++;
    while (bytes[at] === SPACE || bytes[at] === padding) at++;
    const target = targets[column];
    const end = target ? scanNumber(bytes, at, mark, target, index) : passCell(bytes, at, delimiter);
    if (end < 0 || (end === at && delimiter === SPACE)) return -1;
    hasValue ||= end > at;
    at = end;
    if (delimiter !== SPACE) while (bytes[at] === SPACE) at++;
  }
  while (bytes[at] === SPACE || bytes[at] === TAB || bytes[at] === delimiter) at++;
  return hasValue && (bytes[at] === LF || bytes[at] === CR) ? at : -1;
}

/** Gives the position after a cell, or -1 if it may hold a comment or a line break. */
function passCell(bytes: Uint8Array, start: number, delimiter: number): number {
  if (bytes[start] === BACKTICK) return -1;
  for (let at = start, isQuoted = false; ; at++) {
    const byte = bytes[at];
    if (byte === delimiter || (byte === TAB && delimiter === SPACE)) {
      if (!isQuoted) return at;
    } else if (byte <= HASH) {
      if (byte === LF || byte === CR) return isQuoted ? -1 : at;
      if (byte === HASH || byte === 0 || byte === END_OF_TEXT || (byte === QUOTE && bytes[start] !== QUOTE))
        return -1;
      if (byte === QUOTE) isQuoted = !isQuoted;
    }
  }
}
