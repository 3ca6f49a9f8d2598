// Decompressors from bytes into a given buffer: the system's libraries where present, and portable code elsewhere.

import { platform } from "#compression";
import { uint32At } from "../../core/bytes.ts";
import { type Decompress, damaged, Overflow, overflow, type Wrapper } from "./contract.ts";
import { decodeLz4 } from "./lz4.ts";
import { decodeSnappy } from "./snappy.ts";

/** `lz4` and `snappy` are raw blocks, `zstd` is one or more frames, and `deflate` has no wrapper. */
export type Decompressors = Readonly<Record<"zstd" | "lz4" | "snappy" | Wrapper, Decompress>>;

const ZSTD_MAGIC = 0xfd2fb528;

/** What the system's library refuses goes to the portable code, which says what is wrong with it. */
export function preferring(fast: Decompress | undefined, portable: Decompress): Decompress {
  if (!fast) return portable;
  return (source, target) => {
    const length = fast(source, target);
    return length >= 0 ? length : portable(source, target);
  };
}

/** The decoded size that the first frame declares, if it does. */
function declaredZstdSize(source: Uint8Array): number | undefined {
  const descriptor = source[4];
  const isOneSegment = (descriptor & 32) !== 0;
  const width = [isOneSegment ? 1 : 0, 2, 4, 8][descriptor >> 6];
  const at = (isOneSegment ? 5 : 6) + [0, 1, 2, 4][descriptor & 3];
  const value = source.subarray(at, at + width).reduceRight((sum, byte) => sum * 256 + byte, 0);
  return width === 0 ? undefined : value + (width === 2 ? 256 : 0);
}

function refuseZstd(source: Uint8Array, target: Uint8Array): never {
  if (uint32At(source, 0) !== ZSTD_MAGIC) damaged("zstd", "it does not start as a frame does");
  const size = declaredZstdSize(source);
  if (size !== undefined && size > target.length) overflow("zstd", target);
  if (size !== undefined) damaged("zstd", "it is cut short or corrupt");
  throw new Overflow(
    "INVALID_FILE",
    `The zstd data is damaged, or inflates past its declared ${target.length} bytes.`,
  );
}

export function inflater(wrapper: Wrapper): Decompress {
  const { deflate } = platform.libraries();
  return preferring(
    deflate && ((source, target) => deflate.decompress(wrapper, source, target)),
    (source, target) => platform.inflate(wrapper, source, target),
  );
}

/** Without the portable decoder, zstd is decoded only where the system has the library. */
export function decodersWith(portableZstd: Decompress | undefined): Decompressors {
  const { zstd, lz4, snappy } = platform.libraries();
  return {
    zstd: preferring(zstd?.decompress ?? portableZstd, refuseZstd),
    lz4: preferring(lz4?.decompress, decodeLz4),
    snappy: preferring(snappy?.decompress, decodeSnappy),
    gzip: inflater("gzip"),
    zlib: inflater("zlib"),
    deflate: inflater("deflate"),
  };
}
