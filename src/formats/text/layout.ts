// Works out, from the start of a file, the named columns of a table in which some columns may be text.

import { fail } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";
import { DELIMITERS, type Dialect, findDecimal } from "./dialect.ts";
import {
  delimiterDeclaredBy,
  EMPTY_ROWS,
  filledWidth,
  isEmptyRow,
  isVoid,
  type Line,
  LineTally,
  splitCells,
  withoutComment,
} from "./lines.ts";
import { alignNames, findHeader, namesInComment } from "./names.ts";
import { isNumber, isValue } from "./numbers.ts";
import type { TextOptions } from "./options.ts";
import { RowReader } from "./rows.ts";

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
export function findLayout(head: Uint8Array, options: TextOptions): TextLayout {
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
  const { named, first } = findHeader({ table, numeric, delimiter }, options.header, notes);
  // Comments and empty rows straight above the first row are left to its reader, unless they may be a mere margin.
  const startsTable = named >= 0 || options.header === false;
  const mayBeRow = (each: Sampled): boolean => each.isComment || (startsTable && isVoid(each, delimiter));
  let top = sample.indexOf(filled[first]);
  while (top > 0 && mayBeRow(sample[top - 1])) top--;
  const { start, number: line } = sample[top];
  const margin = new LineTally();
  for (const each of sample.slice(0, first === 0 ? top : 0))
    if (isVoid(each, delimiter) && isEmptyRow(each.text, delimiter, numeric.length)) margin.add(each.number);
  margin.note(notes, EMPTY_ROWS.above);
  const comment = sample.findLast(
    (each) => each.isComment && each.start < filled[first].start && options.header !== false,
  );
  const names = named >= 0 ? table[named] : comment && namesInComment(comment.text, delimiter, numeric);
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
    if ((number === 1 && declared) || (whole.trim() === "" && !whole.includes("\t"))) continue;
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

/** Semicolons, tabs and bars seldom occur by chance, so they win if nearly every line has them beside a number. */
function findDelimiter(lines: readonly Line[], { decimal }: TextOptions): string {
  const filled = lines.filter(({ text }) => /\w/.test(text));
  const body = filled.slice(Math.floor(filled.length / 2)).slice(-16);
  const split = (delimiter: string): string[][] =>
    body.map(({ text }) => splitCells(text, delimiter)).filter((cells) => cells.length > 1);
  const parts = (delimiter: string): boolean =>
    2 * split(delimiter).filter((cells) => cells.some(isNumber)).length >= body.length;
  // "1,5 2,5" is spaces with decimal commas, but "1, 5" and "1,5,Route 66 West" are commas.
  const commasAreDecimal = (cell: string): boolean =>
    !cell.includes(",") || (isValue(cell) && !cell.endsWith(","));
  const isSpaced = parts(" ") && split(" ").flat().every(commasAreDecimal);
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
  return found ?? "|";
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
