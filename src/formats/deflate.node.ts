// Node's own zlib is several times faster than JavaScript's, and costs nothing to import.
import zlib from "node:zlib";
import { crc32 as portableCrc32 } from "./crc32.ts";

/** zlib has had it since Node 20.15. */
export const crc32: (bytes: Uint8Array) => number = zlib.crc32 ?? portableCrc32;

/** Inflates a raw stream, or gives undefined if it holds more than `size` bytes. Throws if it is damaged. */
export function inflate(bytes: Uint8Array, size: number): Uint8Array | undefined {
  try {
    // One chunk with room to spare is returned without being copied.
    const limits = { maxOutputLength: size + 1, chunkSize: Math.max(size + 1, 16_384) };
    const { buffer, byteOffset, length } = zlib.inflateRawSync(bytes, limits);
    return length > size ? undefined : new Uint8Array(buffer, byteOffset, length);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") return undefined;
    throw error;
  }
}

export function compressZlib(bytes: Uint8Array): Uint8Array {
  return zlib.deflateSync(bytes, { level: 4, chunkSize: 256 * 1024 });
}
