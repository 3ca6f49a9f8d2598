// Turns at changing one file, between processes. A lock is a hidden folder that holds its owner's new file. So
// breaking the lock of an owner that is dead or suspended also takes away what that owner could rename into place.

import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LEASE_MILLISECONDS } from "../stores/store.ts";
import { codeOf } from "./paths.node.ts";
import { discard, temporaryIn } from "./replace.node.ts";

const LONGEST_PAUSE_MILLISECONDS = 20;

function take(lock: string): string | undefined {
  const temporary = temporaryIn(lock);
  try {
    if (!fs.existsSync(dirname(lock))) fs.mkdirSync(dirname(lock), { recursive: true });
    fs.mkdirSync(lock);
    fs.writeFileSync(temporary, "");
    // The folder may have been broken and made again by another in between.
    if (fs.readdirSync(lock).length === 1) return temporary;
  } catch (error) {
    if (codeOf(error) === "EEXIST" && fs.existsSync(dirname(lock))) return undefined;
    if (codeOf(error) !== "ENOENT") {
      release(temporary);
      throw error;
    }
  }
  release(temporary);
  return undefined;
}

/** Gives the empty file that is to replace `path`. `losses` counts the turns that the caller has lost so far. */
export async function acquire(path: string, losses: number, check: () => void): Promise<string> {
  const lock = join(dirname(path), `.nearfield-${basename(path)}.partial`);
  // It doubles, so that writers whose thread is busy for long get through in the end.
  const lease = LEASE_MILLISECONDS * 2 ** losses;
  for (let holder: number | undefined, since = 0; ; await sleep(Math.random() * LONGEST_PAUSE_MILLISECONDS)) {
    check();
    const temporary = take(lock);
    if (temporary) return temporary;
    const made = fs.statSync(lock, { throwIfNoEntry: false })?.mtimeMs;
    // A file server's clock may be ahead of ours.
    if (made !== holder) [holder, since] = [made, Math.min(made ?? Infinity, Date.now())];
    if (made !== undefined && Date.now() - since > lease) discard(lock);
  }
}

/** Shows that the holder is alive, until the function that it gives is called. */
export function keepAlive(temporary: string): () => void {
  const touch = (): void => fs.utimes(dirname(temporary), new Date(), new Date(), () => undefined);
  const timer = setInterval(touch, LEASE_MILLISECONDS / 4).unref();
  return () => clearInterval(timer);
}

export function release(temporary: string): void {
  discard(temporary);
  try {
    fs.rmdirSync(dirname(temporary));
  } catch {
    // It is gone, or another's by now.
  }
}
