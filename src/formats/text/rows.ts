// Reads rows of delimited text into columns. Ordinary rows go straight from bytes, and the rest by way of strings.
import { dataViewOf } from "../../core/bytes.ts";
import { fail } from "../../core/errors.ts";
import { plural } from "../../core/text.ts";
import type { Dialect } from "./dialect.ts";
import { refuseCell } from "./grid.ts";
import {
  filledWidth,
  hasOddQuotes,
  isVoid,
  opensQuote,
  resemblesRow,
  splitCells,
  toText,
  withoutComment,
} from "./lines.ts";
import { type Decimal, parseNumber } from "./numbers.ts";
import { scanNumber } from "./scan.ts";

const [TAB, LF, CR, END_OF_TEXT, SPACE, QUOTE, HASH, BACKTICK] = [9, 10, 13, 26, 32, 34, 35, 96];

/** For each column, where its values go, or undefined to pass over it. */
export type Targets = (Float64Array | undefined)[];

export interface Row {
  /** Counted from 1. */
  readonly line: number;
  readonly cells: string[];
}

export interface RowRules {
  /** Whether a column is wanted so little that text in it drops its target, and is no error. */
  readonly isDispensable?: (column: number, row: Row) => boolean;
  /** Whether the last column is free text, which may be absent or hold delimiters. */
  readonly endsInText?: boolean;
}

/** The value of a cell in a column of numbers or of flags. */
export function parseCell(cell: string, decimal: Decimal): number | undefined {
  return parseNumber(cell, decimal) ?? (/^true$/i.test(cell) ? 1 : /^false$/i.test(cell) ? 0 : undefined);
}

export function isValue(cell: string): boolean {
  return parseCell(cell, ".") !== undefined || parseCell(cell, ",") !== undefined;
}

export function isNumber(cell: string): boolean {
  return cell !== "" && isValue(cell);
}

export class RowReader {
  /** The next byte, and the number of its line. */
  at: number;
  line: number;
  /** Lines of nothing but delimiters that had a row after them. */
  readonly #gaps: number[] = [];
  /** Comments that may be rows whose label starts with #. */
  readonly #doubts: number[] = [];
  readonly #bytes: Uint8Array;
  readonly #dialect: Dialect;
  /** Up to here every line has its line break, so that no scan runs off the end. */
  readonly #wholeLines: number;

  constructor(bytes: Uint8Array, dialect: Dialect, at = 0, line = 1) {
    this.#bytes = bytes;
    this.#dialect = dialect;
    this.at = at;
    this.line = line;
    this.#wholeLines = bytes.findLastIndex((byte) => byte === LF || byte === CR);
  }

  /** No more rows than this are left, if each has `width` cells. */
  mostRows(width: number): number {
    const rest = this.#bytes.subarray(this.at);
    return Math.min(countLineBreaks(rest) + 1, Math.ceil(rest.length / Math.max(1, width - 1)));
  }

  /** Reads up to `most` rows, and gives how many there were. */
  read(targets: Targets, most: number, rules: RowRules = {}): number {
    const delimiter = this.#dialect.delimiter.charCodeAt(0);
    const mark = this.#dialect.decimal.charCodeAt(0);
    // Then only quotes tell the two apart.
    const isScannable = mark !== delimiter && delimiter < 128;
    for (let index = 0; index < most; index++) {
      const isWhole = isScannable && this.at < this.#wholeLines;
      const end = isWhole ? scanRow(this.#bytes, this.at, delimiter, mark, targets, index) : -1;
      if (end >= 0) this.#passLineBreak(end);
      else {
        const row = this.nextRow();
        if (!row) return index;
        this.store(row, targets, index, rules);
      }
    }
    return most;
  }

  /** The cells of the next line that has any. */
  nextRow(): Row | undefined {
    const { delimiter } = this.#dialect;
    const gaps = this.#gaps.length;
    while (this.at < this.#bytes.length) {
      const { line } = this;
      const whole = this.nextLine();
      const uncommented = withoutComment(whole);
      if (uncommented === undefined && resemblesRow(whole)) this.#doubts.push(line);
      const text = this.continued(uncommented ?? "");
      if (text === undefined) fail("INVALID_FILE", `Line ${line} opens a quote that is never closed.`);
      if (!isVoid({ text }, delimiter)) return { line, cells: splitCells(text, delimiter) };
      if (delimiter !== " " && text.includes(delimiter)) this.#gaps.push(line);
    }
    this.#gaps.length = gaps;
    return undefined;
  }

  noteSkipped(notes: string[]): void {
    const note = ([first, ...others]: number[], reason: string): void => {
      const more = others.length > 0 ? ` and ${others.length} more like it` : "";
      if (first) notes.push(`Skipped line ${first}${more}: ${reason}.`);
    };
    // A spreadsheet writes such lines to set rows apart, but pandas writes them for rows of missing values.
    note(this.#gaps, "it lies between rows but holds no values");
    note(this.#doubts, "it starts with #, as a comment does. If it is a row, quote its first cell");
  }

  /** A line together with those that a quoted cell of it runs over, or undefined if the quote is never closed. */
  continued(first: string): string | undefined {
    let text = first;
    for (let open = opensQuote(text); open; ) {
      if (this.at >= this.#bytes.length) return undefined;
      const next = this.nextLine();
      text += `\n${next}`;
      open = !hasOddQuotes(next);
    }
    return text;
  }

  nextLine(): string {
    const start = this.at;
    return toText(this.#bytes.subarray(start, this.#passLine()));
  }

  /** Passes up to `most` lines that are not blank, and gives how many there were. */
  skip(most: number): number {
    let count = 0;
    while (count < most && this.at < this.#bytes.length) {
      let start = this.at;
      const end = this.#passLine();
      while (start < end && this.#bytes[start] <= SPACE) start++;
      if (start < end) count++;
    }
    return count;
  }

  store(row: Row, targets: Targets, index: number, { isDispensable, endsInText }: RowRules = {}): void {
    const { cells, line } = row;
    const { decimal } = this.#dialect;
    const width = targets.length;
    const count = cells.length < width ? cells.length : Math.max(width, filledWidth(cells));
    const mayBeLonger = endsInText && this.#dialect.delimiter === " ";
    if (count < (endsInText ? width - 1 : width) || (count > width && !mayBeLonger)) {
      const cause = count < width && this.at >= this.#bytes.length ? " The file may be cut short." : "";
      fail("INVALID_FILE", `Line ${line} has ${plural(count, "value")}, but a row has ${width}.${cause}`);
    }
    for (const [column, target] of targets.entries()) {
      if (!target) continue;
      const cell = cells[column] ?? "";
      const value = parseCell(cell, decimal);
      if (value !== undefined) target[index] = value;
      else if (isDispensable?.(column, row)) targets[column] = undefined;
      else refuseCell(line, column, cell, decimal);
    }
  }

  /** Gives where the line ended. */
  #passLine(): number {
    const bytes = this.#bytes;
    let end = this.at;
    while (end < bytes.length && bytes[end] !== LF && bytes[end] !== CR) end++;
    this.#passLineBreak(end);
    return end;
  }

  #passLineBreak(end: number): void {
    const bytes = this.#bytes;
    let at = end;
    // Text that was converted twice has CR CR LF.
    while (bytes[at] === CR) at++;
    this.at = Math.min(bytes.length, bytes[at] === LF ? at + 1 : end + 1);
    this.line++;
  }
}

/** At least as many as there are: it looks at four bytes at a time, and counts CR LF twice. */
function countLineBreaks(bytes: Uint8Array): number {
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
function scanRow(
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
