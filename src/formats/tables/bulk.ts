// Copies and comparisons of whole arrays. Node's Buffer does them in native code, several times faster than any loop.
import { bytesOfData, dataViewOf, isShared } from "../../core/bytes.ts";
import type { TypedArray } from "../../core/dtypes.ts";

const NodeBuffer: typeof Buffer | undefined = globalThis.Buffer;

function bufferOf({ buffer, byteOffset, byteLength }: TypedArray): Buffer | undefined {
  return NodeBuffer?.from(buffer, byteOffset, byteLength);
}

/** Both have the same length. Into shared memory, `set` goes byte by byte unless the two are aligned alike. */
export function copyBytes(source: Uint8Array, target: Uint8Array): void {
  const native = source.length > 0 && isShared(target.buffer) ? bufferOf(target) : undefined;
  if (native) native.fill(source);
  else target.set(source);
}

/** Reverses the bytes of each value, in place. */
export function swapValues(values: TypedArray): void {
  const width = values.BYTES_PER_ELEMENT;
  if (width === 1) return;
  const native = bufferOf(values);
  const view = dataViewOf(bytesOfData(values));
  if (native) native[width === 2 ? "swap16" : width === 4 ? "swap32" : "swap64"]();
  else if (width === 2)
    for (let at = 0; at < view.byteLength; at += 2) view.setInt16(at, view.getInt16(at), true);
  else if (width === 4)
    for (let at = 0; at < view.byteLength; at += 4) view.setInt32(at, view.getInt32(at), true);
  else for (let at = 0; at < view.byteLength; at += 8) view.setBigInt64(at, view.getBigInt64(at), true);
}

export function areEqual<T extends Uint8Array | Int32Array>(a: T, b: T): boolean {
  if (a.length !== b.length || a.at(-1) !== b.at(-1)) return false;
  if (NodeBuffer) return NodeBuffer.compare(bytesOfData(a), bytesOfData(b)) === 0;
  for (let n = 0; n < a.length; n++) if (a[n] !== b[n]) return false;
  return true;
}
