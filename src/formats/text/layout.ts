// Works out, from the start of a file, the named columns of a table in which some columns may be text.
import { fail } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";
import { decodeText } from "../binary.ts";
import type { DecodeOptions } from "../dataset.ts";
import { DELIMITERS, type Dialect, findDecimal } from "./dialect.ts";
import { delimiterDeclaredBy, filledWidth, isVoid, type Line, splitCells, withoutComment } from "./lines.ts";
import { countsFrom, resemblesNumber } from "./numbers.ts";
import { parseCell, RowReader } from "./rows.ts";

export interface TextLayout {
  readonly dialect: Dialect;
  /** One for each column, or undefined if there is no header. */
  readonly names: readonly string[] | undefined;
  /** Then the names may be mere words that happen to be as many as the columns. */
  readonly isHeaderComment: boolean;
  /** For each column, whether it holds numbers. */
  readonly numeric: readonly boolean[];
  /** The first row's byte and line. */
  readonly start: number;
  readonly line: number;
  readonly notes: string[];
}

interface Sampled extends Line {
  readonly start: number;
  readonly isComment: boolean;
}

const MOST_SAMPLED = { lines: 200, bytes: 2 ** 18 };

/** `head` is the file, or enough of its start, in an encoding of which ASCII is a part. */
export function findLayout(head: Uint8Array, options: DecodeOptions): TextLayout {
  const { sample, declared } = sampleOf(head);
  const lines = sample.filter(({ isComment }) => !isComment);
  const delimiter = options.delimiter ?? declared ?? findDelimiter(lines, options);
  const filled = lines.filter((line) => !isVoid(line, delimiter));
  const table = filled.map(({ text }) => splitCells(text, delimiter));
  const numeric = findNumeric(table);
  if (!numeric.includes(true)) {
    const found = filled.length > 0 ? `: line ${filled[0].number} is ${describe(filled[0].text)}` : "";
    fail("INVALID_FILE", `The file holds no rows of numbers${found}.`);
  }
  const notes: string[] = [];
  let first = options.header === false ? 0 : table.findIndex((cells) => isRow(cells, numeric));
  if (first < 0) fail("INVALID_FILE", "The rows of the file differ too much to tell its columns.");
  let named = options.header === false ? -1 : findHeader(table.slice(0, first), numeric);
  if (named < 0 && (options.header ?? isNumberedHeader(table.slice(first), notes))) named = first++;
  // Below a header, a line that is no row is a mistake, unless it is words throughout, as a row of units is.
  // CloudCompare may put the number of points there.
  const isMistake = (cells: readonly string[]): boolean =>
    cells.some(isNumber) && !/^\d+$/.test(cells.join());
  while (named >= 0 && first > named + 1 && isMistake(table[first - 1])) first--;
  if (named < 0 && first > 0 && delimiter !== " ") checkNotHeader(table[first - 1], table[first]);
  if (first === table.length) fail("INVALID_FILE", "The file holds no numbers below its header.");

  const { start, number: line } = filled[first];
  const comment = sample.findLast((each) => each.isComment && each.start < start);
  const names =
    named >= 0
      ? table[named]
      : options.header === false
        ? undefined
        : namesInComment(comment, delimiter, numeric);
  const titles = filled.slice(0, first).filter((_, index) => index !== named);
  if (titles.length > 0) {
    const others = titles.length > 1 ? ` and ${titles.length - 1} more above the rows` : "";
    notes.push(`Skipped line ${titles[0].number}${others}: ${describe(titles[0].text.trim())}.`);
  }
  const rows = filled.slice(first);
  const decimal =
    options.decimal ?? findDecimal(numbersOnly(rows, table.slice(first), numeric, delimiter), delimiter);
  const columns = names ? alignNames(names, numeric, table.slice(first)) : { names, numeric };
  return { dialect: { delimiter, decimal }, ...columns, isHeaderComment: named < 0, start, line, notes };
}

/** A spreadsheet's last row may add up the others. */
export function withoutTotals(bytes: Uint8Array, notes: string[]): Uint8Array {
  const tail = decodeText(bytes.subarray(-4096), "latin1");
  const totals = /[\r\n]"?((?:grand )?totals?|sum):?"?[,;|\t ][^\r\n]*[\s,;]*$/i.exec(tail);
  if (!totals) return bytes;
  notes.push(`Skipped the last row, which is labelled ${describe(totals[1])}.`);
  return bytes.subarray(0, 1 - totals[0].length);
}

