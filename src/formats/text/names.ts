// Finds the line that names the columns of a table, some of which may be text.
import { fail } from "../../core/errors.ts";
import { filledWidth, splitCells } from "./lines.ts";
import { countsFrom, isNumber, isValue, resemblesNumber } from "./numbers.ts";

type Cells = readonly string[];

/** The cells of a file's first lines, and for each column whether it holds numbers. */
export interface Sample {
  readonly table: readonly Cells[];
  readonly numeric: readonly boolean[];
  readonly delimiter: string;
}

const UNIT = /^([[(].*[\])]|[mckµu]?m|ft|s|deg(rees?)?(_\w+)?|rad|°|[MG]eV|-|)$/;

/** Which line is the header, or -1, and which is the first row. */
export function findHeader(
  sample: Sample,
  header: boolean | undefined,
  notes: string[],
): { named: number; first: number } {
  if (header === false) return { named: -1, first: 0 };
  const { table, delimiter } = sample;
  let first = table.findIndex((cells) => isRow(cells, sample));
  if (first < 0) fail("INVALID_FILE", "The rows of the file differ too much to tell its columns.");
  let named = table.slice(0, first).findLastIndex((cells) => namesColumns(cells, sample));
  // Names may have a row of units below them.
  if (named > 0 && table[named].every((cell) => UNIT.test(cell)) && namesColumns(table[named - 1], sample))
    named--;
  if (named < 0 && (header ?? isNumberedHeader(table.slice(first), notes))) named = first++;
  while (named >= 0 && first > named + 1 && !isRemark(table[first - 1], sample)) first--;
  if (first === table.length) fail("INVALID_FILE", "The file holds no numbers below its header.");
  // Names over twice as many cells are the usual sign of commas that do two jobs.
  const title = named < 0 && delimiter !== " " ? (table[first - 1] ?? []) : [];
  if (title.length > 1 && title.every((cell) => /^\S+$/.test(cell) && !isValue(cell)))
    refuseWidth(title, table[first]);
  return { named, first };
}

/** The words that stand where numbers should. */
function wordsOf(cells: Cells, { numeric }: Sample): string[] {
  return cells.filter((cell, column) => numeric[column] && !isValue(cell) && !resemblesNumber(cell));
}

/** A row with one mistake in it counts as a row, so that the mistake is reported. */
function isRow(cells: Cells, sample: Sample): boolean {
  const { numeric, delimiter } = sample;
  const words = wordsOf(cells, sample);
  const isTitle =
    words.length > 1 || (words[0] === cells[0] && (delimiter === " " || cells[0].endsWith(":")));
  const isWide = cells.length > numeric.lastIndexOf(true) || (cells.length > 1 && words.length === 0);
  return isWide && !isTitle && cells.some((cell, column) => numeric[column] && isNumber(cell));
}

/** R leaves the column of row names out of its header. */
function namesColumns(cells: Cells, sample: Sample): boolean {
  const [width, filled] = [sample.numeric.length, filledWidth(cells)];
  const fits = filled >= width - 1 && (filled <= width || sample.delimiter !== " ");
  return (
    fits &&
    wordsOf(cells, sample).length > 0 &&
    cells.filter((cell) => !isValue(cell)).length >= Math.min(width, 2)
  );
}

/** What may stand between the header and the rows: units, a subtitle, or CloudCompare's count of the points. */
function isRemark(cells: Cells, sample: Sample): boolean {
  if (/^\d+$/.test(cells.join())) return true;
  return !cells.some(isNumber) && (cells.length < sample.numeric.length || wordsOf(cells, sample).length > 0);
}

function refuseWidth(names: Cells, row: Cells): never {
  return fail(
    "INVALID_FILE",
    `The header names ${names.length} columns, but the first row has ${row.length}.`,
  );
}

/** Whether the first row is the 0, 1, 2 with which pandas heads columns that have no names. */
function isNumberedHeader([cells, ...below]: readonly Cells[], notes: string[]): boolean {
  const numbers = cells[0] === "" ? cells.slice(1) : cells;
  if (below.length === 0 || numbers.length < 2 || !countsFrom(0, numbers)) return false;
  const isHeader = cells[0] === "" || below.every((row) => row.every((cell) => !/^-?\d+$/.test(cell)));
  const [taken, other] = isHeader ? ["a header", "false"] : ["data", "true"];
  notes.push(`Read the first row, which counts from 0, as ${taken}. If it is not, set header to ${other}.`);
  return isHeader;
}

/** NumPy's savetxt writes its header as a comment. */
export function namesInComment(
  comment: string,
  delimiter: string,
  numeric: readonly boolean[],
): string[] | undefined {
  const text = comment.replace(/^[\s#]+/, "");
  return [delimiter, ",", " "]
    .map((each) => splitCells(text, each))
    .find(
      (cells) =>
        cells.length === numeric.length && cells.every((cell) => !isValue(cell) && !/^`|\s.*\s/.test(cell)),
    );
}

export function alignNames(
  given: Cells,
  numeric: readonly boolean[],
  rows: readonly Cells[],
): { names: string[]; numeric: boolean[] } {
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
