import { platform } from "#compression";
import { loadKoffi, throughGate } from "../../devices/native/loader.ts";
import { disk } from "../stores/files.node.ts";
import { type Batch, type BatchResult, type Reach, runBatch } from "./batches.ts";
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

const reach: Reach = { disk, borrow };

let isReady = false;

export function run(batch: Batch<WriteTask>): Promise<BatchResult<unknown>> {
  if (!isReady && batch.context)
    throughGate(batch.context as Int32Array, () => [loadKoffi(), platform.libraries()]);
  isReady = true;
  return runBatch<WriteTask, unknown>(batch, reach, batch.isWrite ? writeChunk : readChunk);
}
