// Compressors: the system's libraries where present, and portable code elsewhere.
import { platform } from "#compression";
import { encodeLz4 } from "./lz4.ts";

/** The portable build writes no checksum, which is optional in every frame. */
export async function compressZstd(source: Uint8Array, level: number, checksum = false): Promise<Uint8Array> {
  const { zstd } = platform.libraries();
  if (zstd) return zstd.compress(source, level, checksum);
  const { default: Zstd } = await import("numcodecs/zstd");
  // To zstd, level 0 means 3.
  return Zstd.fromConfig({ id: "zstd", level: level || 3 }).encode(source);
}

/** A raw block. A `level` above 0 trades time for size, where the system's library is present. */
export function compressLz4(source: Uint8Array, level = 0): Uint8Array {
  return platform.libraries().lz4?.compress(source, level) ?? encodeLz4(source);
}
