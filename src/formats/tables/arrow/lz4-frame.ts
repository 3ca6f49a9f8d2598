// LZ4's frame: a header, then blocks that may refer to the ones before them.

import { uint32At } from "../../../core/bytes.ts";
import { type Decompress, damaged, overflow } from "../../../io/compression/contract.ts";
import { decodeLz4 } from "../../../io/compression/lz4.ts";
import { copyBytes } from "../bulk.ts";

const MAGIC = 0x184d2204;
const FLAGS = { dictionary: 1, contentSize: 8, blockChecksums: 16, independent: 32 };
const UNCOMPRESSED = 2 ** 31;

export function lz4Frames(decodeBlock: Decompress): Decompress {
  return (source, target) => {
    const flags = source[4];
    if (uint32At(source, 0) !== MAGIC || flags & FLAGS.dictionary)
      damaged("LZ4", "it does not start as a frame does");
    let written = 0;
    for (
      let at = flags & FLAGS.contentSize ? 15 : 7, head = uint32At(source, at);
      head !== 0;
      head = uint32At(source, at)
    ) {
      const end = at + 4 + (head % UNCOMPRESSED);
      if (end > source.length) damaged("LZ4", "it is cut short");
      const block = source.subarray(at + 4, end);
      if (head >= UNCOMPRESSED) {
        if (written + block.length > target.length) overflow("LZ4", target);
        copyBytes(block, target.subarray(written, written + block.length));
        written += block.length;
      } else if (flags & FLAGS.independent || written === 0)
        written += decodeBlock(block, target.subarray(written));
      else written = decodeLz4(block, target, written);
      at = end + (flags & FLAGS.blockChecksums ? 4 : 0);
    }
    return written;
  };
}
