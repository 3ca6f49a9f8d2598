// Runs native jobs on a worker.
import { type Entry, type Job, workOn } from "../cpu/job.ts";
import { loadEntry, throughGate } from "./loader.ts";

const entries = new Map<string, Entry>();

export function runJob(job: Job<string, Int32Array>): void {
  const entryAt = (path: string): Entry => {
    const entry = entries.get(path) ?? throughGate(job.context, () => loadEntry(path));
    entries.set(path, entry);
    return entry;
  };
  workOn(job, job.programs.map(entryAt));
}
