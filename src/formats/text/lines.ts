// From bytes to lines without comments, and from a line to its cells.

import { decodeText } from "../../core/bytes.ts";
import { fail } from "../../core/errors.ts";
import { describe, formatBytes } from "../../core/text.ts";
import { isText } from "./numbers.ts";

export interface Line {
  /** Counted from 1, as an editor does. */
  readonly number: number;
  readonly text: string;
}

/** V8's strings end a little short of 512 MiB. */
export const MOST_TEXT_BYTES = 500 * 2 ** 20;

/** Spreadsheets' error values, such as #N/A, start with # too. */
const ERROR_VALUE = "N/A|NA\\b|NV\\b|DIV/0!|VALUE!|REF!|NAME\\?|NUM!|NULL!|#+(?:[,;\\t])";
const COMMENT_LINE = new RegExp(`^\\s*#(?!${ERROR_VALUE}|[,;]\\w)`);
/** Windows' C library writes 1.#INF and 1.#QNAN, which must not be cut to 1. */
const COMMENT_AFTER_VALUES = new RegExp(`(?<=\\d|\\s)#(?!${ERROR_VALUE}|[,;\\t]|$)`, "g");

export function readLines(bytes: Uint8Array): { lines: Line[]; declaredDelimiter: string | undefined } {
  const texts = toText(bytes).split(/\r{0,2}\n|\r/);
  const lines: Line[] = [];
  const declaredDelimiter = delimiterDeclaredBy(texts[0]);
  for (let index = declaredDelimiter ? 1 : 0; index < texts.length; index++) {
    const number = index + 1;
    let text = withoutComment(texts[index]);
    if (text === undefined) continue;
    // A quoted cell may hold line breaks.
    for (let open = opensQuote(text); open; ) {
      if (++index === texts.length)
        fail("INVALID_FILE", `Line ${number} opens a quote that is never closed.`);
      text += `\n${texts[index]}`;
      open = !hasOddQuotes(texts[index]);
    }
    lines.push({ number, text });
  }
  return { lines, declaredDelimiter };
}

/** A spreadsheet's last row may add up the others. */
export function withoutTotals(bytes: Uint8Array, notes: string[]): Uint8Array {
  const tail = decodeText(bytes.subarray(-4096), "latin1");
  const totals = /[\r\n]"?((?:grand )?totals?|sum):?"?[,;|\t ][^\r\n]*[\s,;]*$/i.exec(tail);
  if (!totals) return bytes;
  notes.push(`Skipped the last row, which is labelled ${describe(totals[1])}.`);
  return bytes.subarray(0, 1 - totals[0].length);
}

/** Excel heeds a first line such as "sep=;". */
export function delimiterDeclaredBy(text: string): string | undefined {
  return /^"?sep=([^\w".])"?[,;\t ]*$/i.exec(text)?.[1];
}

/** The same text in an encoding of which ASCII is a part. */
export function narrowText(bytes: Uint8Array): Uint8Array {
  return wideEncodingOf(bytes) ? new TextEncoder().encode(toText(bytes)) : bytes;
}

/** A line up to its comment, or undefined if that is all there is to it. */
export function withoutComment(text: string): string | undefined {
  if (text.startsWith("```")) return undefined;
  if (!text.includes("#")) return text;
  if (COMMENT_LINE.test(text)) return undefined;
  for (const { index } of text.matchAll(COMMENT_AFTER_VALUES)) {
    const [before, after] = [text.slice(0, index), text.slice(index)];
    if (!hasOddQuotes(before) && !isWithinCell(before, after)) return before;
  }
  return text;
}

/** As in "Store #4,1.5" or "7, #ff0000, 1.5": the # does not follow a number in its cell, and numbers come later. */
function isWithinCell(before: string, after: string): boolean {
  const words = (before.split(/[,;\t|]/).at(-1) ?? "").trim().split(/ +/);
  return (words[0] === "" || words.some(isText)) && resemblesRow(after);
}

/** Whether what starts with # goes straight on as cells do, with a number among them. */
export function resemblesRow(text: string): boolean {
  const [first, ...others] = text.trimStart().split(/[,;\t|]/);
  return (
    /^#\S/.test(first) && others.some((cell) => /\d/.test(cell) && !isText(cell.replaceAll('"', "").trim()))
  );
}

