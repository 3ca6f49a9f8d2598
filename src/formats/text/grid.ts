// Turns the rows of a table into an array.
import { fail } from "../../core/errors.ts";
import { describe, plural } from "../../core/text.ts";
import type { Dialect } from "./dialect.ts";
import { filledWidth, type Line, splitCells } from "./lines.ts";
import { countsFrom, isText, parseNumber, refuseCell, resemblesNumber } from "./numbers.ts";

const INDEX_NAME = /^(?:index|idx|id|row|#|no\.?|nr\.?|unnamed: 0)$/i;

export interface Grid {
  readonly data: Float64Array;
  /** The values in a row, and its cells, which may start with a label. */
  readonly columns: number;
  readonly width: number;
}

export function readGrid(
  rows: readonly Line[],
  names: readonly string[] | undefined,
  { delimiter, decimal }: Dialect,
  notes: string[],
): Grid {
  const { width, edge, isPadded } = measure(rows, names, delimiter);
  if (isPadded) notes.push(`Ignored the delimiter that ends every row: nothing follows column ${width}.`);
  // R quotes its row names, and leaves their column out of the header.
  const hasRowNames = rows[0].text.startsWith('"') && names?.length === width - 1 && countsFrom(1, edge);
  const skipped = width > 1 && (hasRowNames || labelsRows(edge, names, width)) ? 1 : 0;
  if (skipped)
    notes.push(`Skipped column 1, which labels the rows: ${describe(edge[0])} to ${describe(edge.at(-1))}.`);
  const columns = width - skipped;
  const data = new Float64Array(rows.length * columns);
  let [filled, empty, rounded] = [0, 0, 0];
  for (const { number, text } of rows) {
    const cells = splitCells(text, delimiter);
    for (let column = skipped; column < width; column++) {
      const cell = cells[column];
      const value = parseNumber(cell, decimal) ?? refuseCell(number, column, cell, decimal);
      if (cell === "") empty++;
      else if (Math.abs(value) >= 2 ** 53 && isRoundedInteger(cell, value)) rounded++;
      data[filled++] = value;
    }
  }
  if (empty > 0) notes.push(`Read ${plural(empty, "empty cell")} as NaN.`);
  if (rounded > 0) notes.push(`Rounded ${plural(rounded, "whole number")} too long for float64.`);
  return { data, columns, width };
}

/** The values, with a row of NaN at each of the line numbers `gaps`, which come before the last row's. */
export function withGaps(
  { data, columns }: Grid,
  rows: readonly Line[],
  gaps: readonly number[],
): Float64Array {
  if (gaps.length === 0) return data;
  const spread = new Float64Array(data.length + gaps.length * columns).fill(Number.NaN);
  for (let row = 0, passed = 0; row < rows.length; row++) {
    while (gaps[passed] < rows[row].number) passed++;
    spread.set(data.subarray(row * columns, (row + 1) * columns), (row + passed) * columns);
  }
  return spread;
}

/** The number of columns, which leaves out trailing delimiters, and the cells of the first. Refuses ragged rows. */
function measure(
  rows: readonly Line[],
  names: readonly string[] | undefined,
  delimiter: string,
): { width: number; edge: string[]; isPadded: boolean } {
  const edge: string[] = [];
  let widest = { number: 0, count: 1 };
  let narrowest = { number: 0, count: Number.POSITIVE_INFINITY };
  for (const { number, text } of rows) {
    const cells = splitCells(text, delimiter);
    const count = filledWidth(cells);
    if (count > widest.count) widest = { number, count };
    if (cells.length < narrowest.count) narrowest = { number, count: cells.length };
    if (narrowest.count < widest.count) {
      const [odd, other] = widest.number === number ? [widest, narrowest] : [narrowest, widest];
      const mayBeDecimals = delimiter === "," && narrowest.count === 1 && widest.count === 2;
      fail(
        "INVALID_FILE",
        `Line ${odd.number} has ${plural(odd.count, "cell")}, but line ${other.number} has ${other.count}. ` +
          (mayBeDecimals
            ? 'If the commas mark decimals, set decimal to ","; if not, give every row the same number.'
            : "Give every row the same number, with nan for a missing value."),
      );
    }
    edge.push(cells[0]);
  }
  // A column that has a name is there even if it is empty.
  const width = Math.max(widest.count, Math.min(narrowest.count, filledWidth(names ?? [])));
  return { width, edge, isPadded: narrowest.count > width };
}

function labelsRows(edge: readonly string[], names: readonly string[] | undefined, width: number): boolean {
  const isLabel = (cell: string): boolean =>
    isText(cell) && (!resemblesNumber(cell) || /\d(?:[-/.]\d+[-/.]|:)\d/.test(cell));
  if (edge.every(isLabel)) return edge.length > 1 || names !== undefined;
  if (!names) return false;
  const [corner, ...rest] = names.slice(0, filledWidth(names));
  // A title may be indented too, or be a name and a number, but it does not name every column.
  if (rest.length !== width - 1 || rest.includes("") || corner.endsWith(":")) return false;
  if (corner === "") return true;
  if (isText(corner) && !rest.some(isText)) return true;
  const isCounter = countsFrom(0, edge) || countsFrom(1, edge);
  return isCounter && INDEX_NAME.test(corner);
}

function isRoundedInteger(cell: string, value: number): boolean {
  return Number.isFinite(value) && /^-?\d+$/.test(cell) && BigInt(cell) !== BigInt(value);
}
