// What PLY and PCD share: a header of text, and a body that may be text too.

import { decodeText } from "../../core/bytes.ts";
import { type DType, isFloat, newTypedArray, type TypedArray } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { times } from "../../core/numbers.ts";
import { plural } from "../../core/text.ts";
import type { Input } from "../ranges.ts";
import type { TextOptions } from "../text/options.ts";
import type { RowReader, RowRules } from "../text/rows.ts";
import { LongWholes } from "../text/wholes.ts";
import type { PointRequest } from "./cloud.ts";
import { exactlyAs } from "./records.ts";

export interface HeaderLine {
  readonly number: number;
  readonly words: string[];
}

export interface Header {
  readonly lines: HeaderLine[];
  /** Where the body starts. */
  readonly end: number;
  readonly isComplete: boolean;
  readonly encoding: string | undefined;
}

const [LF, CR] = [10, 13];
const HEADER_BYTES = { usual: 2 ** 14, most: 2 ** 22 };

/** The file as `scannable` gives it, and its lines up to the one whose first word is `lastWord`. */
export async function readHeader(
  file: Input,
  lastWord: string,
  options: TextOptions,
): Promise<{ input: Input; header: Header }> {
  // Loading chardet would make the first read of a binary cloud half as long again.
  const plain = options.encoding ? undefined : await headerOf(file, lastWord, undefined);
  if (plain?.isComplete) return { input: file, header: plain };
  const { input, encoding } = await (await import("../text/encoding.ts")).scannable(file, options.encoding);
  return { input, header: await headerOf(input, lastWord, encoding) };
}

async function headerOf(input: Input, lastWord: string, encoding: string | undefined): Promise<Header> {
  const within = async (most: number): Promise<Header> =>
    findHeader(await input.read(0, Math.min(most, input.size)), lastWord, encoding);
  const header = await within(HEADER_BYTES.usual);
  return header.end < HEADER_BYTES.usual ? header : within(HEADER_BYTES.most);
}

function findHeader(bytes: Uint8Array, lastWord: string, encoding: string | undefined): Header {
  const lines: HeaderLine[] = [];
  const limit = bytes.length;
  // A binary body may begin with either byte, so lines end as the first does.
  const firstBreak = bytes.findIndex((byte) => byte === LF || byte === CR);
  const ending =
    bytes[firstBreak] === CR && !bytes.subarray(firstBreak, firstBreak + 3).includes(LF) ? CR : LF;
  for (let at = 0, number = 1; at < limit; number++) {
    const found = bytes.indexOf(ending, at);
    const end = found < 0 ? limit : found;
    const words = decodeText(bytes.subarray(at, end), encoding ?? "utf-8")
      .trim()
      .split(/\s+/);
    at = Math.min(end + 1, bytes.length);
    if (words[0] !== "") lines.push({ number, words });
    if (words[0].toLowerCase() === lastWord) return { lines, end: at, isComplete: true, encoding };
  }
  return { lines, end: limit, isComplete: false, encoding };
}

/** So many lines of one kind. */
export interface Section {
  readonly count: number;
  readonly noun: string;
  /** Only the points have this, with the number of values of each. `read` gives how many it read. */
  readonly points?: {
    readonly width: number;
    read(reader: RowReader, into: TextColumns): number | Promise<number>;
  };
}

/** Gives the points of each part of a body of text, once the rest of that part has been checked. */
export async function* readBody(
  input: Input,
  { lines, end, encoding }: Header,
  sections: readonly Section[],
  { partBytes }: PointRequest,
  notes: string[],
): AsyncGenerator<TextColumns> {
  const [{ RowReader }, { blocksOf }] = await Promise.all([
    import("../text/rows.ts"),
    import("../text/blocks.ts"),
  ]);
  const open = (bytes: Uint8Array): RowReader => {
    // C programs write the decimal mark of their locale.
    const decimal = /\d,\d/.test(decodeText(bytes.subarray(0, 4096), "latin1")) ? "," : ".";
    return new RowReader(bytes, { delimiter: " ", decimal, encoding }, 0, lines[lines.length - 1].number + 1);
  };
  const found = sections.map(() => 0);
  let reader: RowReader | undefined;
  let leftover = 0;
  for await (const { bytes, isLast } of blocksOf(input, end, partBytes)) {
    reader = reader?.followedBy(bytes) ?? open(bytes);
    let columns!: TextColumns;
    for (const [n, { count, noun, points }] of sections.entries()) {
      if (points) {
        columns = columnsFor(reader, count - found[n], points.width);
        const rows = await points.read(reader, columns);
        for (const [column, values] of columns.floats.entries())
          columns.floats[column] = values.subarray(0, rows);
        found[n] += rows;
      } else found[n] += reader.skip(count - found[n]);
      if (isLast) checkRows(count, found[n], noun);
    }
    leftover += reader.skip(Number.POSITIVE_INFINITY);
    if (isLast) noteLeftover(leftover, "line", notes);
    yield columns;
  }
}

/** The values of a body of text. */
export interface TextColumns {
  readonly floats: Float64Array[];
  /** To be given to the reader. */
  readonly rules: RowRules;
  /** Floats keep every digit of their text. Integers take their declared type if they all fit it. */
  asDeclared(column: number, dtype: DType): TypedArray;
}

/** Room for `count` rows, or for as many as the text could hold. */
function columnsFor(reader: RowReader, count: number, width: number): TextColumns {
  const rows = Math.min(count, reader.mostRows(width));
  const [floats, longs] = [times(width, () => new Float64Array(rows)), new LongWholes()];
  return {
    floats,
    rules: { onLongWhole: longs.add },
    asDeclared(column, dtype) {
      const values = floats[column];
      if (dtype !== "int64" && dtype !== "uint64")
        return (!isFloat(dtype) && exactlyAs(values, dtype)) || values;
      const fits = !values.includes(Number.NaN) && longs.typesFor(column, values, [dtype]).length > 0;
      return fits ? longs.fill(column, values, newTypedArray(dtype, values.length) as BigInt64Array) : values;
    },
  };
}

export function checkRows(expected: number, found: number, noun: string): void {
  if (found >= expected) return;
  fail(
    "INVALID_FILE",
    `The file is cut short, or its header is wrong: it promises ${plural(expected, noun)}, but holds ${found}.`,
  );
}

export function noteLeftover(amount: number, unit: string, notes: string[]): void {
  if (amount > 0) notes.push(`Ignored ${plural(amount, unit)} after all that the header describes.`);
}
