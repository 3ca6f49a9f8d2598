// In browsers workers only decode, which keeps the encoders out of their bundle.
import { type Batch, runBatch } from "./batches.ts";
import { readChunk } from "./read-task.ts";

export async function zarrTasks(): Promise<object> {
  return { run: (batch: Batch) => runBatch(batch, {}, readChunk) };
}
