// Delimited text as one array, all of whose cells are numbers. layout.ts and rows.ts read it as named columns instead.
import { fail } from "../../core/errors.ts";
import { type Contents, type DecodeRequest, SOLE_NAME } from "../dataset.ts";
import { checkCommasSeparate, describeDialect, findDecimal, findDelimiter } from "./dialect.ts";
import { readGrid, withGaps } from "./grid.ts";
import { findHeading } from "./heading.ts";
import { EMPTY_ROWS, isEmptyRow, isVoid, LineTally, narrowText, readLines, withoutTotals } from "./lines.ts";

export { encode } from "./write.ts";

export function decode(bytes: Uint8Array, request: DecodeRequest): Contents {
  const notes: string[] = [];
  const { lines, declaredDelimiter } = readLines(withoutTotals(narrowText(bytes), notes));
  const givenDelimiter = request.delimiter ?? declaredDelimiter;
  const delimiter = givenDelimiter ?? findDelimiter(lines, request.decimal);
  const filled = lines.filter((line) => !isVoid(line, delimiter));
  if (filled.length === 0) fail("INVALID_FILE", "The file holds no numbers.");

  const { rows, names } = findHeading(filled, delimiter, request.header, notes);
  const above = filled[filled.length - rows.length - 1];
  if (delimiter === "," && givenDelimiter === undefined && request.decimal === undefined)
    checkCommasSeparate(rows, above, request.format, notes);
  const dialect = { delimiter, decimal: request.decimal ?? findDecimal(rows, delimiter) };
  const grid = readGrid(rows, names, dialect, notes);
  // Empty rows count from the header on, or from the first line if that is said to be data.
  const start = request.header === false ? 0 : names ? above.number : rows[0].number;
  const empty = lines.filter(
    (line) => isVoid(line, delimiter) && isEmptyRow(line.text, delimiter, grid.width),
  );
  const tallies = { above: new LineTally(), within: new LineTally(), below: new LineTally() };
  const gaps: number[] = [];
  for (const { number } of empty) {
    const where = number > rows[rows.length - 1].number ? "below" : number > start ? "within" : "above";
    if (where === "within") gaps.push(number);
    if (where !== "above" || !above) tallies[where].add(number);
  }
  for (const where of ["above", "within", "below"] as const) tallies[where].note(notes, EMPTY_ROWS[where]);

  const data = withGaps(grid, rows, gaps);
  const [height, { columns }] = [rows.length + gaps.length, grid];
  const shape = height === 1 || columns === 1 ? [data.length] : [height, columns];
  const stored = describeDialect(dialect, columns === 1);
  return { arrays: new Map([[SOLE_NAME, { data, shape, dtype: "float64", stored }]]), notes };
}