function sampleOf(head: Uint8Array): { sample: Sampled[]; declared: string | undefined } {
  const reader = new RowReader(head, { delimiter: ",", decimal: "." });
  const sample: Sampled[] = [];
  let [declared, count]: [string | undefined, number] = [undefined, 0];
  while (
    reader.at < head.length &&
    count < MOST_SAMPLED.lines &&
    (reader.at < MOST_SAMPLED.bytes || count < 8)
  ) {
    const { at: start, line: number } = reader;
    const whole = reader.nextLine();
    if (number === 1) declared = delimiterDeclaredBy(whole);
    if ((number === 1 && declared) || whole.trim() === "") continue;
    const uncommented = withoutComment(whole);
    const text = uncommented === undefined ? whole : reader.continued(uncommented);
    if (text === undefined) {
      if (count < 2) fail("INVALID_FILE", `Line ${number} opens a quote that is never closed.`);
      break;
    }
    sample.push({ number, text, start, isComment: uncommented === undefined });
    if (uncommented !== undefined) count++;
  }
  return { sample, declared };
}

function isValue(cell: string): boolean {
  return parseCell(cell, ".") !== undefined || parseCell(cell, ",") !== undefined;
}

function isNumber(cell: string): boolean {
  return cell !== "" && isValue(cell);
}

