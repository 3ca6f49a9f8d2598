// Tells titles and column names from the rows of numbers below them.
import { fail } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";
import { sampleLines } from "./dialect.ts";
import { filledWidth, type Line, splitCells } from "./lines.ts";
import { countsFrom, isText, parseNumber, resemblesNumber } from "./numbers.ts";

export interface Heading {
  /** The lines below it. */
  readonly rows: Line[];
  readonly names: string[] | undefined;
}

export function findHeading(
  lines: Line[],
  delimiter: string,
  header: boolean | undefined,
  notes: string[],
): Heading {
  if (header === false) return { rows: lines, names: undefined };
  const cellsAt = (index: number): string[] => splitCells(lines[index].text, delimiter);
  const sample = sampleLines(lines).map(({ text }) => splitCells(text, delimiter));
  const numeric = sample.filter(
    (cells) => !cells.slice(1).some(isText) && cells.some((cell) => !isText(cell)),
  );
  const width = Math.max(1, ...(numeric.length > 0 ? numeric : sample).map(filledWidth));

  let count = 0;
  while (count < lines.length - 1 && isProse(cellsAt(count), width, delimiter)) count++;
  const isOnlyWords =
    count === lines.length - 1 && cellsAt(count).every((cell) => isText(cell) && !/\d/.test(cell));
  if (isOnlyWords)
    fail(
      "INVALID_FILE",
      `The file holds no numbers: line ${lines[count].number} is ${describe(lines[count].text)}.`,
    );
  // R leaves the column of row names out of its header.
  const namesColumns = (cells: string[]): boolean =>
    filledWidth(cells) >= Math.max(width - 1, Math.min(width, 2));
  let named = lines.slice(0, count).findLastIndex((_, index) => namesColumns(cellsAt(index)));
  // Names may have a row of units below them.
  while (named > 0 && width > 1 && filledWidth(cellsAt(named - 1)) === width) named--;
  if (named < 0 && (header || isNumberedHeader(lines.slice(count), delimiter, notes))) named = count++;
  if (count === lines.length) fail("INVALID_FILE", "The file holds no numbers below its header.");

  if (count > 0) {
    const quoted = describe(lines[Math.max(named, 0)].text.trim());
    const range =
      count === 1 ? `line ${lines[0].number}` : `lines ${lines[0].number} to ${lines[count - 1].number}`;
    const kind = named < 0 ? "a title" : count === 1 ? "the header" : "titles and the header";
    notes.push(`Skipped ${range} as ${kind}: ${quoted}.`);
  }
  return { rows: lines.slice(count), names: named < 0 ? undefined : cellsAt(named) };
}

/** Whether a line is words. One that might be a row with a mistake in it is not, so that the mistake is reported. */
function isProse(cells: readonly string[], width: number, delimiter: string): boolean {
  const filled = cells.filter((cell) => !Number.isNaN(parseNumber(cell, ".")));
  const texts = filled.filter(isText);
  const words = texts.filter((cell) => !resemblesNumber(cell));
  if (texts.length === 0) return false;
  if (texts.length === filled.length)
    return words.length > 0 || (filled.length === 1 && cells.length < width);
  if (delimiter === " " && words.length >= 2 && 2 * words.length >= filled.length) return true;
  const isNarrow = cells.length < width || (filled.length === 2 && cells[0].endsWith(":"));
  return isNarrow && words.includes(cells[0]);
}

/** Whether the first of the lines is a header made of numbers, as pandas writes. Stops where that is in doubt. */
function isNumberedHeader(lines: readonly Line[], delimiter: string, notes: string[]): boolean {
  if (lines.length < 2) return false;
  const { number, text } = lines[0];
  const cells = splitCells(text, delimiter);
  const [corner, ...rest] = cells.slice(0, filledWidth(cells));
  if (rest.length === 0 || rest.some(isText)) return false;
  if (corner !== "" && !isText(corner)) {
    if (countsFrom(0, [corner, ...rest]))
      notes.push(
        `Read line ${number} as data, though it counts from 0. If it numbers the columns, set header to true.`,
      );
    return false;
  }
  if (resemblesNumber(corner)) return false;
  const edge = lines.slice(1).map((line) => splitCells(line.text, delimiter)[0]);
  const isIndexed = countsFrom(0, edge) || edge.every(isText);
  if (countsFrom(0, rest) && (isIndexed || rest.length > 2)) return true;
  if (corner === "" && !edge.every(isText) && !(isMonotonic(rest) && isMonotonic(edge))) return false;
  const [problem, otherwise] =
    corner === "" || edge.every(isText)
      ? [`numbers follow ${corner ? describe(corner) : "an empty cell"}, as in a header`, "set it to false"]
      : [`${describe(corner)} is not a number`, "correct the cell"];
  return fail(
    "INVALID_FILE",
    `Line ${number}, column 1: ${problem}. If the line names the columns, set header to true; if not, ${otherwise}.`,
  );
}

/** Whether cells could be the coordinates along an axis. */
function isMonotonic(cells: readonly string[]): boolean {
  const values = cells.map((cell) => parseNumber(cell, ".") ?? parseNumber(cell, ",") ?? Number.NaN);
  const steps = values.slice(1).map((value, index) => value - values[index]);
  return steps.length > 0 && (steps.every((step) => step > 0) || steps.every((step) => step < 0));
}
