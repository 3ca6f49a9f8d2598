// Loops that several formats use to turn stored bytes into a column. Every target is aligned to its values.

import { bytesOfData, dataViewOf, uint32At } from "../../core/bytes.ts";
import { dtypeOf, isFloat, type TypedArray } from "../../core/dtypes.ts";
import type { Decompress } from "../../io/compression/contract.ts";
import type { Arena } from "../arena.ts";
import { copyBytes, swapValues } from "./bulk.ts";
import { damaged } from "./format.ts";
import type { Column } from "./source.ts";

/** No codec of ours packs tighter than this. */
const MOST_EXPANSION = 2 ** 16;

export function wordsOf({ buffer, byteOffset, byteLength }: TypedArray): Int32Array {
  return new Int32Array(buffer, byteOffset, byteLength >> 2);
}

/** Comes before the memory is taken. */
export function checkExpansion(source: Uint8Array, size: number): void {
  if (!(size >= 0 && size <= source.length * MOST_EXPANSION))
    damaged(`${source.length} compressed bytes cannot hold ${size}`);
}

export function expand(decompress: Decompress, source: Uint8Array, size: number, arena: Arena): Uint8Array {
  checkExpansion(source, size);
  const target = arena.take("uint8", size);
  const written = size > 0 ? decompress(source, target) : 0;
  return written === size ? target : damaged(`a compressed block holds ${written} bytes, and not ${size}`);
}

export function checkLength(source: Uint8Array, needed: number): void {
  if (source.length < needed) damaged(`values that need ${needed} bytes have only ${source.length}`);
}

/** Fills `target` from the start of `source`. */
export function copyValues(source: Uint8Array, target: TypedArray, bigEndian = false): void {
  checkLength(source, target.byteLength);
  copyBytes(source.subarray(0, target.byteLength), bytesOfData(target));
  if (bigEndian) swapValues(target);
}

/** `source` has the first byte of every value, then the second of every value, and so on. */
export function joinByteStreams(source: Uint8Array, target: TypedArray): void {
  checkLength(source, target.byteLength);
  const [count, width] = [target.length, target.BYTES_PER_ELEMENT];
  if (width < 4) {
    const bytes = bytesOfData(target);
    for (let n = 0; n < count; n++)
      for (let k = 0; k < width; k++) bytes[n * width + k] = source[k * count + n];
    return;
  }
  for (let word = 0; word < width / 4; word++)
    joinFourStreams(source.subarray(4 * word * count), count, wordsOf(target).subarray(word), width / 4);
}

/** Transposes four bytes of each stream at a time. */
function joinFourStreams(source: Uint8Array, count: number, words: Int32Array, step: number): void {
  const view = dataViewOf(source);
  let n = 0;
  for (; n + 4 <= count; n += 4) {
    const a = view.getInt32(n, true);
    const b = view.getInt32(count + n, true);
    const c = view.getInt32(2 * count + n, true);
    const d = view.getInt32(3 * count + n, true);
    const lowEven = (a & 0x00ff00ff) | ((b & 0x00ff00ff) << 8);
    const lowOdd = ((a >>> 8) & 0x00ff00ff) | (b & 0xff00ff00);
    const highEven = (c & 0x00ff00ff) | ((d & 0x00ff00ff) << 8);
    const highOdd = ((c >>> 8) & 0x00ff00ff) | (d & 0xff00ff00);
    words[n * step] = (lowEven & 0xffff) | (highEven << 16);
    words[(n + 1) * step] = (lowOdd & 0xffff) | (highOdd << 16);
    words[(n + 2) * step] = (lowEven >>> 16) | (highEven & 0xffff0000);
    words[(n + 3) * step] = (lowOdd >>> 16) | (highOdd & 0xffff0000);
  }
  for (; n < count; n++)
    words[n * step] =
      source[n] | (source[count + n] << 8) | (source[2 * count + n] << 16) | (source[3 * count + n] << 24);
}

/** A byte for each bit from `first` on, counted from the lowest. */
export function spreadBits(source: Uint8Array, first: number, target: Uint8Array): Uint8Array {
  checkLength(source, Math.ceil((first + target.length) / 8));
  for (let n = 0; n < target.length; n++) target[n] = (source[(first + n) >> 3] >> ((first + n) & 7)) & 1;
  return target;
}

export function evenOffsets(rows: number, length: number, arena: Arena): Int32Array {
  const offsets = arena.take("int32", rows + 1);
  for (let row = 0; row <= rows; row++) offsets[row] = row * length;
  return offsets;
}

/** Gives nulls their value. `content` must be ours to write. */
export function withNulls(content: TypedArray, valid: Uint8Array): Column {
  const dtype = dtypeOf(content);
  const nothing = isFloat(dtype) ? Number.NaN : dtype.endsWith("64") ? 0n : 0;
  for (let n = valid.indexOf(0); n >= 0; n = valid.indexOf(0, n + 1)) content[n] = nothing;
  return { content, valid };
}

/** `width` bits, at most 32, from bit `shift` of the byte at `at`. */
export function bitsAt(bytes: Uint8Array, at: number, shift: number, width: number): number {
  const word = (uint32At(bytes, at) >>> shift) | (shift > 0 ? bytes[at + 4] << (32 - shift) : 0);
  return width < 32 ? word & ~(-1 << width) : word;
}
