// Takes columns out of packed binary records.

import { dataViewOf } from "../../core/bytes.ts";
import { byteSize, type DType, type FloatType, isFloat, type TypedArray, viewAs } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { roundUp } from "../../core/numbers.ts";
import { plural } from "../../core/text.ts";
import type { Direct, Field } from "./cloud.ts";

export interface Records {
  readonly bytes: Uint8Array;
  readonly count: number;
  /** The bytes from one record to the next. */
  readonly stride: number;
  readonly bigEndian?: boolean;
}

/** Comes before any allocation, so that a header cannot ask for more than its file holds. */
export function checkRoom(count: number, noun: string, needed: number, present: number): void {
  if (needed <= present) return;
  fail(
    "INVALID_FILE",
    `The file is cut short, or its header is wrong: ${plural(count, noun)} need ${needed} bytes, but ${Math.max(0, present)} are left.`,
  );
}

/** The values that lie `offset` bytes into each record. They move as integers, which keeps every bit. */
export function columnOf(
  { bytes, count, stride, bigEndian }: Records,
  offset: number,
  dtype: DType,
): TypedArray {
  const width = byteSize(dtype);
  const buffer = new ArrayBuffer(count * width);
  const view = dataViewOf(bytes);
  const little = !bigEndian;
  if (width === 1) {
    const values = new Uint8Array(buffer);
    for (let n = 0; n < count; n++) values[n] = bytes[offset + n * stride];
  } else if (width === 2) {
    const values = new Uint16Array(buffer);
    for (let n = 0; n < count; n++) values[n] = view.getUint16(offset + n * stride, little);
  } else if (width === 4) {
    const values = new Int32Array(buffer);
    for (let n = 0; n < count; n++) values[n] = view.getInt32(offset + n * stride, little);
  } else {
    const values = new BigInt64Array(buffer);
    for (let n = 0; n < count; n++) values[n] = view.getBigInt64(offset + n * stride, little);
  }
  return viewAs(dtype, buffer, 0, count);
}

export type Values = Omit<Field, "name">;

export function valuesAt(records: Records, offset: number, dtype: DType): Values {
  const values = (): TypedArray => columnOf(records, offset, dtype);
  if (!isFloat(dtype)) return { values };
  const fill: Direct["fill"] = (target, step) => copyFloats(records, offset, dtype, target, step);
  return {
    values,
    direct: { dtype, count: records.count, fill, offset: records.bigEndian ? undefined : offset },
  };
}

function copyFloats(
  { bytes, count, stride, bigEndian }: Records,
  offset: number,
  dtype: FloatType,
  target: Float32Array | Float64Array,
  step: number,
): void {
  const [view, little, end] = [dataViewOf(bytes), !bigEndian, count * step];
  if (dtype === "float32")
    for (let to = 0, at = offset; to < end; to += step, at += stride)
      target[to] = view.getFloat32(at, little);
  else
    for (let to = 0, at = offset; to < end; to += step, at += stride)
      target[to] = view.getFloat64(at, little);
}

/** `width` bits of each value, from bit `shift` up. */
export function bitsOf(values: TypedArray, shift: number, width: number): Uint8Array {
  const bits = new Uint8Array(values.length);
  for (let n = 0; n < bits.length; n++) bits[n] = ((values[n] as number) >> shift) & ((1 << width) - 1);
  return bits;
}

/** The same of bytes, four at a time. */
export function bitsOfBytes(bytes: Uint8Array, shift: number, width: number): Uint8Array {
  const bits = new Uint8Array(roundUp(bytes.length, 4));
  bits.set(bytes);
  const [words, mask] = [new Int32Array(bits.buffer), ((1 << width) - 1) * 0x01010101];
  for (let n = 0; n < words.length; n++) words[n] = (words[n] >> shift) & mask;
  return bits.subarray(0, bytes.length);
}
