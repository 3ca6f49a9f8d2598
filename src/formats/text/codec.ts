// Delimited text: .csv, .tsv and .txt.
import { fail } from "../../core/errors.ts";
import { type Contents, type DecodeRequest, SOLE_NAME } from "../dataset.ts";
import { checkCommasSeparate, describeDialect, findDecimal, findDelimiter } from "./dialect.ts";
import { readTable } from "./grid.ts";
import { findHeading } from "./heading.ts";
import { isVoid, readLines } from "./lines.ts";

export { encode } from "./write.ts";

export function decode(bytes: Uint8Array, request: DecodeRequest): Contents {
  const { lines, declaredDelimiter } = readLines(bytes);
  const givenDelimiter = request.delimiter ?? declaredDelimiter;
  const delimiter = givenDelimiter ?? findDelimiter(lines, request.decimal);
  const filled = lines.filter((line) => !isVoid(line, delimiter));
  if (filled.length === 0) fail("INVALID_FILE", "The file holds no numbers.");

  const notes: string[] = [];
  const { rows, names } = findHeading(filled, delimiter, request.header, notes);
  if (delimiter === "," && givenDelimiter === undefined && request.decimal === undefined)
    checkCommasSeparate(rows, filled[filled.length - rows.length - 1], request.format, notes);
  const dialect = { delimiter, decimal: request.decimal ?? findDecimal(rows, delimiter) };
  const { data, shape } = readTable(rows, names, dialect, notes);

  // Within the table, a line without values may have stood for missing ones.
  const [first, last] = [rows[0].number, rows[rows.length - 1].number];
  const gaps = lines.filter((line) => line.number > first && line.number < last && isVoid(line, delimiter));
  if (gaps.length > 0) {
    const others = gaps.length > 1 ? ` and ${gaps.length - 1} more like it` : "";
    notes.push(`Skipped line ${gaps[0].number}${others}: it lies between rows but holds no values.`);
  }
  const stored = describeDialect(dialect, shape.length === 1 && rows.length === data.length);
  return { arrays: new Map([[SOLE_NAME, { data, shape, dtype: "float64", stored }]]), notes };
}
