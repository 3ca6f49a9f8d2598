// Delimited text as one array, all of whose cells are numbers.

import { convertData, dtypeOf, integerRange, type TypedArray } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { describe, plural } from "../../core/text.ts";
import { type Contents, type DecodeRequest, SOLE_NAME } from "../dataset.ts";
import { inMemory } from "../ranges.ts";
import { describeDialect } from "./dialect.ts";
import { checkTextSize } from "./encoding.ts";
import { type Layout, openText, type TextPart } from "./layout.ts";
import { filledWidth, type Row } from "./lines.ts";
import { countsFrom, isText, isWord } from "./numbers.ts";
import { readAll } from "./read-all.ts";
import type { RowReader } from "./rows.ts";
import { LongWholes, noteRounded, type OnLongWhole } from "./wholes.ts";

export { encode } from "./write.ts";

const INDEX_NAME = /^(?:index|idx|id|row|#|no\.?|nr\.?|unnamed: 0)$/i;

export async function decode(file: Uint8Array, request: DecodeRequest): Promise<Contents> {
  checkTextSize(file.length);
  const { layout, reader } = (await openText(inMemory(file), { ...request, isGrid: true }).next())
    .value as TextPart;
  const { notes } = layout;
  if (layout.dialect.delimiter === "," && !layout.isDelimiterKnown && !request.decimal)
    checkCommasSeparate(layout, reader, request);
  const width = widthOf(layout, reader);
  const skipped = width > 1 && labelsRows(layout, width) ? 1 : 0;
  if (skipped)
    notes.push(`Skipped column 1, which labels the rows, from ${describe(layout.rows[0].cells[0])}.`);

  const [columns, room] = [width - skipped, reader.mostRows(width)];
  const values = new Float64Array(room * columns);
  const numeric = Array.from({ length: width }, (_, column) => column >= skipped);
  const targets = numeric.map((isNumeric, column) =>
    isNumeric ? values.subarray(column - skipped) : undefined,
  );
  const longs = new LongWholes();
  const steps = numeric.map(() => columns);
  // The rows lie end to end, as if in one column.
  const onLongWhole: OnLongWhole = (column, row, value) => {
    if (column >= skipped) longs.add(0, row * columns + column - skipped, value);
  };
  const height = await readAll(reader, targets, room, { steps, numeric, onLongWhole });
  const { data, rounded } = exactly(values.slice(0, height * columns), longs, request.dtype);
  if (reader.emptyCells > 0) notes.push(`Read ${plural(reader.emptyCells, "empty cell")} as NaN.`);
  noteRounded([rounded], notes);
  reader.noteSkipped(notes);
  const shape = height === 1 || columns === 1 ? [data.length] : [height, columns];
  const stored = describeDialect(reader.dialect, columns === 1);
  return { arrays: new Map([[SOLE_NAME, { data, shape, dtype: dtypeOf(data), stored }]]), notes };
}

/** 64-bit integers if they were asked for, or if they hold every value and float64 does not. Only the caller may have digits lost. */
function exactly(
  floats: Float64Array,
  longs: LongWholes,
  wanted: DecodeRequest["dtype"],
): { data: TypedArray; rounded: number } {
  const rounded = longs.countRounded(0);
  const type =
    wanted ?? (rounded > 0 && !floats.includes(Number.NaN) ? longs.typesFor(0, floats)[0] : undefined);
  const spoilt = type ? undefined : longs.firstSpoilt(0);
  if (spoilt !== undefined)
    fail(
      "UNSUPPORTED_DTYPE",
      `float64 would round the whole number ${spoilt}, and no 64-bit integer holds every value of this array. ` +
        'Read the file as a table, or give the dtype: "float64" to round, or "int64" to cut the other numbers to whole ones.',
    );
  if (!type || type === "float64") return { data: floats, rounded };
  return {
    data: longs.restore(0, convertData(floats, type) as BigInt64Array, integerRange(type)),
    rounded: 0,
  };
}

/** "1,5" may be two whole numbers or one with a decimal comma. Stops where there is reason to think the second. */
function checkCommasSeparate(
  { rows, above, notes }: Layout,
  reader: RowReader,
  { format }: DecodeRequest,
): void {
  const [pairCount, nameCount] = [rows[0].cells.length / 2, above.at(-1)?.cells.length];
  if (pairCount !== (nameCount ?? 1) && (pairCount !== 1 || nameCount === 2)) return;
  let suspect: Row | undefined;
  for (const row of reader.ahead()) {
    if (row.cells.length < 2 || !/^\s*[-−]?\d+,\d+(?:,[-−]?\d+,\d+)*\s*$/.test(row.text)) return;
    if (/,0\d/.test(row.text)) suspect ??= row;
  }
  if (format !== "csv" || nameCount) suspect ??= rows[0];
  if (suspect) {
    fail(
      "INVALID_FILE",
      `Line ${suspect.line}: the commas of ${describe(suspect.text)} may separate columns or mark decimals. ` +
        'Set delimiter to "," for the first, or decimal to "," for the second.',
    );
  }
  notes.push(
    `Read rows like ${describe(rows[0].text)} as two columns. For decimal commas, set decimal to ",".`,
  );
}

/** Last columns that are empty at first are there if they have names, or values further down. */
function widthOf({ rows, header, numeric, notes }: Layout, reader: RowReader): number {
  const most = Math.min(...rows.map(({ cells }) => cells.length));
  let width = Math.max(numeric.length, Math.min(most, filledWidth(header?.cells ?? [])));
  for (const { cells } of width < most ? reader.ahead() : [])
    width = Math.max(width, Math.min(most, filledWidth(cells)));
  if (width < most) notes.push(`Ignored the delimiter that ends every row: nothing follows column ${width}.`);
  return width;
}

function labelsRows({ rows, header }: Layout, width: number): boolean {
  const edge = rows.map(({ cells }) => cells[0]);
  const isLabel = (cell: string): boolean =>
    isWord(cell) || (isText(cell) && /\d(?:[-/.]\d+[-/.]|:)\d/.test(cell));
  if (edge.every(isLabel)) return edge.length > 1 || header !== undefined;
  if (!header) return false;
  // R quotes its row names, and leaves their column out of the header.
  if (rows[0].text.startsWith('"') && header.cells.length === width - 1 && countsFrom(1, edge)) return true;
  const [corner, ...rest] = header.cells.slice(0, filledWidth(header.cells));
  // A title may be indented too, or be a name and a number, but it does not name every column.
  if (rest.length !== width - 1 || rest.includes("") || corner.endsWith(":")) return false;
  if (corner === "" || (isText(corner) && !rest.some(isText))) return true;
  return (countsFrom(0, edge) || countsFrom(1, edge)) && INDEX_NAME.test(corner);
}
