// A worker's side of decoding. The columns come back as views of shared buffers.
import { platform } from "#compression";
import { throughGate } from "../../engine/devices/native/loader.ts";
import { Arena } from "../arena.ts";
import { decodeJob, type Job } from "./decode.ts";
import type { Column } from "./source.ts";

export interface Request {
  readonly job: Job;
  readonly buffers: ArrayBufferLike[];
  readonly gate: Int32Array;
}

export interface Reply {
  readonly columns: Column[];
  /** Those of the request, and any that were added. */
  readonly buffers: ArrayBufferLike[];
}

export async function decodeOnWorker({ job, buffers, gate }: Request): Promise<Reply> {
  throughGate(gate, platform.libraries);
  return { columns: await decodeJob(job, new Arena("shared", buffers)), buffers };
}
