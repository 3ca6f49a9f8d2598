// Workers take as long to start as a command's code takes to load, so for a large file both happen at once.

import { statSync } from "node:fs";
import { threadCount } from "../engine/devices/device.ts";
import { startWorkers } from "../engine/threads/pool.ts";
import type { DeviceFlags } from "./flags.ts";

/** A smaller file may be done before they are ready. */
const LEAST_BYTES = 2 ** 22;

export function startEarlyFor(path: string, { threads }: DeviceFlags): void {
  try {
    if (statSync(path).size >= LEAST_BYTES) startWorkers(threadCount(threads));
  } catch {
    // It is no plain path, or the command will say what is wrong.
  }
}
