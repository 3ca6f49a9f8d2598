// Jagged arrays to and from plain lists, for small inputs and for looking at results.

import { refuse } from "../core/checks.ts";
import { checkDType, convertData, type DataOf, type DType, isTypedArray } from "../core/dtypes.ts";
import { times } from "../core/numbers.ts";
import { checkOptions } from "../core/options.ts";
import { operation } from "../engine/arrays/call.ts";
import { type Jagged, lengthOf, narrowIndices } from "./arguments.ts";
import { checkOffsets } from "./rows.ts";
import { acceptSelection } from "./selection.ts";

export interface FromListsOptions<D extends DType = DType> {
  /** Of the content; float64 by default. */
  readonly dtype?: D;
}

/** Packs rows of numbers into typed arrays. */
export function fromLists<D extends DType = "float64">(
  rows: readonly ArrayLike<number | boolean>[],
  options: FromListsOptions<D> = {},
): { offsets: Int32Array; content: DataOf<D> } {
  checkOptions("fromLists", options, ["dtype"]);
  const dtype = checkDType("dtype", options.dtype ?? "float64");
  if (!Array.isArray(rows)) refuse("The rows", "a list of lists", rows);
  const offsets = new Int32Array(rows.length + 1);
  for (const [r, row] of rows.entries()) {
    if (!Array.isArray(row) && !isTypedArray(row)) refuse(`Row ${r}`, "a list", row);
    offsets[r + 1] = offsets[r] + (row as ArrayLike<unknown>).length;
  }
  const values = new Float64Array(offsets[rows.length]);
  for (const [r, row] of rows.entries()) {
    for (let n = 0; n < row.length; n++) {
      if (typeof row[n] !== "number" && typeof row[n] !== "boolean")
        refuse(`Entry ${n} of row ${r}`, "a number", row[n]);
      values[offsets[r] + n] = Number(row[n]);
    }
  }
  return { offsets, content: convertData(values, dtype) as DataOf<D> };
}

/** Each row as a list of numbers. */
export function toLists(jagged: Jagged): Promise<number[][]> {
  return operation("toLists", {}, [], async (call) => {
    const given = acceptSelection(call, jagged);
    const offsets = narrowIndices("offsets", await given.offsets.fetch());
    checkOffsets("offsets", offsets, lengthOf(given.content));
    const content = convertData(await given.content.fetch(), "float64") as Float64Array;
    return times(offsets.length - 1, (row) => Array.from(content.subarray(offsets[row], offsets[row + 1])));
  });
}
