// Tells titles and the header from the rows below them.
import { fail } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";
import { filledWidth, type Row } from "./lines.ts";
import { countsFrom, isErrorValue, isNumber, isValue, isWord, parseNumber } from "./numbers.ts";

type Cells = readonly string[];

/** A file's first lines, and for each column whether it holds numbers. */
export interface Sample {
  readonly table: readonly Row[];
  readonly numeric: readonly boolean[];
  readonly delimiter: string;
  readonly isGrid: boolean;
}

const UNIT = /^([[(].*[\])]|[mckµu]?m|ft|s|deg(rees?)?(_\w+)?|rad|°|[MG]eV|-|)$/;

/** Which line is the header, or -1, and which is the first row. */
export function findHeader(
  sample: Sample,
  header: boolean | undefined,
  notes: string[],
): { named: number; first: number } {
  if (header === false) return { named: -1, first: 0 };
  const table = sample.table.map(({ cells }) => cells);
  let first = table.findIndex((cells) => isRow(cells, sample));
  if (first < 0) fail("INVALID_FILE", "The rows of the file differ too much to tell its columns.");
  let named = table.slice(0, first).findLastIndex((cells) => namesColumns(cells, sample));
  // Names may have a row of units below them.
  if (named > 0 && table[named].every((cell) => UNIT.test(cell)) && namesColumns(table[named - 1], sample))
    named--;
  if (named < 0 && (header ?? isNumberedHeader(sample.table.slice(first), sample, notes))) named = first++;
  while (named >= 0 && first > named + 1 && !isRemark(table[first - 1], sample)) first--;
  if (first === table.length) fail("INVALID_FILE", "The file holds no numbers below its header.");
  return { named, first };
}

/** The words that stand where numbers should. */
function wordsOf(cells: Cells, { numeric }: Sample): string[] {
  return cells.filter((cell, column) => numeric[column] && isWord(cell));
}

/** A row with a mistake in it counts as a row, so that the mistake is reported. */
function isRow(cells: Cells, sample: Sample): boolean {
  const { numeric, delimiter, isGrid } = sample;
  // The start of a very long line tells enough.
  const hasWords = cells.slice(0, 1000).some(isWord);
  const hasNumber = cells.some((cell, column) => numeric[column] && (isNumber(cell) || isErrorValue(cell)));
  const isWide = cells.length > numeric.lastIndexOf(true);
  if (!hasWords) {
    const isSeveral = isGrid || cells.length > 1;
    return hasNumber ? isWide || isSeveral : isSeveral && filledWidth(cells) === numeric.length;
  }
  const words = wordsOf(cells, sample);
  const isSentence = delimiter === " " && !(isGrid && cells.length === numeric.length);
  const isTitle =
    words.length > 1 || (isWord(cells[0]) && cells[0].endsWith(":")) || (words[0] === cells[0] && isSentence);
  return isWide && hasNumber && !isTitle;
}

/** R leaves the column of row names out of its header. */
function namesColumns(cells: Cells, sample: Sample): boolean {
  const [width, filled] = [sample.numeric.length, filledWidth(cells)];
  const fits = filled >= width - 1 && (filled <= width || sample.delimiter !== " ");
  const hasNames =
    wordsOf(cells, sample).length > 0 || (filled === width && cells.some(isWord) && !cells.some(isValue));
  // pandas leaves its index without a name.
  const least = width === 2 && cells[0] === "" ? 1 : Math.min(width, 2);
  return fits && hasNames && cells.filter((cell) => !isValue(cell)).length >= least;
}

/** What may stand between the header and the rows: units, a subtitle, or CloudCompare's count of the points. */
function isRemark(cells: Cells, sample: Sample): boolean {
  if (/^\d+$/.test(cells.join())) return true;
  return !cells.some(isNumber) && (cells.length < sample.numeric.length || wordsOf(cells, sample).length > 0);
}

/** Whether the first row is the 0, 1, 2 with which pandas heads columns that have no names, or a grid's axis. */
function isNumberedHeader(
  [{ line, cells }, ...below]: readonly Row[],
  { isGrid }: Sample,
  notes: string[],
): boolean {
  const [corner, ...rest] = cells.slice(0, filledWidth(cells));
  if (below.length === 0 || rest.length === 0 || (corner !== "0" && isNumber(corner))) return false;
  if (!rest.every(isValue)) return false;
  if (countsFrom(0, [corner, ...rest])) {
    // A grid's own values may count so, and must come back as they were saved.
    const isHeader = !isGrid && below.every((row) => row.cells.every((cell) => !/^-?\d+$/.test(cell)));
    const [taken, other] = isHeader ? ["a header", "false"] : ["data", "true"];
    notes.push(`Read line ${line}, which counts from 0, as ${taken}. If it is not, set header to ${other}.`);
    return isHeader;
  }
  if (corner !== "" && !(isGrid && isWord(corner))) return false;
  const edge = below.map((row) => row.cells[0]);
  const isLabelled = !edge.some(isValue);
  if (countsFrom(0, rest) && (countsFrom(0, edge) || isLabelled || rest.length > (isGrid ? 2 : 1))) {
    if (!isGrid)
      notes.push(`Read line ${line}, which counts from 0, as a header. If it is not, set header to false.`);
    return true;
  }
  if (!isGrid || (corner === "" && !isLabelled && !(isMonotonic(rest) && isMonotonic(edge)))) return false;
  const [problem, otherwise] =
    corner === "" || isLabelled
      ? [`numbers follow ${corner ? describe(corner) : "an empty cell"}, as in a header`, "set it to false"]
      : [`${describe(corner)} is not a number`, "correct the cell"];
  return fail(
    "INVALID_FILE",
    `Line ${line}, column 1: ${problem}. If the line names the columns, set header to true; if not, ${otherwise}.`,
  );
}

/** Whether cells could be the coordinates along an axis. */
function isMonotonic(cells: Cells): boolean {
  const values = cells.map((cell) => parseNumber(cell, ".") ?? parseNumber(cell, ",") ?? Number.NaN);
  const steps = values.slice(1).map((value, index) => value - values[index]);
  return steps.length > 0 && (steps.every((step) => step > 0) || steps.every((step) => step < 0));
}
