// Moves raw values between a file's layout and ours. Every supported platform is little-endian.
import { dtypeOf, newTypedArray, type TypedArray } from "../core/dtypes.ts";
import { type Shape, sizeOf, stridesOf } from "../core/shapes.ts";

/** A tile of this many rows and columns stays in the first-level cache. */
const TILE = 64;

export function bytesOfData(data: TypedArray): Uint8Array {
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

export function dataViewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function concatenate(parts: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((total, part) => total + part.length, 0));
  let filled = 0;
  for (const part of parts) {
    whole.set(part, filled);
    filled += part.length;
  }
  return whole;
}

/** Browsers' `TextDecoder` refuses shared memory. */
export function decodeText(bytes: Uint8Array, encoding: string, fatal = false): string {
  const isShared = bytes.buffer[Symbol.toStringTag] === "SharedArrayBuffer";
  return new TextDecoder(encoding, { fatal }).decode(isShared ? bytes.slice() : bytes);
}

/** A new buffer in which the bytes of each value, of 2, 4 or 8, are reversed. */
export function swapBytes(bytes: Uint8Array, width: number): ArrayBuffer {
  const source = dataViewOf(bytes);
  if (width === 2) {
    const halves = new Uint16Array(bytes.length / 2);
    for (let n = 0; n < halves.length; n++) halves[n] = source.getUint16(2 * n);
    return halves.buffer;
  }
  const words = new Int32Array(bytes.length / 4);
  const partner = width === 8 ? 1 : 0;
  for (let n = 0; n < words.length; n++) words[n ^ partner] = source.getInt32(4 * n);
  return words.buffer;
}

export function widenFloat16(halves: Uint16Array): Float32Array {
  const table = new Float32Array(0x10000);
  for (let bits = 0; bits < 0x8000; bits++) {
    const exponent = bits >> 10;
    const fraction = bits & 0x3ff;
    if (exponent === 31) table[bits] = fraction ? Number.NaN : Number.POSITIVE_INFINITY;
    else table[bits] = (exponent ? (1024 + fraction) * (1 << (exponent - 1)) : fraction) / 0x1000000;
    table[bits + 0x8000] = -table[bits];
  }
  const widened = new Float32Array(halves.length);
  for (let n = 0; n < halves.length; n++) widened[n] = table[halves[n]];
  return widened;
}

/** The values of a Fortran-order array in C order. */
export function fromFortranOrder(data: TypedArray, fullShape: Shape): TypedArray {
  const shape = fullShape.filter((extent) => extent !== 1);
  if (shape.length < 2 || data.length === 0) return data;
  const ordered = newTypedArray(dtypeOf(data), data.length);
  const [rows, columns, middle] = [shape[0], shape[shape.length - 1], shape.slice(1, -1)];
  const tile = newTypedArray(dtypeOf(data), TILE * TILE);
  const planes = sizeOf(middle);
  const strides = stridesOf(middle);
  // The first axis is contiguous in the source and the last in the target: transpose each plane that they span.
  for (let plane = 0; plane < planes; plane++) {
    let targetPlane = 0;
    for (let axis = 0, rest = plane; axis < middle.length; rest = Math.floor(rest / middle[axis++]))
      targetPlane += (rest % middle[axis]) * strides[axis];
    transpose(
      data.subarray(plane * rows),
      ordered.subarray(targetPlane * columns),
      tile,
      rows,
      columns,
      planes,
    );
  }
  return ordered;
}

/** Goes by way of a tile, since lines that are a power of two apart would evict each other from the cache. */
function transpose(
  source: TypedArray,
  target: TypedArray,
  tile: TypedArray,
  rows: number,
  columns: number,
  planes: number,
): void {
  for (let top = 0; top < rows; top += TILE) {
    const height = Math.min(TILE, rows - top);
    for (let left = 0; left < columns; left += TILE) {
      const width = Math.min(TILE, columns - left);
      for (let x = 0; x < width; x++)
        copyRun(source, (left + x) * rows * planes + top, 1, tile, x * TILE, height);
      for (let y = 0; y < height; y++)
        copyRun(tile, y, TILE, target, (top + y) * columns * planes + left, width);
    }
  }
}

function copyRun(
  source: TypedArray,
  from: number,
  step: number,
  target: TypedArray,
  to: number,
  count: number,
): void {
  for (let n = 0; n < count; n++) target[to + n] = source[from + n * step];
}
