// Works out, from the start of a file, how its rows are written and where they begin.

import { fail } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";
import { type Dialect, delimiterDeclaredBy, findDecimal, findDelimiter } from "./dialect.ts";
import { findHeader } from "./header.ts";
import {
  EMPTY_ROWS,
  filledWidth,
  isEmptyRow,
  isVoid,
  type Line,
  LineTally,
  type Row,
  splitCells,
  withoutComment,
} from "./lines.ts";
import { isErrorValue, isNumber, isValue } from "./numbers.ts";
import type { TextOptions } from "./options.ts";
import { RowReader } from "./rows.ts";

export interface LayoutRequest extends TextOptions {
  /** Whether every column but the first must hold numbers. */
  readonly isGrid?: boolean;
  /** Lines among the rows that say nothing of the columns. */
  readonly asides?: RegExp;
}

export interface Layout {
  readonly dialect: Dialect;
  /** Whether the caller or the file has said what the delimiter is. */
  readonly isDelimiterKnown: boolean;
  /** For each column, whether it holds numbers. */
  readonly numeric: readonly boolean[];
  /** The first rows, and the lines of words above them, of which one may be the header. */
  readonly rows: readonly Row[];
  readonly above: readonly Row[];
  readonly header: Row | undefined;
  /** The last comment above the rows. */
  readonly comment: string | undefined;
  /** The byte and line at which to start reading. */
  readonly start: number;
  readonly line: number;
  readonly notes: string[];
}

interface Sampled extends Line {
  readonly start: number;
  readonly isComment: boolean;
}

const MOST_SAMPLED = { lines: 200, bytes: 2 ** 16 };
const LEAST_SAMPLED_LINES = 8;

/** `head` is the file, or enough of its start, as `scannable` gives it. */
export function findLayout(head: Uint8Array, request: LayoutRequest, notes: string[] = []): Layout {
  const { decimal, encoding, header, isGrid = false } = request;
  const reader = new RowReader(head, { delimiter: ",", encoding });
  const { sample, declared } = sampleOf(reader, head.length, request.asides);
  const lines = sample.filter(({ isComment }) => !isComment);
  const delimiter = request.delimiter ?? declared ?? findDelimiter(lines, decimal, isGrid);
  const filled = lines.filter(({ text }) => !isVoid(text, delimiter));
  const table = filled.map((each) => ({ ...each, cells: splitCells(each.text, delimiter) }));
  const numeric = findNumeric(table, isGrid);
  if (!numeric.includes(true)) {
    const found = table.length > 0 ? `: line ${table[0].line} is ${describe(table[0].text)}` : "";
    fail("INVALID_FILE", `The file holds no numbers${found}.`);
  }
  const { named, first } = findHeader({ table, numeric, delimiter, isGrid }, header, notes);
  // Comments and empty rows straight above the first row are left to its reader, unless they may be a mere margin.
  const startsTable = named >= 0 || header === false;
  const mayBeRow = (each: Sampled): boolean =>
    each.isComment || (startsTable && isVoid(each.text, delimiter));
  const before = sample.slice(0, sample.indexOf(filled[first]));
  const top = before.findLastIndex((each) => !mayBeRow(each)) + 1;
  const margin = new LineTally();
  for (const { text, line, isComment } of before.slice(0, first === 0 ? top : 0))
    if (!isComment && isEmptyRow(text, delimiter, numeric.length)) margin.add(line);
  margin.note(notes, EMPTY_ROWS.above);
  const rows = table.slice(first);
  return {
    dialect: {
      hasLabels: !numeric[0],
      delimiter,
      decimal: decimal ?? findDecimal(rows, delimiter, numeric).decimal,
      encoding: reader.dialect.encoding,
    },
    isDelimiterKnown: (request.delimiter ?? declared) !== undefined,
    numeric,
    rows,
    above: table.slice(0, first),
    header: table[named],
    comment:
      header === false ? undefined : before.findLast((each) => each.isComment && /#/.test(each.text))?.text,
    start: sample[top].start,
    line: sample[top].line,
    notes,
  };
}

function sampleOf(reader: RowReader, end: number, asides?: RegExp): { sample: Sampled[]; declared?: string } {
  const sample: Sampled[] = [];
  let [declared, count]: [string | undefined, number] = [undefined, 0];
  while (
    reader.at < (count < LEAST_SAMPLED_LINES ? end : Math.min(end, MOST_SAMPLED.bytes)) &&
    count < MOST_SAMPLED.lines
  ) {
    const { at: start, line } = reader;
    const whole = reader.nextLine();
    if (line === 1) declared = delimiterDeclaredBy(whole);
    if ((line === 1 && declared) || (whole === "" && sample.at(-1)?.text === "")) continue;
    const uncommented = asides?.test(whole) ? undefined : withoutComment(whole);
    const text = uncommented === undefined ? whole : reader.continued(uncommented);
    if (text === undefined) {
      if (count < 2) fail("INVALID_FILE", `Line ${line} opens a quote that is never closed.`);
      break;
    }
    sample.push({ line, text, start, isComment: uncommented === undefined });
    if (uncommented !== undefined && /\w/.test(text)) count++;
  }
  return { sample, declared };
}

/** For each column of the usual row, whether most of its cells are numbers. */
function findNumeric(table: readonly Row[], isGrid: boolean): boolean[] {
  const rows = table.map(({ cells }) => cells).filter((cells) => cells.some(isNumber));
  // Titles come first. But of two rows that differ, it is the second that has the mistake.
  const isPair = rows.length === 2 && rows[0].length > 1 && rows[0].every(isValue);
  const body = isPair ? [rows[0]] : rows.slice(Math.floor(rows.length / 2));
  const lengths = body.map((cells) => cells.length).sort((a, b) => a - b);
  const usual = lengths[Math.floor(lengths.length / 2)];
  const alike = rows.filter((cells) => cells.length === usual);
  return Array.from({ length: Math.max(0, ...alike.map(filledWidth)) }, (_, column) => {
    if (isGrid && column > 0) return true;
    const filled = alike.map((cells) => cells[column]).filter((cell) => cell !== "");
    return 2 * filled.filter((cell) => isValue(cell) || isErrorValue(cell)).length >= filled.length;
  });
}
