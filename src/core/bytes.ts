// Raw bytes and the values in them. Every supported platform is little-endian.
import type { TypedArray } from "./dtypes.ts";

export function bytesOfData(data: TypedArray): Uint8Array {
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

const PIECE_BYTES = 2 ** 24;

/** Its bytes, each piece with its place among them. In Node 20 one array cannot hold more than 2^32. */
export function* piecesOfData({
  buffer,
  byteOffset,
  byteLength,
}: TypedArray): Generator<[Uint8Array, number]> {
  for (let at = 0; at < byteLength; at += PIECE_BYTES)
    yield [new Uint8Array(buffer, byteOffset + at, Math.min(PIECE_BYTES, byteLength - at)), at];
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

export function isShared(buffer: ArrayBufferLike): boolean {
  return buffer[Symbol.toStringTag] === "SharedArrayBuffer";
}

/** Browsers' `TextDecoder` refuses shared memory. */
export function decodeText(bytes: Uint8Array, encoding: string): string {
  return new TextDecoder(encoding).decode(isShared(bytes.buffer) ? bytes.slice() : bytes);
}

/** The little-endian number at `at`. Bytes past the end count as 0. */
export function uint32At(bytes: Uint8Array, at: number): number {
  return (bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24)) >>> 0;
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
