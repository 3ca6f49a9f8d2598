import { platform } from "#compression";
import { decompressors } from "../../compression/decompress.ts";
import type { Entry } from "../../devices/cpu/shift.ts";
import { loadEntry, loadKoffi, throughGate } from "../../devices/native/loader.ts";
import { type Unshuffle, unshuffleIntoRows } from "../codecs/shuffles.ts";
import { mayHoldZstd } from "../metadata/model.ts";
import { disk } from "../stores/files.node.ts";
import { type Batch, type BatchResult, runBatch } from "./batches.ts";
import { readChunk } from "./read-task.ts";
import type { Lent } from "./tasks.ts";
import { type WriteTask, writeChunk } from "./write-task.ts";

// V8 counts each view of foreign memory as newly allocated, and collects garbage for every large one. So a few wide
// windows onto the address space are made once, and what is lent is cut from those.
const WINDOW_SPACING = 2 ** 30;
const WINDOW_BYTES = 2 ** 32 - 4096;
const windows = new Map<number, ArrayBuffer>();

function borrow({ address, byteLength }: Lent): Uint8Array {
  const start = Math.max(4096, address - (address % WINDOW_SPACING));
  if (address + byteLength > start + WINDOW_BYTES)
    return new Uint8Array(loadKoffi().view(BigInt(address), byteLength));
  const window = windows.get(start) ?? loadKoffi().view(BigInt(start), WINDOW_BYTES);
  windows.set(start, window);
  return new Uint8Array(window, address - start, byteLength);
}

function nativeUnshuffle(entry: Entry): Unshuffle {
  const addressOf = (data: ArrayBufferView): bigint => loadKoffi().address(data);
  const slots = new BigUint64Array(new ArrayBuffer(128));
  return (block, width, rows, first) => {
    const { words, starts, length } = rows;
    const count = block.length / 4;
    if (width !== 4 || first % length !== 0 || count % length !== 0)
      return unshuffleIntoRows(block, width, rows, first);
    const own = new Float64Array(starts.buffer, 8 * (first / length), count / length);
    slots.set([addressOf(block), addressOf(own), addressOf(words), BigInt(count), BigInt(length)]);
    entry(Number(addressOf(slots)), 0, 0, own.length);
  };
}

let isReady = false;
let unshuffle: Unshuffle | undefined;

export async function run(batch: Batch<WriteTask>): Promise<BatchResult<unknown>> {
  const { gate, unshuffler } = batch.context ?? {};
  if (gate && !isReady) throughGate(gate, () => [loadKoffi(), platform.libraries()]);
  if (gate && unshuffler) unshuffle ??= nativeUnshuffle(throughGate(gate, () => loadEntry(unshuffler)));
  isReady = true;
  return runBatch<WriteTask, unknown>(
    batch,
    { decompressors: await decompressors(mayHoldZstd(batch.format.stages)), disk, borrow, unshuffle },
    batch.isWrite ? writeChunk : readChunk,
  );
}