export function opensQuote(text: string): boolean {
  return hasOddQuotes(text) && /(^|[,;\t|]) *"/.test(text);
}

export function toText(bytes: Uint8Array): string {
  if (bytes.length > MOST_TEXT_BYTES)
    fail(
      "LIMIT_EXCEEDED",
      `The text takes ${formatBytes(bytes.length)}; the limit is 500 MiB. Use .npy instead.`,
    );
  const text = decodeAnyEncoding(bytes);
  if (text.includes("\0"))
    fail(
      "INVALID_FILE",
      "This is not text: it holds zero bytes. Export it as CSV, or give it its true extension.",
    );
  // DOS ends files with Ctrl-Z.
  return text.endsWith("\x1a") ? text.slice(0, -1) : text;
}

export function wideEncodingOf([first, second]: Uint8Array): string | undefined {
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return "utf-16le";
  return (first === 0xfe && second === 0xff) || (first === 0 && second > 0) ? "utf-16be" : undefined;
}

function decodeAnyEncoding(bytes: Uint8Array): string {
  const wide = wideEncodingOf(bytes);
  if (wide) return decodeText(bytes, wide);
  try {
    return decodeText(bytes, "utf-8", true);
  } catch {
    return decodeText(bytes, "windows-1252");
  }
}

export function hasOddQuotes(text: string): boolean {
  let odd = false;
  for (let at = text.indexOf('"'); at >= 0; at = text.indexOf('"', at + 1)) odd = !odd;
  return odd;
}

/** Whether a line is blank or only delimiters. A lone "" is not: it is how pandas writes a missing value. */
export function isVoid({ text }: Pick<Line, "text">, delimiter: string): boolean {
  if (/\w/.test(text)) return false;
  return text.trim() !== '""' && splitCells(text, delimiter).every((cell) => cell === "");
}

/** Whether a void line has a cell for each column, as pandas writes a row of NaN and a spreadsheet an empty row. */
export function isEmptyRow(text: string, delimiter: string, width: number): boolean {
  return delimiter !== " " && splitCells(text, delimiter).length >= Math.max(2, width);
}

/** Lines of one kind, for one note on them all. */
export class LineTally {
  count = 0;
  #first = 0;

  add(line: number): void {
    if (this.count++ === 0) this.#first = line;
  }

  /** `say` gets such words as "line 4 and 2 more like it". */
  note(notes: string[], say: (lines: string) => string): void {
    const more = this.count > 1 ? ` and ${this.count - 1} more like it` : "";
    if (this.count > 0) notes.push(say(`line ${this.#first}${more}`));
  }
}

/** An empty row is NaN within a table, so that later rows keep their numbers. Around it, it is a spreadsheet's margin. */
export const EMPTY_ROWS = {
  above: (lines: string): string =>
    `Skipped ${lines}: it holds no values, and comes before the rows. If it is a row of NaN, set header to false.`,
  within: (lines: string): string => `Read ${lines} as a row of NaN: it holds only delimiters.`,
  below: (lines: string): string => `Skipped ${lines}: it holds no values, and comes after the last row.`,
};

/** The cells of a line, trimmed and without their quotes. */
export function splitCells(text: string, delimiter: string): string[] {
  if (!text.includes('"')) {
    if (delimiter === " ") return text.trim().split(/[ \t]+/);
    const cells = text.split(delimiter);
    return /\s/.test(text) ? cells.map((cell) => cell.trim()) : cells;
  }
  const pieces = (delimiter === " " ? text.trim().replace(/[ \t]+/g, " ") : text).split(delimiter);
  const cells: string[] = [];
  for (let index = 0; index < pieces.length; index++) {
    let cell = pieces[index];
    let open = cell.trimStart().startsWith('"') && hasOddQuotes(cell);
    while (open && index + 1 < pieces.length) {
      cell += delimiter + pieces[++index];
      open = !hasOddQuotes(pieces[index]);
    }
    cells.push(
      cell
        .trim()
        .replace(/^=?"(.*)"$/s, "$1")
        .trim(),
    );
  }
  return cells;
}

/** The number of cells up to the last that is not empty. */
export function filledWidth(cells: readonly string[]): number {
  return cells.findLastIndex((cell) => cell !== "") + 1;
}
