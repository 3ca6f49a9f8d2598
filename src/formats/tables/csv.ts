// Delimited text as a table of flat columns. Opening reads it through once, to find its batches, and
// again if a column has whole numbers past 2^53, to find that column's type.
import { Arena } from "../arena.ts";
import type { Input } from "../ranges.ts";
import { wholeLines } from "../text/blocks.ts";
import { type Dialect, describeDialect } from "../text/dialect.ts";
import { findLayout, type Layout } from "../text/layout.ts";
import { withoutTotals } from "../text/lines.ts";
import { nameColumns } from "../text/names.ts";
import { RowReader } from "../text/rows.ts";
import type { Targets } from "../text/scan-rows.ts";
import { LongWholes, noteRounded, type WholeType } from "../text/wholes.ts";
import { columnName, type OpenTableOptions, type Plan, type TableFile, type Workspace } from "./format.ts";
import type { Column, RowRange } from "./source.ts";

/** Whole lines: where they are in the file, and the number of the first. Empty rows alone need no bytes. */
interface Block extends RowRange {
  readonly at: number;
  readonly bytes: number;
  readonly line: number;
}

interface TextPlan extends Plan, Block {
  readonly dialect: Dialect;
  readonly numeric: readonly boolean[];
  readonly columns: readonly number[];
  /** For each column of the file, its type if that is not float64. */
  readonly wholeTypes: readonly (WholeType | undefined)[];
}

const BLOCK_BYTES = 2 ** 22;

export async function open(input: Input, options: OpenTableOptions): Promise<TableFile<TextPlan>> {
  const arena = new Arena("reused");
  const linesFrom = async (at: number): Promise<Uint8Array> => {
    arena.used = 0;
    const bytes = await input.read(at, Math.min(BLOCK_BYTES, input.size - at), arena);
    return at + bytes.length === input.size ? bytes : wholeLines(bytes);
  };
  const layout = findLayout(await linesFrom(0), options);
  const { dialect, notes } = layout;
  const { names, numeric } = nameColumns(layout);
  const width = numeric.length;
  const batches: Block[] = [];
  const isLong = numeric.map(() => false);
  const onLongWhole = (column: number): void => {
    isLong[column] = numeric[column];
  };
  // Empty rows that end a block are rows only if a later block has any.
  let undecided: Block[] = [];
  for (let { start: at, line } = layout, start = 0; at < input.size; ) {
    const lines = await linesFrom(at);
    const isLast = at + lines.length === input.size;
    const bytes = isLast ? withoutTotals(lines, notes) : lines;
    const reader = new RowReader(bytes, dialect, 0, line);
    const rows = reader.read(Array(width).fill(undefined), bytes.length + 1, { numeric, onLongWhole });
    const empty = reader.emptyRows.below.count;
    if (!isLast) reader.emptyRows.below.count = 0;
    reader.noteSkipped(notes);
    if (rows > 0) {
      batches.push(...undecided, { start, rows, at, bytes: bytes.length, line });
      undecided = [];
    }
    if (empty > 0) undecided.push({ start: start + rows, rows: empty, at, bytes: 0, line });
    [start, at, line] = [start + rows + empty, at + lines.length, reader.line];
  }
  const wholeTypes = await findWholeTypes(input, batches, { dialect, numeric, notes }, isLong);
  return {
    stored: describeDialect(dialect, width === 1),
    columns: numeric.map((isNumeric, column) => ({
      name: columnName([names?.[column] || `column_${column}`]),
      ...(isNumeric
        ? { dtype: wholeTypes[column] ?? "float64", jagged: false, stored: "decimal text" }
        : { stored: "text" }),
    })),
    batches,
    notes,
    plan: (batch, columns) => ({ ...batches[batch], dialect, numeric, columns, wholeTypes }),
  };
}

/** A column with long numbers is of 64-bit integers, unless it has a value that they cannot hold. */
async function findWholeTypes(
  input: Input,
  batches: readonly Block[],
  { dialect, numeric, notes }: Pick<Layout, "dialect" | "numeric" | "notes">,
  isLong: readonly boolean[],
): Promise<(WholeType | undefined)[]> {
  if (!isLong.includes(true)) return [];
  const types = isLong.map((has): WholeType[] => (has ? ["int64", "uint64"] : []));
  const rounded = isLong.map(() => 0);
  const arena = new Arena("reused");
  for (const { at, bytes, line, rows } of batches) {
    arena.used = 0;
    const reader = new RowReader(await input.read(at, bytes, arena), dialect, 0, line);
    const [targets, longs] = [
      isLong.map((has) => (has ? arena.take("float64", rows) : undefined)),
      new LongWholes(),
    ];
    // A cell of text is refused only when its column is read.
    const found = reader.read(targets, rows, { numeric, isDispensable: () => true, onLongWhole: longs.add });
    for (const [column, floats] of targets.entries()) {
      types[column] = floats ? longs.typesFor(column, floats.subarray(0, found), types[column]) : [];
      if (floats) rounded[column] += longs.countRounded(column);
    }
  }
  noteRounded(
    rounded.map((count, column) => (types[column].length > 0 ? 0 : count)),
    notes,
  );
  return types.map(([first]) => first);
}

export async function decode(plan: TextPlan, { input, results, scratch }: Workspace): Promise<Column[]> {
  const { rows, columns } = plan;
  const targets: Targets = Array(plan.numeric.length).fill(undefined);
  const contents = columns.map(() => results.take("float64", rows));
  for (const [index, column] of columns.entries()) targets[column] = contents[index];
  const reader = new RowReader(await input.read(plan.at, plan.bytes, scratch), plan.dialect, 0, plan.line);
  const longs = new LongWholes();
  const onLongWhole = columns.some((column) => plan.wholeTypes[column]) ? longs.add : undefined;
  const found = reader.read(targets, rows, { numeric: plan.numeric, onLongWhole });
  for (const content of contents) content.fill(Number.NaN, found);
  return contents.map((floats, index) => {
    const type = plan.wholeTypes[columns[index]];
    const content = type ? longs.fill(columns[index], floats, results.take(type, rows)) : floats;
    if (!floats.includes(Number.NaN)) return { content };
    const valid = results.take("uint8", rows);
    for (let row = 0; row < rows; row++) valid[row] = Number.isNaN(floats[row]) ? 0 : 1;
    return { content, valid };
  });
}
