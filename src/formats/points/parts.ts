// A cloud that is read part by part, as long text is. Its number of points, and the types of its attributes, are known only
// once all have been seen, so it is read through once before its first batch.

import {
  convertData,
  copyInto,
  type DType,
  dtypeOf,
  newTypedArray,
  type TypedArray,
} from "../../core/dtypes.ts";
import { fail, throwIfAborted } from "../../core/errors.ts";
import { describe, plural } from "../../core/text.ts";
import { firstRows, roomLike } from "./assemble.ts";
import type { PointCloud, PointExtent, PointParts } from "./cloud.ts";
import { withUnitsOfColumns } from "./crs/units.ts";
import { extentOf, unionOf } from "./extent.ts";

export interface Survey {
  readonly count: number;
  /** With the attributes that every part has, in types that hold them all, and with every note. */
  readonly empty: PointCloud;
  readonly extent?: PointExtent;
}

interface Column {
  /** The types of integer that hold all its values so far. */
  holders: readonly DType[];
  hasIntegers: boolean;
  /** Its values that float64 would round. */
  long: number;
}

export async function surveyOf(parts: PointParts, signal: AbortSignal | undefined): Promise<Survey> {
  const notes = new Set<string>();
  let count = 0;
  let [last, extent, columns]: [PointCloud?, PointExtent?, Map<string, Column>?] = [];
  for await (const part of parts) {
    throwIfAborted(signal);
    for (const note of part.notes) notes.add(note);
    [last, count, extent] = [part, count + part.shape[0], unionOf(extent, extentOf(part))];
    if (part.shape[0] > 0) columns = narrowed(columns, part.attributes);
  }
  const model = withUnitsOfColumns(roomLike(last as PointCloud, 0));
  if (!columns) return { count, empty: model, extent };

  const attributes: Record<string, TypedArray> = Object.create(null);
  for (const [name, { holders, hasIntegers, long }] of columns) {
    const dtype = (hasIntegers && holders[0]) || "float64";
    attributes[name] = newTypedArray(dtype, 0);
    if (dtype === "float64" && long > 0)
      notes.add(`Rounded ${plural(long, "whole number")} of ${describe(name)} too long for float64.`);
  }
  return { count, empty: { ...model, attributes, notes: [...notes] }, extent };
}

function narrowed(
  earlier: ReadonlyMap<string, Column> | undefined,
  attributes: PointCloud["attributes"],
): Map<string, Column> {
  const columns = new Map<string, Column>();
  for (const [name, values] of Object.entries(attributes)) {
    const holders = holdersOf(values);
    const before = earlier ? earlier.get(name) : { holders, hasIntegers: false, long: 0 };
    if (!before) continue;
    const longs = values instanceof BigInt64Array || values instanceof BigUint64Array ? [...values] : [];
    columns.set(name, {
      holders: holders.filter((dtype) => before.holders.includes(dtype)),
      hasIntegers: before.hasIntegers || dtypeOf(values) !== "float64",
      long: before.long + longs.filter((value) => value !== BigInt(Number(value))).length,
    });
  }
  return columns;
}

/** Whole numbers in text are float64 until one of them is too long for that. */
function holdersOf(values: TypedArray): DType[] {
  const isNegative = (value: number | bigint): boolean => value < 0;
  if (values instanceof Float64Array && !values.every(Number.isSafeInteger)) return [];
  if (!(values instanceof Float64Array || values instanceof BigInt64Array)) return [dtypeOf(values)];
  return values.some(isNegative) ? ["int64"] : ["int64", "uint64"];
}

/** Gives `size` points at a time, and then the rest. */
export async function* batchesOf(
  parts: PointParts,
  { count, empty }: Survey,
  size: number,
  { reuse, signal }: { readonly reuse?: boolean; readonly signal?: AbortSignal },
): AsyncGenerator<PointCloud> {
  const [, axes] = empty.shape;
  let [left, filled] = [count, 0];
  let room = roomLike(empty, Math.min(size, left));
  for await (const part of parts)
    for (let done = 0; done < part.shape[0]; ) {
      throwIfAborted(signal);
      const length = Math.min(part.shape[0] - done, room.shape[0] - filled) || refuseChanged();
      copyInto(room.data, part.data.subarray(done * axes, (done + length) * axes), filled * axes);
      for (const [name, target] of Object.entries(room.attributes)) {
        const values = (part.attributes[name] ?? refuseChanged()).subarray(done, done + length);
        copyInto(target, convertData(values, dtypeOf(target)), filled);
      }
      [done, filled, left] = [done + length, filled + length, left - length];
      if (filled < room.shape[0]) continue;
      yield { ...firstRows(room, filled), notes: left + filled === count ? empty.notes : [] };
      [room, filled] = [(reuse ? firstRows : roomLike)(room, Math.min(size, left)), 0];
    }
  if (left > 0) refuseChanged();
}

function refuseChanged(): never {
  return fail("FILE_ACCESS", "The file has changed since it was opened.");
}
