import { platform } from "#compression";
import { loadKoffi, throughGate } from "../../devices/native/loader.ts";
import { disk } from "../stores/files.node.ts";
import { type Batch, type BatchResult, type Reach, runBatch } from "./batches.ts";
import { readChunk } from "./tasks.ts";
import { type WriteTask, writeChunk } from "./write-task.ts";

const reach: Reach = {
  disk,
  borrow: ({ address, byteLength }) => new Uint8Array(loadKoffi().view(BigInt(address), byteLength)),
};

let isReady = false;

export function run(batch: Batch<WriteTask>): Promise<BatchResult<unknown>> {
  if (!isReady && batch.context)
    throughGate(batch.context as Int32Array, () => [loadKoffi(), platform.libraries()]);
  isReady = true;
  return runBatch<WriteTask, unknown>(batch, reach, batch.isWrite ? writeChunk : readChunk);
}
