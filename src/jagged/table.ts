// Binned tables: their checks, and looking in one as a kernel expression.

import { isRecord, refuse } from "../core/checks.ts";
import { convertData, type DType, type FloatType, isFloat, type TypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { splitPairs } from "../core/floats.ts";
import { checkKeys } from "../core/options.ts";
import { formatShape, type Shape, sameShape, sizeOf } from "../core/shapes.ts";
import { type ArrayInput, acceptInput, isArraySource } from "../core/source.ts";
import type { Call } from "../engine/arrays/call.ts";
import type { Builder } from "../engine/language/builder.ts";
import { f } from "../engine/language/functions.ts";
import type { Value } from "../engine/language/ir.ts";
import type { Constants } from "../engine/memory/constants.ts";
import { acceptEdges, checkEdges, refuseSource } from "./edges.ts";
import { planSearch } from "./search.ts";

/** A number for each bin of one axis or two. A bin holds its lower edge. */
export interface LookupTable {
  /** The increasing edges of the one axis, or a list of those of two. */
  readonly edges: ArrayInput | readonly [ArrayInput, ArrayInput];
  /** One for each bin. With two axes, of the shape `[x bins, y bins]`, or flat in that order. */
  readonly values: ArrayInput;
  /** What a point outside, or NaN, gives. The default, "clamp", gives the nearest bin's value, and NaN for NaN. */
  readonly outside?: "clamp" | number;
}

/** A `LookupTable` that is checked and at hand. */
export interface Table {
  readonly edges: readonly Float64Array[];
  readonly values: TypedArray;
  readonly outside: "clamp" | number;
}

/** Takes hold of a table whose parts may have to be fetched. `fetch` checks that they agree. */
export function acceptTable(call: Call, table: LookupTable): { axes: number; fetch(): Promise<Table> } {
  const { edges, outside } = partsOf(table);
  const axes = edges.map(([name, axis]) => acceptEdges(call, name, axis));
  const values = call.accept("values", table.values);
  const fetch = async (): Promise<Table> =>
    assemble(await Promise.all(axes.map((axis) => axis())), values.shape, await values.fetch(), outside);
  return { axes: axes.length, fetch };
}

/** The same at once, for a table in ordinary memory. */
export function checkTable(table: LookupTable): Table {
  const { edges, outside } = partsOf(table);
  if (isArraySource(table.values)) refuseSource("values", table.values);
  const { shape, fetch } = acceptInput("values", table.values);
  return assemble(
    edges.map(([name, axis]) => checkEdges(name, axis)),
    shape,
    fetch() as TypedArray,
    outside,
  );
}

function partsOf(table: LookupTable): { edges: [name: string, edges: unknown][]; outside: Table["outside"] } {
  if (!isRecord(table)) refuse("A table", "{ edges, values }", table);
  checkKeys("A table", table, ["edges", "values", "outside"]);
  const { edges, outside = "clamp" } = table;
  if (outside !== "clamp" && typeof outside !== "number") refuse("outside", '"clamp" or a number', outside);
  if (!Array.isArray(edges) || typeof edges[0] !== "object") return { edges: [["edges", edges]], outside };
  if (edges.length > 2) refuse("edges", "those of one axis, or a list of those of two", edges);
  return { edges: edges.map((axis, n) => [`edges[${n}]`, axis]), outside };
}

function assemble(edges: Float64Array[], shape: Shape, values: TypedArray, outside: Table["outside"]): Table {
  const bins = edges.map((axis) => axis.length - 1);
  if (sameShape(shape, bins) || sameShape(shape, [sizeOf(bins)])) return { edges, values, outside };
  const found = `The table's values have the shape ${formatShape(shape)}`;
  return fail("SHAPE_MISMATCH", `${found}, but its edges make ${formatShape(bins)} bins.`);
}

/** Gives a position among the values followed by one more entry, which stands for "outside". */
function planBin(
  constants: Constants,
  { edges, values, outside }: Table,
  dtypes: readonly DType[],
): (k: Builder, point: readonly Value[]) => Value {
  const searches = edges.map((axis, n) => planSearch(constants, axis, dtypes[n]));
  const extents = edges.map((axis) => constants.number(axis.length - 1, "int32"));
  const beyond = constants.number(values.length, "int32");
  constants.note(outside === "clamp");
  return (k, point) => {
    let [position, found] = [f`int32(0)`, f`true`];
    for (const [axis, x] of point.entries()) {
      const [bin, bins] = [f`${searches[axis](k, x)} - 1`, extents[axis](k)];
      position = f`${position} * ${bins} + clamp(${bin}, 0, ${bins} - 1)`;
      if (outside !== "clamp") found = f`${found} && ${bin} >= 0 && ${bin} < ${bins}`;
      else if (isFloat(x.type)) found = f`${found} && !isNaN(${x})`;
    }
    return f`${found} ? ${position} : ${beyond(k)}`;
  };
}

/**
 * The table's value, as `result`, at a point whose coordinates have these dtypes. They may be vectors. It is one word,
 * or the two float32 of a float64 on a device that has none.
 */
export function planLookup(
  constants: Constants,
  table: Table,
  dtypes: readonly DType[],
  result: FloatType,
): (k: Builder, point: readonly Value[]) => Value[] {
  const { values, outside } = table;
  const binOf = planBin(constants, table, dtypes);
  const entries = new Float64Array(values.length + 1).fill(outside === "clamp" ? Number.NaN : outside);
  entries.set(convertData(values, "float64") as Float64Array);
  const isPaired = result === "float64" && !constants.target.has64Bit;
  const word = constants.table(isPaired ? splitPairs(entries) : convertData(entries, result));
  return (k, point) => {
    const bin = binOf(k, point);
    return isPaired ? [word(k, f`2 * ${bin}`), word(k, f`2 * ${bin} + 1`)] : [word(k, bin)];
  };
}
