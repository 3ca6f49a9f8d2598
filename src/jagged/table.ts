// Looking values up in a binned table of one or more axes, as a kernel expression.

import type { Constants } from "../arrays/constants.ts";
import { convertData, type DType, isFloat, type TypedArray } from "../core/dtypes.ts";
import type { Builder } from "../language/builder.ts";
import { f } from "../language/functions.ts";
import type { Value } from "../language/ir.ts";
import { planSearch } from "./search.ts";

export interface Table {
  /** For each axis, from `checkEdges`. */
  readonly edges: readonly Float64Array[];
  /** One for each bin, in C order. */
  readonly contents: TypedArray;
  /** What a point outside the table gives, NaN included. Without it: the nearest bin, and NaN for NaN. */
  readonly fill?: number;
}

/** Gives a position in the contents followed by one more entry, which stands for "outside". */
export function planBin(
  constants: Constants,
  { edges, contents, fill }: Table,
  dtypes: readonly DType[],
): (k: Builder, point: readonly Value[]) => Value {
  const searches = edges.map((axis, n) => planSearch(constants, axis, dtypes[n]));
  const extents = edges.map((axis) => constants.number(axis.length - 1, "int32"));
  const outside = constants.number(contents.length, "int32");
  constants.note(fill === undefined ? "clamp" : "fill");
  return (k, point) => {
    let [position, found] = [f`int32(0)`, f`true`];
    for (const [axis, x] of point.entries()) {
      const [bin, bins] = [f`${searches[axis](k, x)} - 1`, extents[axis](k)];
      position = f`${position} * ${bins} + clamp(${bin}, 0, ${bins} - 1)`;
      if (fill !== undefined) found = f`${found} && ${bin} >= 0 && ${bin} < ${bins}`;
      else if (isFloat(x.type)) found = f`${found} && !isNaN(${x})`;
    }
    return f`${found} ? ${position} : ${outside(k)}`;
  };
}

/** The contents and then the value for "outside", as `planBin` counts them. */
export function entriesOf({ contents, fill = Number.NaN }: Table): Float64Array {
  const entries = new Float64Array(contents.length + 1).fill(fill);
  entries.set(convertData(contents, "float64") as Float64Array);
  return entries;
}

/** The table's value, as `result`, at a point whose coordinates have these dtypes. They may be vectors. */
export function planLookup(
  constants: Constants,
  table: Table,
  dtypes: readonly DType[],
  result: "float32" | "float64",
): (k: Builder, point: readonly Value[]) => Value {
  const binOf = planBin(constants, table, dtypes);
  const entry = constants.table(convertData(entriesOf(table), result));
  return (k, point) => entry(k, binOf(k, point));
}
