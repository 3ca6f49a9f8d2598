// Works out, from the start of a file, how its rows are written and where they begin.

import { fail } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";
import type { Input } from "../ranges.ts";
import { blocksOf } from "./blocks.ts";
import { LineCursor } from "./cursor.ts";
import { type Dialect, delimiterDeclaredBy, findDecimal, findDelimiter } from "./dialect.ts";
import { scannable } from "./encoding.ts";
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
  withoutTotals,
} from "./lines.ts";
import { isErrorValue, isNumber, isValue, resemblesNumber } from "./numbers.ts";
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

/** Lines that start with a word may be a long preamble, so more of them are sampled. */
const SAMPLED = { leastLines: 8, mostRows: 200, mostLines: 1000, mostBytes: 2 ** 16 };

export interface TextPart {
  readonly layout: Layout;
  /** To be read to its end before the next part is asked for. */
  readonly reader: RowReader;
  readonly isLast: boolean;
}

/** The rows of a file, in one part unless it has more than `mostBytes`. */
export async function* openText(
  file: Input,
  request: LayoutRequest,
  mostBytes?: number,
): AsyncGenerator<TextPart> {
  const { input, encoding } = await scannable(file, request.encoding);
  const notes: string[] = [];
  let layout: Layout | undefined;
  let reader: RowReader | undefined;
  for await (const { bytes: lines, isLast } of blocksOf(input, 0, mostBytes)) {
    const bytes = isLast ? withoutTotals(lines, notes) : lines;
    layout ??= findLayout(bytes, { ...request, encoding }, notes);
    reader = reader?.followedBy(bytes) ?? new RowReader(bytes, layout.dialect, layout.start, layout.line);
    yield { layout, reader, isLast };
  }
}

/** `head` is the file, or enough of its start, as `scannable` gives it. */
export function findLayout(head: Uint8Array, request: LayoutRequest, notes: string[] = []): Layout {
  const { decimal, encoding, header, isGrid = false } = request;
  const cursor = new LineCursor(head, encoding);
  const sample = sampleOf(cursor, request.asides);
  const declared = delimiterDeclaredBy(sample[0]?.text ?? "");
  if (declared) sample.shift();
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
  const [above, rows] = [table.slice(0, first), table.slice(first)];
  // A grid has no use for names.
  noteHeading(
    above.filter((_, index) => isGrid || index !== named),
    isGrid ? table[named] : undefined,
    notes,
  );
  return {
    dialect: {
      hasLabels: !numeric[0],
      delimiter,
      decimal: decimal ?? findDecimal(rows, delimiter, numeric).decimal,
      encoding: cursor.encoding,
    },
    isDelimiterKnown: (request.delimiter ?? declared) !== undefined,
    numeric,
    rows,
    above,
    header: table[named],
    comment:
      header === false ? undefined : before.findLast((each) => each.isComment && /#/.test(each.text))?.text,
    start: sample[top].start,
    line: sample[top].line,
    notes,
  };
}

function sampleOf(cursor: LineCursor, asides: RegExp | undefined): Sampled[] {
  const sample: Sampled[] = [];
  for (let [lines, rows] = [0, 0]; lines < SAMPLED.mostLines && rows < SAMPLED.mostRows; ) {
    const { at: start, line } = cursor;
    if (start >= cursor.bytes.length || (start >= SAMPLED.mostBytes && lines >= SAMPLED.leastLines)) break;
    const whole = cursor.nextLine();
    if (whole === "" && sample.at(-1)?.text === "") continue;
    const uncommented = asides?.test(whole) ? undefined : withoutComment(whole);
    const text = uncommented === undefined ? whole : cursor.continued(uncommented);
    sample.push({ line, text, start, isComment: uncommented === undefined });
    if (/\w/.test(uncommented ?? "")) lines++;
    if (resemblesNumber(text.replace('"', ""))) rows++;
  }
  return sample;
}

function noteHeading(lines: readonly Row[], header: Row | undefined, notes: string[]): void {
  if (lines.length === 0) return;
  const range =
    lines.length > 1 ? `lines ${lines[0].line} to ${lines.at(-1)?.line}` : `line ${lines[0].line}`;
  const kind = !header ? "a title" : lines.length > 1 ? "titles and the header" : "the header";
  notes.push(`Skipped ${range} as ${kind}: ${describe((header ?? lines[0]).text.trim())}.`);
}

/** For each column of the usual row, whether most of its cells are numbers. */
function findNumeric(table: readonly Row[], isGrid: boolean): boolean[] {
  const rows = table.map(({ cells }) => cells).filter((cells) => cells.some(isNumber));
  // Titles come first. But of two rows that differ, it is the second that has the mistake.
  const isPair = rows.length === 2 && rows[0].length > 1 && rows[0].every(isValue);
  const body = isPair ? [rows[0]] : rows.slice(Math.floor(rows.length / 2)).slice(-32);
  const lengths = body.map((cells) => cells.length).sort((a, b) => a - b);
  const usual = lengths[Math.floor(lengths.length / 2)];
  const alike = rows.filter((cells) => cells.length === usual);
  return Array.from({ length: Math.max(0, ...alike.map(filledWidth)) }, (_, column) => {
    if (isGrid && column > 0) return true;
    const filled = alike.map((cells) => cells[column]).filter((cell) => cell !== "");
    return 2 * filled.filter((cell) => isValue(cell) || isErrorValue(cell)).length >= filled.length;
  });
}
