import { inflateSync, zlibSync } from "fflate";

export { crc32 } from "./crc32.ts";

/** Inflates a raw stream, or gives undefined if it holds more than `size` bytes. Throws if it is damaged. */
export function inflate(bytes: Uint8Array, size: number): Uint8Array | undefined {
  // fflate drops what does not fit, so only a spare byte shows that there was more.
  const inflated = inflateSync(bytes, { out: new Uint8Array(size + 1) });
  return inflated.length > size ? undefined : inflated;
}

export function compressZlib(bytes: Uint8Array): Uint8Array {
  return zlibSync(bytes, { level: 4 });
}
