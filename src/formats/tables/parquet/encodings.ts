// The encodings of a page's values. They move as integers of their size, which keeps every bit.
import { dtypeOf, type TypedArray } from "../../../core/dtypes.ts";
import type { Arena } from "../../arena.ts";
import { damaged, unsupported } from "../format.ts";
import { bitsAt, copyValues, joinByteStreams, spreadBits, wordsOf } from "../values.ts";
import { ENCODING, type Page } from "./pages.ts";
import { readRuns } from "./runs.ts";
import { Cursor } from "./thrift.ts";

export function readValues(
  { encoding, values }: Page,
  dictionary: TypedArray | undefined,
  target: TypedArray,
  scratch: Arena,
): void {
  if (target.length === 0) return;
  const isBool = target instanceof Uint8Array;
  if (encoding === ENCODING.plain) readPlain(values, target);
  else if (encoding === ENCODING.dictionary || encoding === ENCODING.plainDictionary) {
    const indices = scratch.take("int32", target.length);
    readRuns(values.subarray(1), values[0] ?? 0, indices);
    lookUp(dictionary ?? damaged("a page refers to a dictionary that is not there"), indices, target);
  } else if (encoding === ENCODING.byteStreams && values.length === target.byteLength)
    joinByteStreams(values, target);
  else if (encoding === ENCODING.byteStreams) damaged("a page's streams of bytes have the wrong length");
  else if (encoding === ENCODING.runs && isBool) readRuns(values.subarray(4), 1, target);
  else if (encoding === ENCODING.delta && target.BYTES_PER_ELEMENT >= 4) readDeltas(values, target);
  else unsupported(`encoding number ${encoding}`, "Write it again with the default encodings.");
}

export function readPlain(bytes: Uint8Array, target: TypedArray): void {
  if (target instanceof Uint8Array) spreadBits(bytes, 0, target);
  else copyValues(bytes, target);
}

function lookUp(dictionary: TypedArray, indices: Int32Array, target: TypedArray): void {
  const dtype = dtypeOf(target);
  const fits =
    dtype === "int32"
      ? gatherWords(dictionary as Int32Array, indices, target as Int32Array)
      : dtype === "int64"
        ? gatherPairs(wordsOf(dictionary), indices, wordsOf(target))
        : gatherAny(dictionary, indices, target);
  if (!fits) damaged("a page refers past the end of its dictionary");
}

function gatherWords(dictionary: Int32Array, indices: Int32Array, target: Int32Array): boolean {
  const last = dictionary.length - 1;
  let n = 0;
  for (; n + 4 <= indices.length; n += 4) {
    const a = indices[n];
    const b = indices[n + 1];
    const c = indices[n + 2];
    const d = indices[n + 3];
    if ((a | b | c | d | (last - a) | (last - b) | (last - c) | (last - d)) < 0) return false;
    target[n] = dictionary[a];
    target[n + 1] = dictionary[b];
    target[n + 2] = dictionary[c];
    target[n + 3] = dictionary[d];
  }
  return gatherAny(dictionary, indices.subarray(n), target.subarray(n));
}

function gatherAny(dictionary: TypedArray, indices: Int32Array, target: TypedArray): boolean {
  for (let n = 0; n < indices.length; n++) {
    if (indices[n] >>> 0 >= dictionary.length) return false;
    target[n] = dictionary[indices[n]];
  }
  return true;
}

function gatherPairs(dictionary: Int32Array, indices: Int32Array, target: Int32Array): boolean {
  for (let n = 0; n < indices.length; n++) {
    if (indices[n] >>> 0 >= dictionary.length >> 1) return false;
    target[2 * n] = dictionary[2 * indices[n]];
    target[2 * n + 1] = dictionary[2 * indices[n] + 1];
  }
  return true;
}

/** Blocks of differences, each packed above its least. Sums wrap, and are kept in two halves of 32 bits. */
function readDeltas(bytes: Uint8Array, target: TypedArray): void {
  const cursor = new Cursor(bytes);
  const [blockLength, parts, count] = [cursor.varint(), cursor.varint(), cursor.varint()];
  const partLength = blockLength / parts;
  if (count !== target.length || !(partLength > 0 && partLength % 8 === 0))
    damaged("a page of differences has a wrong header");
  const [words, step] = [wordsOf(target), target.BYTES_PER_ELEMENT / 4];
  let [low, high] = signedHalves(cursor);
  words.set([low, high].slice(0, step));
  for (let filled = 1; filled < count; ) {
    const [leastLow, leastHigh] = signedHalves(cursor);
    for (const width of cursor.take(parts)) {
      const length = Math.min(partLength, count - filled);
      if (length === 0) break;
      const { at } = cursor;
      if (width > 64 || at + (length * width) / 8 > bytes.length)
        damaged("a page holds fewer values than it says");
      cursor.at += (partLength * width) / 8;
      for (let bit = 0, end = filled + length; filled < end; filled++, bit += width) {
        const sum = low + leastLow + (bitsAt(bytes, at + (bit >>> 3), bit & 7, Math.min(width, 32)) >>> 0);
        const upper = width > 32 ? bitsAt(bytes, at + (bit >>> 3) + 4, bit & 7, width - 32) : 0;
        low = sum >>> 0;
        high = (high + leastHigh + upper + Math.floor(sum / 2 ** 32)) | 0;
        words[filled * step] = low;
        if (step === 2) words[2 * filled + 1] = high;
      }
    }
  }
}

function signedHalves(cursor: Cursor): [low: number, high: number] {
  const start = cursor.at;
  cursor.varint();
  const zigzag = cursor.bytes
    .subarray(start, cursor.at)
    .reduceRight((sum, byte) => (sum << 7n) | BigInt(byte & 127), 0n);
  const value = (zigzag >> 1n) ^ -(zigzag & 1n);
  return [Number(BigInt.asUintN(32, value)), Number(BigInt.asIntN(32, value >> 32n))];
}
