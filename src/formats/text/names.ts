// Names the columns of a table or a point cloud.
import { fail } from "../../core/errors.ts";
import type { Layout } from "./layout.ts";
import { filledWidth, splitCells } from "./lines.ts";
import { countsFrom, isValue } from "./numbers.ts";

export interface NamedColumns {
  /** One for each column, or undefined if there is no header. */
  readonly names: readonly string[] | undefined;
  readonly numeric: readonly boolean[];
}

export function nameColumns(layout: Layout): NamedColumns {
  const { header, above, numeric, rows } = layout;
  const refuseWidth = (count: number): never =>
    fail("INVALID_FILE", `The header names ${count} columns, but the first row has ${rows[0].cells.length}.`);
  // Names over twice as many cells are the usual sign of commas that do two jobs.
  const title = (!header && layout.dialect.delimiter !== " " && above.at(-1)?.cells) || [];
  if (title.length > 1 && title.every((cell) => /^\S+$/.test(cell) && !isValue(cell)))
    refuseWidth(title.length);
  const given = header?.cells ?? namesInComment(layout);
  if (!given) return { names: undefined, numeric };
  // CloudCompare starts its header with two slashes.
  const names = given
    .slice(0, filledWidth(given))
    .map((name, column) => (column ? name : name.replace(/^\/\/\s*/, "")));
  if (names[0] === "" && names.length > rows[0].cells.length) names.shift();
  const edge = rows.map(({ cells }) => cells[0]);
  const hasRowNames = !numeric[0] || countsFrom(1, edge) || countsFrom(0, edge);
  if (names.length === numeric.length - 1 && given.length === names.length && hasRowNames) names.unshift("");
  if (rows.every(({ cells }) => cells.length < names.length)) refuseWidth(names.length);
  // A column that has a name is there even if its first cells are empty.
  const width = Math.max(names.length, numeric.length);
  return {
    names: Array.from({ length: width }, (_, column) => names[column] ?? ""),
    numeric: Array.from({ length: width }, (_, column) => numeric[column] ?? true),
  };
}

/** NumPy's savetxt writes its header as a comment. */
function namesInComment({ comment, dialect, numeric }: Layout): string[] | undefined {
  if (comment === undefined) return undefined;
  return [dialect.delimiter, ",", " "]
    .map((each) => splitCells(comment.replace(/^[\s#]+/, ""), each))
    .find(
      (cells) =>
        cells.length === numeric.length && cells.every((cell) => !isValue(cell) && !/\s.*\s/.test(cell)),
    );
}
