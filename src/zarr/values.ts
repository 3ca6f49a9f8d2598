// Brings what a caller writes into the cells of a data type.
import { isRecord, refuse } from "../core/checks.ts";
import {
  convertData,
  type DType,
  integerRange,
  isFloat,
  isTypedArray,
  newTypedArray,
  type TypedArray,
} from "../core/dtypes.ts";
import { andThen, type Eventually } from "../core/eventually.ts";
import { checkShape, type Shape, sizeOf } from "../core/shapes.ts";
import { type ArrayInput, acceptInput } from "../core/source.ts";
import { checkTextFits } from "./codecs/text.ts";
import type { DataType } from "./metadata/data-types.ts";
import type { Cell } from "./metadata/fill.ts";

/** One value for every cell, or an array that broadcasts to the selection. */
export type ZarrValue =
  | number
  | bigint
  | boolean
  | string
  | ArrayInput
  | readonly ZarrValue[]
  | { readonly data: readonly string[]; readonly shape: readonly number[] };

/** A value whose shape can be checked before its cells are fetched. */
export interface AcceptedValue {
  readonly shape: Shape;
  fetch(): Eventually<Cell>;
}

/** A scalar or nested list, as a flat one. */
function flatten(value: unknown): { items: unknown[]; shape: Shape } {
  const extents: number[] = [];
  for (let level = value; Array.isArray(level) && extents.length < 64; level = level[0])
    extents.push(level.length);
  const shape = checkShape("The value's shape", extents);
  let items = [value];
  for (const extent of shape)
    items = items.flatMap((row) =>
      Array.isArray(row) && row.length === extent
        ? Array.from(row)
        : refuse("Each row of the value", `a list of ${extent}`, row),
    );
  return { items, shape };
}

function acceptTexts(value: unknown, type: DataType): AcceptedValue {
  const isFlat = isRecord(value) && Array.isArray(value.data);
  const { items, shape } = isFlat
    ? { items: Array.from(value.data as unknown[]), shape: checkShape("The value's shape", value.shape) }
    : flatten(value);
  if (items.length !== sizeOf(shape)) refuse("The value's data", `a list of ${sizeOf(shape)}`, items);
  for (const item of items)
    checkTextFits(
      typeof item === "string" ? item : refuse("Each value for an array of text", "text", item),
      type,
    );
  return { shape, fetch: () => items as string[] };
}

/** Numbers that were written out must fit, as in NumPy; a fraction is cut toward zero. */
function literals(items: readonly unknown[], { carrier, kind, name }: DataType): TypedArray {
  const dtype = kind === "b" ? "float64" : (carrier as DType);
  const data = newTypedArray(dtype, items.length);
  const range = isFloat(dtype) ? undefined : integerRange(dtype);
  items.forEach((item, n) => {
    if (!["number", "bigint", "boolean"].includes(typeof item))
      refuse(`Each value for an array of ${name}`, "a number", item);
    const whole = typeof item === "bigint" ? item : Math.trunc(Number(item));
    if (range && !(whole >= range[0] && whole <= range[1]))
      refuse(`A value for an array of ${name}`, `from ${range[0]} to ${range[1]}`, item);
    data[n] = range && dtype.endsWith("64") ? BigInt(whole) : Number(item);
  });
  return data;
}

/** Real numbers as cells of any numeric type. */
function toCells(data: TypedArray, { kind, carrier, parts }: DataType): TypedArray {
  if (kind === "b") return Uint8Array.from(data as Uint8Array, (value) => (value ? 1 : 0));
  const real = convertData(data, carrier as DType);
  if (parts === 1) return real;
  const pairs = newTypedArray(carrier as DType, 2 * real.length);
  for (let n = 0; n < real.length; n++) pairs[2 * n] = real[n];
  return pairs;
}

export function acceptValue(value: unknown, type: DataType): AcceptedValue {
  if (!type.carrier) return acceptTexts(value, type);
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    const { items, shape } = flatten(value);
    const cells = toCells(literals(items, type), type);
    return { shape, fetch: () => cells };
  }
  if (type.parts === 2 && isRecord(value) && isTypedArray(value.data)) {
    const [shape, data] = [checkShape("The value's shape", value.shape), value.data];
    if (data.length === 2 * sizeOf(shape))
      return { shape, fetch: () => convertData(data, type.carrier as DType) };
  }
  const { shape, fetch } = acceptInput("The value", value);
  return { shape, fetch: () => andThen(fetch(), (data) => toCells(data, type)) };
}
