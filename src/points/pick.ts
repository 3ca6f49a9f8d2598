// Copies the same rows out of many columns in ordinary memory.

import {
  byteSize,
  copyInto,
  type DataOf,
  type DType,
  dtypeOf,
  type TypedArray,
  viewAs,
} from "../core/dtypes.ts";
import { fitInBits } from "../formats/points/records.ts";

/** `width` values make a row. The target may be the source. */
export type Picker = (source: TypedArray, target: TypedArray, width: number) => void;

/** Where runs of consecutive rows hold at least so many bytes on average, each is copied at once. */
const LONG_RUN = 128;

/** `rows` rise. */
export function pickerOf(rows: Int32Array): Picker {
  const ends = endsOfRuns(rows);
  return (source, target, width) => {
    const bytes = rows.length * width * source.BYTES_PER_ELEMENT;
    // Most of a survey's flags are never set.
    if (source instanceof Uint8Array && fitInBits(source, 0)) (target as Uint8Array).fill(0, 0, bytes);
    else if (ends && bytes >= LONG_RUN * ends.length) copyRuns(source, rows, ends, target, width);
    else pickEach(source, rows, target, width);
  };
}

/** Undefined if they are too short for any column. */
function endsOfRuns(rows: Int32Array): number[] | undefined {
  const ends: number[] = [];
  for (let n = 1; n < rows.length; n++)
    if (rows[n] !== rows[n - 1] + 1 && ends.push(n) > rows.length / 8) return undefined;
  if (rows.length > 0) ends.push(rows.length);
  return ends;
}

function copyRuns(
  source: TypedArray,
  rows: Int32Array,
  ends: readonly number[],
  target: TypedArray,
  width: number,
): void {
  const isInPlace = source.buffer === target.buffer && source.byteOffset === target.byteOffset;
  let start = 0;
  for (const end of ends) {
    const from = rows[start] * width;
    const length = (end - start) * width;
    if (isInPlace) source.copyWithin(start * width, from, from + length);
    else copyInto(target, source.subarray(from, from + length), start * width);
    start = end;
  }
}

function pickEach(source: TypedArray, rows: Int32Array, target: TypedArray, width: number): void {
  const dtype = dtypeOf(source);
  const bytes = width * byteSize(dtype);
  const both = <Unit extends DType>(unit: Unit) =>
    [source, target].map(({ buffer, byteOffset, byteLength }) =>
      viewAs(unit, buffer, byteOffset, byteLength / byteSize(unit)),
    ) as [DataOf<Unit>, DataOf<Unit>];
  if (bytes === 1) pickBytes(rows, ...both("uint8"));
  else if (bytes === 2) pickShorts(rows, ...both("uint16"));
  else if (dtype === "float64" && width === 1) pickDoubles(rows, ...both(dtype));
  else if (dtype === "float64" && width === 3) pickPoints(rows, ...both(dtype));
  else pickWords(rows, bytes / 4, ...both("int32"));
}

// Each loop has a function of its own, which the JIT compiles once, for one type.

function pickBytes(rows: Int32Array, from: Uint8Array, to: Uint8Array): void {
  for (let n = 0, end = rows.length; n < end; n++) to[n] = from[rows[n]];
}

function pickShorts(rows: Int32Array, from: Uint16Array, to: Uint16Array): void {
  for (let n = 0, end = rows.length; n < end; n++) to[n] = from[rows[n]];
}

function pickDoubles(rows: Int32Array, from: Float64Array, to: Float64Array): void {
  for (let n = 0, end = rows.length; n < end; n++) to[n] = from[rows[n]];
}

function pickPoints(rows: Int32Array, from: Float64Array, to: Float64Array): void {
  for (let n = 0, at = 0, end = rows.length; n < end; n++, at += 3) {
    const start = rows[n] * 3;
    to[at] = from[start];
    to[at + 1] = from[start + 1];
    to[at + 2] = from[start + 2];
  }
}

function pickWords(rows: Int32Array, size: number, from: Int32Array, to: Int32Array): void {
  for (let n = 0, at = 0; n < rows.length; n++)
    for (let word = rows[n] * size, end = word + size; word < end; word++) to[at++] = from[word];
}
