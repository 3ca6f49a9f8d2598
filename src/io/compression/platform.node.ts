import zlib from "node:zlib";
import { crc32 } from "../../core/checksums.ts";
import { messageOf } from "../../core/errors.ts";
import { type CompressionPlatform, damaged, overflow, type SystemLibraries } from "./contract.ts";
import { bindLibraries, ZSTD_CHECKSUM, ZSTD_LEVEL } from "./libraries.node.ts";

const INFLATERS = { gzip: zlib.gunzipSync, zlib: zlib.inflateSync, deflate: zlib.inflateRawSync };
const DEFLATERS = { gzip: zlib.gzipSync, zlib: zlib.deflateSync, deflate: zlib.deflateRawSync };

/** Since Node 22.15. */
const { zstdCompressSync } = zlib as {
  zstdCompressSync?: (source: Uint8Array, options: object) => Uint8Array;
};

let libraries: SystemLibraries | undefined;

export const platform: CompressionPlatform = {
  libraries() {
    libraries ??= bindLibraries();
    return libraries;
  },

  inflate(wrapper, source, target) {
    let inflated: Uint8Array | undefined;
    try {
      // One chunk with room to spare is returned without being copied.
      const room = target.length + 1;
      inflated = INFLATERS[wrapper](source, { maxOutputLength: room, chunkSize: Math.max(room, 16_384) });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ERR_BUFFER_TOO_LARGE")
        damaged(wrapper, messageOf(error), error);
    }
    if (!inflated || inflated.length > target.length) overflow(wrapper, target);
    target.set(inflated);
    return inflated.length;
  },

  // A copy, since a Buffer's `slice` would not be one, and since it holds on to its whole chunk.
  deflate: (wrapper, source, level) =>
    new Uint8Array(DEFLATERS[wrapper](source, { level, chunkSize: 2 ** 18 })),

  compressZstd:
    zstdCompressSync &&
    ((source, level, checksum) => {
      const params = { [ZSTD_LEVEL]: level, [ZSTD_CHECKSUM]: Number(checksum) };
      return new Uint8Array(
        zstdCompressSync(source, { params, pledgedSrcSize: source.length, chunkSize: 2 ** 18 }),
      );
    }),

  // zlib has had it since Node 20.15.
  crc32: zlib.crc32 ?? crc32,
};
