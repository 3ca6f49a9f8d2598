// From a line to its cells, less any comment.

import { decodeText } from "../../core/bytes.ts";
import { describe } from "../../core/text.ts";
import { HASH_VALUE, isText } from "./numbers.ts";

export interface Line {
  /** Counted from 1, as an editor does. */
  readonly line: number;
  readonly text: string;
}

export interface Row extends Line {
  readonly cells: string[];
}

const NO_COMMENT = `(?:${HASH_VALUE})(?![^\\s,;|])|#+[,;\\t]`;
const COMMENT_LINE = new RegExp(`^\\s*#(?!${NO_COMMENT}|[,;]\\w)`);
/** Windows' C library writes 1.#INF and 1.#QNAN, which must not be cut to 1. */
const COMMENT_AFTER_VALUES = new RegExp(`(?<=\\d|\\s)#(?!${NO_COMMENT}|[,;\\t]|$)`, "g");

/** A spreadsheet's last row may add up the others. */
export function withoutTotals(bytes: Uint8Array, notes: string[]): Uint8Array {
  const tail = decodeText(bytes.subarray(-4096), "latin1");
  const totals = /[\r\n]"?((?:grand )?totals?|sum):?"?[,;|\t ][^\r\n]*[\s,;]*$/i.exec(tail);
  if (!totals) return bytes;
  notes.push(`Skipped the last row, which is labelled ${describe(totals[1])}.`);
  return bytes.subarray(0, 1 - totals[0].length);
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

export function hasOddQuotes(text: string): boolean {
  let odd = false;
  for (let at = text.indexOf('"'); at >= 0; at = text.indexOf('"', at + 1)) odd = !odd;
  return odd;
}

/** Whether a line is blank or only delimiters. A lone "" is not: it is how pandas writes a missing value. */
export function isVoid(text: string, delimiter: string): boolean {
  if (/\w/.test(text)) return false;
  return text.trim() !== '""' && splitCells(text, delimiter).every((cell) => cell === "");
}

/** Whether a void line has a cell for each column, as pandas writes a row of NaN and a spreadsheet an empty row. */
export function isEmptyRow(text: string, delimiter: string, width: number): boolean {
  return width === 1 || (delimiter !== " " && splitCells(text, delimiter).length >= width);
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
  within: (lines: string): string => `Read ${lines} as a row of NaN: it holds no values.`,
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
