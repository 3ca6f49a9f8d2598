// The one reader of rows. Ordinary ones are scanned as bytes, and any other is decoded and split.
import { fail } from "../../core/errors.ts";
import { plural } from "../../core/text.ts";
import { LineCursor } from "./cursor.ts";
import { type Dialect, findDecimal } from "./dialect.ts";
import {
  EMPTY_ROWS,
  filledWidth,
  isEmptyRow,
  isVoid,
  LineTally,
  type Row,
  resemblesRow,
  splitCells,
  withoutComment,
} from "./lines.ts";
import { isNumber, parseCell, plainSpelling, refuseCell } from "./numbers.ts";
import { countLineBreaks, scanRow, type Targets } from "./scan-rows.ts";
import { LONG_DIGITS, longWholeAt, type OnLongWhole } from "./wholes.ts";

const [LF, CR] = [10, 13];
/** A number or a colour. Any other label after a # belongs to a row that has been commented out. */
const HASH_LABEL = /^\s*#(?:\d+|[\da-f]{6}) *[,;|\t]/i;

export interface RowRules {
  /** For each column, how far apart its values go in its target. The default is 1. */
  readonly steps?: readonly number[];
  /** Whether a column is wanted so little that text in it drops its target, and is no error. */
  readonly isDispensable?: (column: number, row: Row) => boolean;
  /** For each column, whether it holds numbers. A last one of text may be absent or hold spaces. */
  readonly numeric?: readonly boolean[];
  /** Whether a line that comes before row `index` is no row. */
  readonly isAside?: (row: Row, index: number) => boolean;
  /** It hears of columns without a target too. */
  readonly onLongWhole?: OnLongWhole;
}

interface Stretch {
  /** How many rows have been read already. */
  readonly first?: number;
  /** No row is begun at or after this byte. */
  readonly until?: number;
}

export class RowReader extends LineCursor {
  readonly dialect: Dialect;
  emptyCells = 0;
  /** Lines without values: those that were read as rows of NaN, and those after the last row, which were not. */
  readonly emptyRows = { within: new LineTally(), below: new LineTally() };
  /** Comments that may be rows whose label starts with #. */
  readonly #doubts = new LineTally();
  /** Where the last row that a look ahead found ends, or -1 once one has found none. */
  #rowAhead = 0;
  /** Up to here every line has its line break, so that no scan runs off the end. */
  readonly #wholeLines: number;

  constructor(bytes: Uint8Array, dialect: Dialect, at = 0, line = 1) {
    super(bytes, dialect.encoding, at, line);
    this.dialect = { ...dialect };
    this.#wholeLines = bytes.findLastIndex((byte) => byte === LF || byte === CR);
  }

  /** A reader of the lines that follow, once all of these are read. */
  followedBy(bytes: Uint8Array): RowReader {
    return new RowReader(bytes, { ...this.dialect, encoding: this.encoding }, 0, this.line);
  }

  /** More rows than are left, if each has `width` cells, so that reading as many reaches any that is too short. */
  mostRows(width: number): number {
    const rest = this.bytes.subarray(this.at);
    return Math.min(countLineBreaks(rest) + 1, Math.ceil(rest.length / Math.max(1, width - 1))) + 1;
  }

  /** Reads until there are `most` rows, and gives how many there are. */
  read(
    targets: Targets,
    most: number,
    rules: RowRules = {},
    { first = 0, until = Infinity }: Stretch = {},
  ): number {
    if (this.at >= until) return first;
    const steps = Int32Array.from(targets, (_, column) => rules.steps?.[column] ?? 1);
    let index = this.#scan(targets, steps, first, most, until, rules);
    while (index < most && this.at < until) {
      const row = this.nextRow(targets.length);
      if (!row) break;
      if (!rules.isAside?.(row, index)) this.store(row, targets, index++, rules);
      index = this.#scan(targets, steps, index, most, until, rules);
    }
    return index;
  }

  /** Where the decimal mark is the delimiter, only quotes tell the two apart. */
  get canScan(): boolean {
    const { delimiter, decimal } = this.dialect;
    return delimiter !== decimal && delimiter.charCodeAt(0) < 128;
  }

