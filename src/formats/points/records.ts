// Takes columns out of packed binary records, and puts them in.

import { bytesOfData, dataViewOf, swapBytes } from "../../core/bytes.ts";
import {
  byteSize,
  convertData,
  type DType,
  dtypeOf,
  type FloatType,
  isFloat,
  newTypedArray,
  type TypedArray,
  viewAs,
} from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { plural } from "../../core/text.ts";
import type { Direct, Field, Records } from "./cloud.ts";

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
  room: TypedArray = newTypedArray(dtype, count),
): TypedArray {
  const [view, width, { buffer, byteOffset }] = [dataViewOf(bytes), byteSize(dtype), room];
  if (width === 1) takeBytes(bytes, offset, stride, bytesOfData(room));
  else if (width === 2) takeShorts(view, offset, stride, new Uint16Array(buffer, byteOffset, count));
  else {
    const words = new Int32Array(buffer, byteOffset, (count * width) / 4);
    for (let half = 0; half < width / 4; half++)
      takeWords(view, offset + 4 * half, stride, words.subarray(half), width / 4);
  }
  return bigEndian && width > 1 ? viewAs(dtype, swapBytes(bytesOfData(room), width), 0, count) : room;
}

// Each loop has a function of its own, which the JIT compiles once, for one type.

function takeBytes(bytes: Uint8Array, at: number, stride: number, values: Uint8Array): void {
  for (let n = 0, end = values.length; n < end; n++, at += stride) values[n] = bytes[at];
}

function takeShorts(view: DataView, at: number, stride: number, values: Uint16Array): void {
  for (let n = 0, end = values.length; n < end; n++, at += stride) values[n] = view.getUint16(at, true);
}

function takeWords(view: DataView, at: number, stride: number, values: Int32Array, step: number): void {
  for (let n = 0, end = values.length; n < end; n += step, at += stride) values[n] = view.getInt32(at, true);
}

/** The inverse of `columnOf`, for little-endian records. It takes every `step`th value. */
export function putColumn(
  { bytes, count, stride }: Records,
  offset: number,
  data: TypedArray,
  step = 1,
): void {
  const [{ buffer, byteOffset, length }, width] = [data, byteSize(dtypeOf(data))];
  const view = dataViewOf(bytes.subarray(0, count * stride));
  if (width === 1) putBytes(view, offset, stride, bytesOfData(data), step);
  else if (width === 2) putShorts(view, offset, stride, new Uint16Array(buffer, byteOffset, length), step);
  else {
    const words = new Int32Array(buffer, byteOffset, (length * width) / 4);
    for (let half = 0; half < width / 4; half++)
      putWords(view, offset + 4 * half, stride, words.subarray(half), (step * width) / 4);
  }
}

function putBytes(view: DataView, at: number, stride: number, values: Uint8Array, step: number): void {
  for (let n = 0, end = view.byteLength; at < end; n += step, at += stride) view.setUint8(at, values[n]);
}

function putShorts(view: DataView, at: number, stride: number, values: Uint16Array, step: number): void {
  for (let n = 0, end = view.byteLength; at < end; n += step, at += stride)
    view.setUint16(at, values[n], true);
}

function putWords(view: DataView, at: number, stride: number, values: Int32Array, step: number): void {
  for (let n = 0, end = view.byteLength; at < end; n += step, at += stride)
    view.setInt32(at, values[n], true);
}

/** The values in another type, if it holds every one of them. */
export function exactlyAs(values: TypedArray, dtype: DType): TypedArray | undefined {
  const converted = convertData(values, dtype);
  if (converted === values) return values;
  for (let n = 0; n < values.length; n++) {
    const given = values[n];
    const kept = converted[n];
    // An order compares a bigint with a number exactly.
    if (!(given <= kept && given >= kept) && !Object.is(given, kept)) return undefined;
  }
  return converted;
}

export type Values = Omit<Field, "name">;

export function valuesAt(records: Records, offset: number, dtype: DType): Values {
  const values: Field["values"] = (room) => columnOf(records, offset, dtype, room);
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
export function bitsOfBytes(
  bytes: Uint8Array,
  shift: number,
  width: number,
  room: Uint8Array = new Uint8Array(bytes.length),
): Uint8Array {
  const from = dataViewOf(bytes);
  const to = dataViewOf(room);
  const mask = (((1 << width) - 1) * 0x01010101) | 0;
  let at = 0;
  for (const end = bytes.length - 3; at < end; at += 4)
    to.setInt32(at, (from.getInt32(at, true) >> shift) & mask, true);
  for (; at < bytes.length; at++) room[at] = (bytes[at] >> shift) & mask;
  return room;
}

/** Its inverse, for values that fit their width. It adds them to the bits that are there. */
export function addBits(bytes: Uint8Array, values: Uint8Array, shift: number): void {
  const from = dataViewOf(values);
  const to = dataViewOf(bytes);
  let at = 0;
  for (const end = bytes.length - 3; at < end; at += 4)
    to.setInt32(at, to.getInt32(at, true) | (from.getInt32(at, true) << shift), true);
  for (; at < bytes.length; at++) bytes[at] |= values[at] << shift;
}

export function fitInBits(bytes: Uint8Array, width: number): boolean {
  const view = dataViewOf(bytes);
  let all = 0;
  let at = 0;
  for (const end = bytes.length - 3; at < end; at += 4) all |= view.getInt32(at, true);
  for (; at < bytes.length; at++) all |= bytes[at];
  return (all & ~(((1 << width) - 1) * 0x01010101)) === 0;
}
