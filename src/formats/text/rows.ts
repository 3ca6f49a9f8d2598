import { fail } from "../../core/errors.ts";
import { plural } from "../../core/text.ts";
import type { Dialect } from "./dialect.ts";
import {
  EMPTY_ROWS,
  filledWidth,
  hasOddQuotes,
  isEmptyRow,
  isVoid,
  LineTally,
  opensQuote,
  resemblesRow,
  splitCells,
  toText,
  withoutComment,
} from "./lines.ts";
import { parseCell, refuseCell } from "./numbers.ts";
import { countLineBreaks, scanRow, type Targets } from "./scan-rows.ts";

const [LF, CR, SPACE] = [10, 13, 32];

export interface Row {
  /** Counted from 1. */
  readonly line: number;
  readonly cells: string[];
}

export interface RowRules {
  /** For each column, how far apart its values go in its target. The default is 1. */
  readonly steps?: readonly number[];
  /** Whether a column is wanted so little that text in it drops its target, and is no error. */
  readonly isDispensable?: (column: number, row: Row) => boolean;
  /** Whether the last column is free text, which may be absent or hold delimiters. */
  readonly endsInText?: boolean;
}

export class RowReader {
  /** The next byte, and the number of its line. */
  at: number;
  line: number;
  /** Lines of only delimiters: those that were read as rows of NaN, and those after the last row, which were not. */
  readonly emptyRows = { within: new LineTally(), below: new LineTally() };
  /** Comments that may be rows whose label starts with #. */
  readonly #doubts = new LineTally();
  /** Where the last row that a look ahead found ends, or -1 once one has found none. */
  #rowAhead = 0;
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
    const steps = Int32Array.from(targets, (_, column) => rules.steps?.[column] ?? 1);
    for (let index = 0; index < most; index++) {
      const isWhole = isScannable && this.at < this.#wholeLines;
      const end = isWhole ? scanRow(this.#bytes, this.at, delimiter, mark, targets, steps, index) : -1;
      if (end >= 0) this.#passLineBreak(end);
      else {
        const row = this.nextRow(targets.length);
        if (!row) return index;
        this.store(row, targets, index, rules);
      }
    }
    return most;
  }

  /** The cells of the next line that has any, or of an empty row of `width` cells if such a line follows it. */
  nextRow(width = Number.POSITIVE_INFINITY): Row | undefined {
    const { delimiter } = this.#dialect;
    while (this.at < this.#bytes.length) {
      const { line } = this;
      const whole = this.nextLine();
      const uncommented = withoutComment(whole);
      if (uncommented === undefined && resemblesRow(whole)) this.#doubts.add(line);
      const text = this.continued(uncommented ?? "");
      if (text === undefined) fail("INVALID_FILE", `Line ${line} opens a quote that is never closed.`);
      if (!isVoid({ text }, delimiter)) return { line, cells: splitCells(text, delimiter) };
      if (!isEmptyRow(text, delimiter, width)) continue;
      const isWithin = this.#hasRowAhead();
      this.emptyRows[isWithin ? "within" : "below"].add(line);
      if (isWithin) return { line, cells: splitCells(text, delimiter) };
    }
    return undefined;
  }

  #hasRowAhead(): boolean {
    if (this.#rowAhead >= 0 && this.#rowAhead <= this.at) {
      const scout = new RowReader(this.#bytes, this.#dialect, this.at, this.line);
      this.#rowAhead = scout.nextRow() ? scout.at : -1;
    }
    return this.#rowAhead >= 0;
  }

  noteSkipped(notes: string[]): void {
    this.emptyRows.within.note(notes, EMPTY_ROWS.within);
    this.emptyRows.below.note(notes, EMPTY_ROWS.below);
    this.#doubts.note(
      notes,
      (lines) =>
        `Skipped ${lines}: it starts with #, as a comment does. If it is a row, quote its first cell.`,
    );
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

  store(
    row: Row,
    targets: Targets,
    index: number,
    { steps, isDispensable, endsInText }: RowRules = {},
  ): void {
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
      if (value !== undefined) target[index * (steps?.[column] ?? 1)] = value;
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
    while (bytes[at] === CR && at < end + 2) at++;
    this.at = Math.min(bytes.length, bytes[at] === LF ? at + 1 : end + 1);
    this.line++;
  }
}
