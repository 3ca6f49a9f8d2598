// Compressors: the system's libraries where present, and portable code elsewhere.
import { platform } from "#compression";
import { fail } from "../../core/errors.ts";
import { encodeLz4 } from "./lz4.ts";
import { refuseWithoutZstd } from "./zstd-room.ts";

/** The input and the output must both fit its memory. */
const MOST_PORTABLE_BYTES = 2 ** 29;

/** The portable build writes no checksum, which is optional in every frame. */
export async function compressZstd(source: Uint8Array, level: number, checksum = false): Promise<Uint8Array> {
  const { zstd } = platform.libraries();
  if (zstd) return zstd.compress(source, level, checksum);
  if (platform.compressZstd) return platform.compressZstd(source, level, checksum);
  if (source.length > MOST_PORTABLE_BYTES)
    fail(
      "LIMIT_EXCEEDED",
      "Without the system's libzstd, zstd compresses at most 512 MiB at once. Use smaller chunks.",
    );
  const { loadZstd } = await import("./zstd.ts");
  return (await loadZstd().catch(refuseWithoutZstd)).compress(source, level);
}

/** A raw block. A `level` above 0 trades time for size, where the system's library is present. */
export function compressLz4(source: Uint8Array, level = 0): Uint8Array {
  return platform.libraries().lz4?.compress(source, level) ?? encodeLz4(source);
}
