// Loops that several formats use to turn stored bytes into a column. Every target is aligned to its values.
import { bytesOfData, dataViewOf, uint32At } from "../../core/bytes.ts";
import { dtypeOf, isFloat, type TypedArray } from "../../core/dtypes.ts";
import type { Decompress } from "../../zarr/compression/contract.ts";
import type { Arena } from "./arena.ts";
import { damaged } from "./input.ts";
import type { Column } from "./source.ts";

/** No codec of ours packs tighter than this. */
const MOST_EXPANSION = 2 ** 16;

export function wordsOf({ buffer, byteOffset, byteLength }: TypedArray): Int32Array {
  return new Int32Array(buffer, byteOffset, byteLength >> 2);
}

export function expand(decompress: Decompress, source: Uint8Array, size: number, arena: Arena): Uint8Array {
  if (!(size >= 0 && size <= source.length * MOST_EXPANSION))
    damaged(`${source.length} compressed bytes cannot hold ${size}`);
  const target = arena.take("uint8", size);
  const written = size > 0 ? decompress(source, target) : 0;
  return written === size ? target : damaged(`a compressed block holds ${written} bytes, and not ${size}`);
}

export function checkLength(source: Uint8Array, needed: number): void {
  if (source.length < needed) damaged(`values that need ${needed} bytes have only ${source.length}`);
}

/** Fills `target` from the start of `source`. `set` would go byte by byte into shared memory. */
export function copyValues(source: Uint8Array, target: TypedArray, bigEndian = false): void {
  checkLength(source, target.byteLength);
  const width = target.BYTES_PER_ELEMENT;
  const view = dataViewOf(source);
  if (width === 1) bytesOfData(target).set(source.subarray(0, target.length));
  else if (width === 2) {
    const halves = new Uint16Array(target.buffer, target.byteOffset, target.length);
    for (let n = 0; n < halves.length; n++) halves[n] = view.getUint16(2 * n, !bigEndian);
  } else if (bigEndian) swapWords(view, wordsOf(target), width === 8 ? 1 : 0);
  else copyWords(view, wordsOf(target));
}

function copyWords(view: DataView, words: Int32Array): void {
  for (let n = 0; n < words.length; n++) words[n] = view.getInt32(n << 2, true);
}

function swapWords(view: DataView, words: Int32Array, partner: number): void {
  for (let n = 0; n < words.length; n++) words[n ^ partner] = view.getInt32(n << 2);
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

function joinFourStreams(source: Uint8Array, count: number, words: Int32Array, step: number): void {
  for (let n = 0; n < count; n++) {
    words[n * step] =
      source[n] | (source[count + n] << 8) | (source[2 * count + n] << 16) | (source[3 * count + n] << 24);
  }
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
