// Hands the decoding of files on disk to workers.
import { platform } from "#compression";
import { host } from "#threads";
import { LIMITS } from "../../core/limits.ts";
import { newGate } from "../../engine/devices/native/loader.ts";
import { runOnWorker } from "../../engine/threads/pool.ts";
import { workersHaveRoomForZstd } from "../../io/compression/zstd-room.ts";
import type { Arena } from "../arena.ts";
import { decodeJob, type Job } from "./decode.ts";
import type { Column } from "./source.ts";
import type { Reply, Request } from "./task.node.ts";

/** A kernel waits for all of its workers, so it would stall behind a decoder that shared one. */
const FIRST_SLOT = LIMITS.threads;
const MODULE = new URL("./task.node.js", import.meta.url).href;

const loads: number[] = Array(LIMITS.threads).fill(0);
let gate: Int32Array | undefined;

export async function decodeElsewhere(job: Job, results: Arena, threads: number): Promise<Column[]> {
  if (!workersHaveRoomForZstd()) return decodeJob(job, results);
  // Workers may load the system's libraries only after the main thread has.
  platform.libraries();
  gate ??= newGate();
  const worker = loads.indexOf(Math.min(...loads.slice(0, Math.min(threads, host.mostThreads()))));
  const input: Request = { job, buffers: results.buffers, gate };
  loads[worker]++;
  try {
    const reply = (await runOnWorker(FIRST_SLOT + worker, {
      module: MODULE,
      name: "decodeOnWorker",
      input,
    })) as Reply;
    results.buffers = reply.buffers;
    return reply.columns;
  } finally {
    loads[worker]--;
  }
}
