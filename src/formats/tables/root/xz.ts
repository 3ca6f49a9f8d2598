// The .xz container around LZMA2, for browsers and for systems without liblzma.

import { decodeText, uint32At } from "../../../core/bytes.ts";
import { crc32 } from "../../../core/checksums.ts";
import { roundUp } from "../../../core/numbers.ts";
import { damaged, overflow } from "../../../io/compression/contract.ts";
import { LzmaDecoder } from "./lzma.ts";

const STREAM_HEADER = 12;
/** ROOT's checksum. Others are passed over. */
const CRC32 = 1;
/** The first byte of a chunk: the kinds from which on it resets more. */
const CHUNK = { storedAfresh: 1, stored: 2, packed: 0x80, newState: 0xa0, newSettings: 0xc0, afresh: 0xe0 };

export function decodeXz(source: Uint8Array, target: Uint8Array): number {
  if (decodeText(source.subarray(1, 6), "latin1") !== "7zXZ\0")
    damaged("LZMA", "it does not start as a stream does");
  const check = source[7];
  let [at, written] = [STREAM_HEADER, 0];
  // A zero in place of a block's header starts the index, which says nothing new.
  while (source[at] !== 0) {
    if (at >= source.length) damaged("LZMA", "it is cut short");
    if ((source[at + 1] & 3) !== 0) damaged("LZMA", "it has filters that ROOT does not use");
    at += 4 * (source[at] + 1);
    const block = decodeChunks(source.subarray(at), target.subarray(written));
    at += roundUp(block.read, 4);
    if (check === CRC32 && crc32(target.subarray(written, written + block.written)) !== uint32At(source, at))
      damaged("LZMA", "it fails its checksum");
    at += check === 0 ? 0 : 2 << Math.ceil(check / 3);
    written += block.written;
  }
  return written;
}

function decodeChunks(source: Uint8Array, target: Uint8Array): { read: number; written: number } {
  const sizeAt = (at: number): number => ((source[at] << 8) | source[at + 1]) + 1;
  let [at, written, dictionary] = [0, 0, 0];
  let decoder: LzmaDecoder | undefined;
  for (let kind = source[0]; kind !== 0; kind = source[at]) {
    const isPacked = kind >= CHUNK.packed;
    const size = sizeAt(at + 1) + (isPacked ? (kind & 31) << 16 : 0);
    const start = at + (kind >= CHUNK.newSettings ? 6 : isPacked ? 5 : 3);
    const end = start + (isPacked ? sizeAt(at + 3) : size);
    if (end > source.length || (!isPacked && kind > CHUNK.stored))
      damaged("LZMA", "a chunk is cut short, or of no known kind");
    if (written + size > target.length) overflow("LZMA", target);
    if (kind === CHUNK.storedAfresh || kind >= CHUNK.afresh) dictionary = written;
    if (kind >= CHUNK.newSettings) decoder = new LzmaDecoder(source[start - 1]);
    else if (kind >= CHUNK.newState) decoder &&= new LzmaDecoder(decoder.properties);
    const body = source.subarray(start, end);
    if (!isPacked) target.set(body, written);
    else if (decoder) decoder.decode(body, target.subarray(dictionary, written + size), written - dictionary);
    else damaged("LZMA", "its first chunk has no settings");
    [at, written] = [end, written + size];
  }
  return { read: at + 1, written };
}
