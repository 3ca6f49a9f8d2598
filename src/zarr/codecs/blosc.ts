// Reads Blosc's container, version 1: a header, the start of each block, and blocks of one or more streams.

import { uint32At } from "../../core/bytes.ts";
import { decodeBloscLz } from "../../io/compression/blosclz.ts";
import { type Decompress, damaged, Overflow, overflow } from "../../io/compression/contract.ts";
import type { Decompressors } from "../../io/compression/decompress.ts";
import { Scratch } from "./scratch.ts";
import { type Rows, shuffleBits, shuffleBytes, unshuffleIntoRows } from "./shuffles.ts";

export const HEADER_BYTES = 16;
export const FLAGS = { shuffle: 1, plain: 2, bitshuffle: 4, unsplit: 16 };
/** In the order of the numbers that the header gives them. */
export const FORMATS = ["blosclz", "lz4", "snappy", "zlib", "zstd"] as const;

const shuffled = new Scratch();

/** A whole block is one stream for each byte of a value, where that is worth it. */
export function streamCount(flags: number, width: number, blockSize: number, length: number): number {
  return !(flags & FLAGS.unsplit) && length === blockSize && width <= 16 && blockSize / width >= 128
    ? width
    : 1;
}

export function shuffleOf(flags: number, width: number): typeof shuffleBytes | undefined {
  if (flags & FLAGS.shuffle && width > 1) return shuffleBytes;
  return flags & FLAGS.bitshuffle ? shuffleBits : undefined;
}

function decodeStreams(
  decompress: Decompress,
  source: Uint8Array,
  start: number,
  block: Uint8Array,
  count: number,
): void {
  const length = block.length / count;
  if (!Number.isInteger(length)) damaged("Blosc", "a block is no whole number of values");
  for (let n = 0, at = start; n < count; n++) {
    const end = at + 4 + uint32At(source, at);
    if (at < HEADER_BYTES || end > source.length) damaged("Blosc", "a block lies outside it");
    const [stream, part] = [source.subarray(at + 4, end), block.subarray(n * length, (n + 1) * length)];
    if (stream.length === length) part.set(stream);
    else if (decompress(stream, part) !== length) damaged("Blosc", "a block is too short");
    at = end;
  }
}

interface Header {
  readonly flags: number;
  readonly width: number;
  readonly size: number;
  readonly blockSize: number;
}

function readHeader(source: Uint8Array): Header {
  const [version, , flags, width] = source;
  const [size, blockSize, total] = [uint32At(source, 4), uint32At(source, 8), uint32At(source, 12)];
  if (source.length < HEADER_BYTES || total > source.length) damaged("Blosc", "it is cut short");
  if (version < 1 || version > 2) damaged("Blosc", `its header has the unknown version ${version}`);
  const isSound =
    flags & FLAGS.plain
      ? total === HEADER_BYTES + size
      : FORMATS[flags >> 5] &&
        width > 0 &&
        blockSize > 0 &&
        HEADER_BYTES + 4 * Math.ceil(size / blockSize) <= total;
  return isSound ? { flags, width, size, blockSize } : damaged("Blosc", "its header makes no sense");
}

/** Decodes the block that starts at byte `done` of the data. It is still shuffled. */
function decodeBlock(
  source: Uint8Array,
  { flags, width, blockSize }: Header,
  done: number,
  block: Uint8Array,
  decompressors: Decompressors,
): Uint8Array {
  const format = FORMATS[flags >> 5];
  const start = uint32At(source, HEADER_BYTES + (4 * done) / blockSize);
  try {
    decodeStreams(
      format === "blosclz" ? decodeBloscLz : decompressors[format],
      source,
      start,
      block,
      streamCount(flags, width, blockSize, block.length),
    );
    return block;
  } catch (error) {
    // More room would not help, since the header sets each block's size.
    if (error instanceof Overflow) damaged("Blosc", "a block inflates past its declared size", error);
    throw error;
  }
}

export function decodeBlosc(source: Uint8Array, target: Uint8Array, decompressors: Decompressors): number {
  const header = readHeader(source);
  const { flags, width, size, blockSize } = header;
  if (size > target.length) overflow("Blosc", target);
  if (flags & FLAGS.plain) target.set(source.subarray(HEADER_BYTES, HEADER_BYTES + size));
  const shuffle = shuffleOf(flags, width);
  for (let done = 0; done < size && !(flags & FLAGS.plain); done += blockSize) {
    const part = target.subarray(done, Math.min(size, done + blockSize));
    const block = decodeBlock(
      source,
      header,
      done,
      shuffle ? shuffled.take(part.length) : part,
      decompressors,
    );
    shuffle?.(block, part, width, true);
  }
  return size;
}

/** Where the shuffle can be undone straight into the rows, which saves a copy, does so. Says whether it did. */
export function decodeBloscIntoRows(
  source: Uint8Array,
  rows: Rows,
  decompressors: Decompressors,
  unshuffle = unshuffleIntoRows,
): boolean {
  const header = readHeader(source);
  const { flags, width, size, blockSize } = header;
  const isInFours =
    (width === 4 || width === 8) && blockSize % (4 * width) === 0 && rows.length % width === 0;
  if (
    !isInFours ||
    !(flags & FLAGS.shuffle) ||
    flags & FLAGS.plain ||
    size !== 4 * rows.length * rows.starts.length
  )
    return false;
  for (let done = 0; done < size; done += blockSize) {
    const block = decodeBlock(
      source,
      header,
      done,
      shuffled.take(Math.min(blockSize, size - done)),
      decompressors,
    );
    unshuffle(block, width, rows, done / 4);
  }
  return true;
}
