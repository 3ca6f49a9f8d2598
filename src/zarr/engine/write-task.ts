// The writing of one chunk. It runs the same inline and on a worker.
import { fillCells, type Words, wordsOf } from "../../core/indexing/copy.ts";
import type { Placement } from "../../core/indexing/placement.ts";
import { checkChunkBytes } from "../codecs/decode.ts";
import { encodeChunk, isAllFill } from "../codecs/encode.ts";
import { Scratch } from "../codecs/scratch.ts";
import { liesIn, loadChunk, stretchOf } from "./read-task.ts";
import type { Bench, ReadTask } from "./tasks.ts";

/** Its `source` is the old chunk, where some of that must stay. */
export interface WriteTask extends ReadTask {
  readonly placement: Placement;
  /** Every stored cell is written, so none needs the fill value. */
  readonly isFull: boolean;
  readonly dropsEmpty: boolean;
  /** Where to stage the successor of the file `name`. Without it, the task gives the encoded chunk back. */
  readonly temporary: string | undefined;
}

/** Encoding may wait for a codec, so each chunk under way needs memory of its own. */
const idle: Scratch[] = [];
const MOST_IDLE = 2;

/** The chunk's new cells. */
function merge(bench: Bench, task: WriteTask, scratch: Scratch): Words {
  const { decoder, copier, stats } = bench;
  const { cells, placement } = task;
  const stretch = stretchOf(bench, placement, cells);
  if (stretch) return wordsOf(stretch, decoder.cellBytes);
  const size = checkChunkBytes(cells * decoder.cellBytes);
  const bytes = Array.isArray(decoder.fill) ? undefined : scratch.take(size);
  const old = loadChunk(bench, task, bytes);
  const chunk = bytes ? wordsOf(bytes, decoder.cellBytes) : (old ?? new Array(cells));
  if (!old && !task.isFull) fillCells(chunk, decoder.fill);
  else if (old && bytes && !liesIn(old, bytes)) (chunk as Int32Array).set(old as Int32Array);
  copier?.copy(chunk, placement);
  stats.copies++;
  return chunk;
}

/** Gives undefined for a chunk that need not be stored, and no bytes for one that it has staged. */
export async function writeChunk(bench: Bench, task: WriteTask): Promise<Uint8Array | undefined> {
  const { decoder, disk, stats } = bench;
  const scratch = idle.pop() ?? new Scratch();
  try {
    bench.checkArray?.();
    const chunk = merge(bench, task, scratch);
    const encoding =
      task.dropsEmpty && isAllFill(chunk, decoder) ? undefined : encodeChunk(chunk, decoder.format);
    // Without a codec it must not wait, since a worker may then hold the caller's memory only until it returns.
    const encoded = encoding instanceof Promise ? await encoding : encoding;
    bench.checkArray?.();
    if (encoded) stats.encodes++;
    if (!encoded || task.temporary === undefined) return liesIn(chunk, encoded) ? encoded?.slice() : encoded;
    disk?.stage(task.name, [encoded], task.temporary);
    stats.bytesWritten += encoded.length;
    return new Uint8Array(0);
  } finally {
    if (idle.length < MOST_IDLE) idle.push(scratch);
  }
}