  /** Reads ordinary rows, and gives the index of the first other. */
  #scan(
    targets: Targets,
    steps: Int32Array,
    first: number,
    most: number,
    until: number,
    { onLongWhole }: RowRules,
  ): number {
    if (!this.canScan) return first;
    const delimiter = this.dialect.delimiter.charCodeAt(0);
    const mark = this.dialect.decimal?.charCodeAt(0) ?? -1;
    const limit = Math.min(until, this.#wholeLines);
    let index = first;
    for (; index < most && this.at < limit; index++) {
      const end = scanRow(this.bytes, this.at, delimiter, mark, targets, steps, index, onLongWhole);
      if (end < 0) break;
      this.passLineBreak(end);
    }
    return index;
  }

  /** These rows, and then those that are left, without passing them. */
  *ahead(...first: Row[]): Generator<Row> {
    yield* first;
    const scout = new RowReader(this.bytes, this.dialect, this.at, this.line);
    for (let row = scout.nextRow(); row; row = scout.nextRow()) yield row;
  }

  /** The cells of the next line that has any, or of an empty row of `width` cells if such a line follows it. */
  nextRow(width = Number.POSITIVE_INFINITY): Row | undefined {
    const { delimiter } = this.dialect;
    while (this.at < this.bytes.length) {
      const { line } = this;
      const whole = this.nextLine();
      const isLabelled = this.dialect.hasLabels && HASH_LABEL.test(whole) && resemblesRow(whole);
      const uncommented = isLabelled ? whole : withoutComment(whole);
      if (uncommented === undefined) {
        if (resemblesRow(whole)) this.#doubts.add(line);
        continue;
      }
      const text = this.continued(uncommented);
      if (!isVoid(text, delimiter)) return { line, text, cells: splitCells(text, delimiter) };
      if (!isEmptyRow(text, delimiter, width)) continue;
      const isWithin = this.#hasRowAhead();
      this.emptyRows[isWithin ? "within" : "below"].add(line);
      if (isWithin) return { line, text, cells: Array(width).fill("nan") };
    }
    return undefined;
  }

  #hasRowAhead(): boolean {
    if (this.#rowAhead >= 0 && this.#rowAhead <= this.at) {
      const scout = new RowReader(this.bytes, this.dialect, this.at, this.line);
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

  store(
    row: Row,
    targets: Targets,
    index: number,
    { steps, isDispensable, numeric, onLongWhole }: RowRules = {},
  ): void {
    const { cells, line } = row;
    const { dialect } = this;
    this.#checkWidth(row, targets.length, numeric?.at(-1) === false);
    if (
      !dialect.decimal &&
      cells.some((cell, column) => targets[column] && /[.,]/.test(cell) && isNumber(cell))
    ) {
      const { decimal = ".", doubt } = findDecimal(this.ahead(row), dialect.delimiter, numeric);
      dialect.decimal = doubt ? fail("INVALID_FILE", doubt) : decimal;
    }
    const decimal = dialect.decimal ?? ".";
    for (const [column, target] of targets.entries()) {
      const cell = cells[column] ?? "";
      if (cell.length >= LONG_DIGITS && onLongWhole) {
        const digits = new TextEncoder().encode(plainSpelling(cell, decimal));
        const whole = longWholeAt(digits, 0, digits.length);
        if (whole) onLongWhole(column, index, whole);
      }
      if (!target) continue;
      if (cell === "") this.emptyCells++;
      const value = parseCell(cell, decimal);
      if (value !== undefined) target[index * (steps?.[column] ?? 1)] = value;
      else if (isDispensable?.(column, row)) targets[column] = undefined;
      else refuseCell(line, column, cell, decimal);
    }
  }

  #checkWidth({ line, cells }: Row, width: number, endsInText: boolean): void {
    const { delimiter } = this.dialect;
    const count = cells.length < width ? cells.length : Math.max(width, filledWidth(cells));
    if (count === width || (endsInText && (count === width - 1 || (count > width && delimiter === " "))))
      return;
    const isCut = count < width && this.at >= this.bytes.length;
    fail(
      "INVALID_FILE",
      `Line ${line} has ${plural(count, "value")}, but a row has ${width}.` +
        (isCut ? " The file may be cut short." : "") +
        (delimiter === "," && count + width === 3 ? ' If the commas mark decimals, set decimal to ",".' : ""),
    );
  }
}
