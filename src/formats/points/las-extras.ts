// The "extra bytes" that follow a LAS point's standard fields, as far as the file describes them.

import { dataViewOf } from "../../core/bytes.ts";
import { byteSize, convertData, type DType, isFloat, type TypedArray } from "../../core/dtypes.ts";
import { describe } from "../../core/text.ts";
import type { Field } from "./cloud.ts";
import { type LasHeader, POINT_SIZES, textOf } from "./las-header.ts";
import { columnOf, type Records } from "./records.ts";

export interface Extra {
  readonly name: string;
  readonly start: number;
  readonly dtype: DType;
  readonly scale: number;
  readonly offset: number;
  /** The stored value, before scale and offset, that stands for none. */
  readonly missing: number | bigint | undefined;
}

const EXTRA_TYPES: readonly DType[] = [
  "uint8",
  "int8",
  "uint16",
  "int16",
  "uint32",
  "int32",
  "uint64",
  "int64",
  "float32",
  "float64",
];
const DESCRIPTOR_SIZE = 192;

export function extrasOf(header: LasHeader): Extra[] {
  const descriptors = header.records.get("LASF_Spec 4") ?? new Uint8Array(0);
  const view = dataViewOf(descriptors);
  const extras: Extra[] = [];
  let filled = POINT_SIZES[header.pointFormat];
  for (let at = 0; at + DESCRIPTOR_SIZE <= descriptors.length; at += DESCRIPTOR_SIZE) {
    const [type, flags] = descriptors.subarray(at + 2);
    // Type 0 is so many bytes of no known meaning. Types above 10 are pairs and triples.
    if (type === 0) filled += flags;
    const [dtype, length] = [EXTRA_TYPES[(type - 1) % 10], Math.ceil(type / 10)];
    for (let n = 0; n < length; n++) {
      const start = filled;
      filled += byteSize(dtype);
      if (length > 3 || filled > header.stride) return extras;
      extras.push({
        name: textOf(descriptors, at + 4, 32) + (length > 1 ? `_${n}` : ""),
        start,
        dtype,
        scale: flags & 8 ? view.getFloat64(at + 112 + 8 * n, true) : 1,
        offset: flags & 16 ? view.getFloat64(at + 136 + 8 * n, true) : 0,
        missing: flags & 1 ? noDataOf(view, at + 40 + 8 * n, dtype) : undefined,
      });
    }
  }
  return extras;
}

/** A descriptor holds it in the widest type of its kind. */
function noDataOf(view: DataView, at: number, dtype: DType): number | bigint {
  if (dtype === "float32") return Math.fround(view.getFloat64(at, true));
  if (dtype === "float64") return view.getFloat64(at, true);
  const value = dtype.startsWith("u") ? view.getBigUint64(at, true) : view.getBigInt64(at, true);
  return byteSize(dtype) === 8 ? value : Number(value);
}

export function extraField(records: Records, extra: Extra): Field {
  const stored = (): TypedArray => columnOf(records, extra.start, extra.dtype);
  const isKept = isPlain(extra) && typeof extra.missing !== "number";
  return { name: extra.name, values: isKept ? stored : () => decoded(stored(), extra) };
}

/** Marks what is missing among 64-bit integers, once all are known, unless float64 would round the others. */
export function maskWideIntegers(
  attributes: Record<string, TypedArray>,
  extras: readonly Extra[],
  notes: string[],
): void {
  for (const extra of extras) {
    const { name, missing } = extra;
    const stored = attributes[name];
    const isWide = stored instanceof BigInt64Array || stored instanceof BigUint64Array;
    if (typeof missing !== "bigint" || !isWide) continue;
    if (stored.every((value) => value === missing || BigInt(Number(value)) === value))
      attributes[name] = decoded(stored, extra);
    else if (stored.includes(missing))
      notes.push(
        `${describe(name)} stays in integers, which float64 would round. Its ${missing} means no data.`,
      );
  }
}

function isPlain({ scale, offset }: Extra): boolean {
  return scale === 1 && offset === 0;
}

function decoded(stored: TypedArray, extra: Extra): TypedArray {
  const { scale, offset, missing, dtype } = extra;
  const values = (isPlain(extra) && isFloat(dtype) ? stored : convertData(stored, "float64")) as Float64Array;
  if (missing !== undefined)
    for (let n = 0; n < values.length; n++) if (stored[n] === missing) values[n] = Number.NaN;
  if (!isPlain(extra)) for (let n = 0; n < values.length; n++) values[n] = values[n] * scale + offset;
  return values;
}
