import type { Progress } from "../core/progress.ts";
import type { JobStage } from "./plan.ts";

/** It counts tasks, those of an earlier run included. */
export interface JobProgress extends Progress {
  /** The name of the stage under way. */
  readonly stage: string;
  /** Read and written so far, before compression. */
  readonly bytes: number;
  /** To read and write in all. */
  readonly totalBytes: number;
}

/** With `left` tasks of a stage still to do. */
export function progressAt(stages: readonly JobStage[], stage: number, left: number): JobProgress {
  const progress = { done: 0, total: 0, bytes: 0, totalBytes: 0 };
  for (const [n, { tasks, readBytes, writtenBytes }] of stages.entries()) {
    const done = n < stage ? tasks : n === stage ? Math.max(0, tasks - left) : 0;
    progress.done += done;
    progress.total += tasks;
    progress.bytes += Math.round(((readBytes + writtenBytes) * done) / Math.max(1, tasks));
    progress.totalBytes += readBytes + writtenBytes;
  }
  return { ...progress, stage: stages[Math.min(stage, stages.length - 1)].name };
}
