import { platform } from "#compression";
import { bytesOfData, concatenate } from "../../core/bytes.ts";
import { encodeBloscLz } from "../../io/compression/blosclz.ts";
import { compressLz4, compressZstd } from "../../io/compression/compress.ts";
import { encodeSnappy } from "../../io/compression/snappy.ts";
import type { BloscSettings } from "../metadata/model.ts";
import { FLAGS, FORMATS, HEADER_BYTES, shuffleOf, streamCount } from "./blosc.ts";

type Compress = (source: Uint8Array, level: number) => Uint8Array | Promise<Uint8Array>;

const COMPRESSORS: Readonly<Record<BloscSettings["compressor"], Compress>> = {
  blosclz: encodeBloscLz,
  lz4: (source) => compressLz4(source),
  lz4hc: compressLz4,
  snappy: encodeSnappy,
  zlib: (source, level) => platform.deflate("zlib", source, level),
  zstd: (source, level) => compressZstd(source, 2 * level - 1),
};

/** It stays in the second-level cache between the shuffle and the compressor. */
const USUAL_BLOCK_BYTES = 2 ** 18;

function headerOf(flags: number, width: number, sizes: readonly number[]): Uint8Array {
  return concatenate([Uint8Array.of(2, 1, flags, width), bytesOfData(Uint32Array.from(sizes))]);
}

export async function encodeBlosc(source: Uint8Array, settings: BloscSettings): Promise<Uint8Array> {
  const { compressor, level } = settings;
  const size = source.length;
  const width = settings.typeSize > 255 ? 1 : settings.typeSize;
  const wanted = Math.min(size, Math.max(128, settings.blockSize || USUAL_BLOCK_BYTES));
  const blockSize = wanted < 8 * width ? wanted : wanted - (wanted % (8 * width));
  const splits = settings.shuffle === "shuffle" && compressor !== "zstd" && compressor !== "zlib";
  const flags =
    (FORMATS.indexOf(compressor === "lz4hc" ? "lz4" : compressor) << 5) |
    (settings.shuffle === "noshuffle" ? 0 : FLAGS[settings.shuffle]) |
    (splits ? 0 : FLAGS.unsplit);
  const shuffle = shuffleOf(flags, width);
  const shuffled = new Uint8Array(shuffle ? blockSize : 0);
  const starts: number[] = [];
  const parts: Uint8Array[] = [];
  let total = HEADER_BYTES + 4 * Math.ceil(size / blockSize);
  for (let done = 0; done < size && level > 0; done += blockSize) {
    const part = source.subarray(done, done + blockSize);
    shuffle?.(part, shuffled, width, false);
    const block = shuffle ? shuffled.subarray(0, part.length) : part;
    const length = block.length / streamCount(flags, width, blockSize, block.length);
    starts.push(total);
    for (let at = 0; at < block.length; at += length) {
      const plain = block.subarray(at, at + length);
      const packed = await COMPRESSORS[compressor](plain, level);
      const stream = packed.length < length ? packed : plain.slice();
      parts.push(bytesOfData(Uint32Array.of(stream.length)), stream);
      total += 4 + stream.length;
    }
  }
  if (level > 0 && total < HEADER_BYTES + size)
    return concatenate([headerOf(flags, width, [size, blockSize, total, ...starts]), ...parts]);
  return concatenate([headerOf(flags | FLAGS.plain, width, [size, blockSize, HEADER_BYTES + size]), source]);
}