/** Semicolons, tabs and bars seldom occur by chance, so they win if nearly every line has them beside a number. */
function findDelimiter(lines: readonly Line[], { decimal }: DecodeOptions): string {
  const body = lines.slice(Math.floor(lines.length / 2)).slice(-16);
  const split = (delimiter: string): string[][] =>
    body.map(({ text }) => splitCells(text, delimiter)).filter((cells) => cells.length > 1);
  const parts = (delimiter: string): boolean =>
    2 * split(delimiter).filter((cells) => cells.some(isNumber)).length >= body.length;
  const countOf = (delimiter: string, test: (cell: string) => boolean): number =>
    split(delimiter).flat().filter(test).length;
  // "1,5 2,5" is spaces with decimal commas, "1, 5" is commas, and "1,5,New York" is commas too.
  const isSpaced =
    parts(" ") && countOf(" ", (cell) => !isValue(cell)) < countOf(",", (cell) => !isValue(cell));
  const hasQuotedCommas = body.some(({ text }) => /\d,\d+"/.test(text));
  const isOneColumn =
    body.every(({ text }) => /^\s*-?\d+(,\d+)?\s*$/.test(text)) && !lines[0]?.text.includes(",");
  const commasMayPart = !isSpaced && !isOneColumn && (decimal !== "," || hasQuotedCommas);
  const found = [...DELIMITERS.keys()].find((each) => (each !== "," || commasMayPart) && parts(each));
  // Tabs among spaces are only more blanks.
  const isBlanks = (text: string): boolean => splitCells(text, " ").every(isValue);
  const mixesBlanks = ({ text }: Line): boolean => /\d +[-+\d]/.test(text) && isBlanks(text);
  if (found === "\t" && lines.some(mixesBlanks)) return " ";
  // Any delimiter that does not occur reads a single column.
  return found ?? ";";
}

/** For each column of the usual row, whether most of its cells are numbers. */
function findNumeric(table: readonly string[][]): boolean[] {
  const rows = table.filter((cells) => cells.some(isNumber));
  const body = rows.slice(Math.floor(rows.length / 2));
  const lengths = body.map((cells) => cells.length).sort((a, b) => a - b);
  const usual = lengths[Math.floor(lengths.length / 2)];
  const alike = rows.filter((cells) => cells.length === usual);
  return Array.from({ length: Math.max(0, ...alike.map(filledWidth)) }, (_, column) => {
    const filled = alike.map((cells) => cells[column]).filter((cell) => cell !== "");
    return 2 * filled.filter(isValue).length >= filled.length;
  });
}

/** A row with a mistake in it counts as one, so that the mistake is reported. */
function isRow(cells: readonly string[], numeric: readonly boolean[]): boolean {
  const expected = cells.filter((cell, column) => numeric[column] && cell !== "");
  const words = expected.filter((cell) => !isValue(cell) && !resemblesNumber(cell));
  const isTitle = words.length > 0 && (words.includes(cells[0]) || 2 * words.length >= expected.length);
  const isWide = cells.length > numeric.lastIndexOf(true) || (cells.length > 1 && words.length === 0);
  return isWide && expected.some(isValue) && !isTitle;
}

/** Which of the lines above the rows names the columns. It may have a row of units below it. */
function findHeader(above: readonly string[][], numeric: readonly boolean[]): number {
  const width = numeric.length;
  // R leaves the column of row names out of its header.
  const fits = (cells: readonly string[]): boolean =>
    cells.filter((cell) => !isValue(cell)).length >= Math.min(width, Math.max(2, width / 2)) &&
    filledWidth(cells) >= width - 1;
  const last = above.findLastIndex(fits);
  const isUnits = (cells: readonly string[]): boolean =>
    cells.every((cell) => /^([[(].*[\])]|[mckµu]?m|ft|s|deg(rees?)?(_\w+)?|rad|°|[MG]eV|-|)$/.test(cell));
  return last > 0 && isUnits(above[last]) && fits(above[last - 1]) ? last - 1 : last;
}

/** Names over twice as many cells are the usual sign of commas that do two jobs. */
function checkNotHeader(title: readonly string[], row: readonly string[]): void {
  if (title.length > 1 && title.every((cell) => /^\S+$/.test(cell) && !isValue(cell)))
    refuseWidth(title, row);
}

function refuseWidth(names: readonly string[], row: readonly string[]): never {
  return fail(
    "INVALID_FILE",
    `The header names ${names.length} columns, but the first row has ${row.length}.`,
  );
}

/** Whether the first row is the 0, 1, 2 with which pandas heads columns that have no names. */
function isNumberedHeader([cells, ...below]: readonly string[][], notes: string[]): boolean {
  const numbers = cells[0] === "" ? cells.slice(1) : cells;
  if (below.length === 0 || numbers.length < 2 || !countsFrom(0, numbers)) return false;
  const isHeader = cells[0] === "" || below.every((row) => row.every((cell) => !/^-?\d+$/.test(cell)));
  const [taken, other] = isHeader ? ["a header", "false"] : ["data", "true"];
  notes.push(`Read the first row, which counts from 0, as ${taken}. If it is not, set header to ${other}.`);
  return isHeader;
}

/** NumPy's savetxt writes its header as a comment. */
function namesInComment(
  comment: Line | undefined,
  delimiter: string,
  numeric: readonly boolean[],
): string[] | undefined {
  const text = comment?.text.replace(/^[\s#]+/, "") ?? "";
  return [delimiter, ",", " "]
    .map((each) => splitCells(text, each))
    .find(
      (cells) =>
        cells.length === numeric.length && cells.every((cell) => !isValue(cell) && !/^`|\s.*\s/.test(cell)),
    );
}

function alignNames(
  given: readonly string[],
  numeric: readonly boolean[],
  rows: readonly string[][],
): Pick<TextLayout, "names" | "numeric"> {
  // CloudCompare starts its header with two slashes.
  const names = given
    .slice(0, filledWidth(given))
    .map((name, column) => (column ? name : name.replace(/^\/\/\s*/, "")));
  if (names[0] === "" && names.length > rows[0].length) names.shift();
  const edge = rows.map((cells) => cells[0]);
  const hasRowNames = !numeric[0] || countsFrom(1, edge) || countsFrom(0, edge);
  if (names.length === numeric.length - 1 && given.length === names.length && hasRowNames) names.unshift("");
  if (rows.every((cells) => cells.length < names.length)) refuseWidth(names, rows[0]);
  // A column that has a name is there even if its first cells are empty.
  const width = Math.max(names.length, numeric.length);
  return {
    names: Array.from({ length: width }, (_, column) => names[column] ?? ""),
    numeric: Array.from({ length: width }, (_, column) => numeric[column] ?? true),
  };
}

/** The rows without their text, whose commas and points say nothing of the decimal mark. */
function numbersOnly(
  rows: readonly Line[],
  table: readonly string[][],
  numeric: readonly boolean[],
  delimiter: string,
): Line[] {
  const spell = (cell: string, column: number): string =>
    !numeric[column] ? "-" : cell.includes(delimiter) ? `"${cell}"` : cell;
  return rows.map(({ number }, row) => ({ number, text: table[row].map(spell).join(delimiter) }));
}
