// Keeps the kernel cache within its cap. Any file may go at any time, since a missing one is only compiled again.
import { lstat, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { roundUp } from "../../../core/numbers.ts";

/** Several thousand kernels. */
const MOST_BYTES = 128 * 2 ** 20;
const BLOCK_BYTES = 4096;
const HASH_LENGTH = 64;

/** An empty file, whose age tells every process when the folder was last pruned. */
const STAMP = "pruned";
const PRUNE_EVERY_MILLISECONDS = 10 * 60_000;
/** A draft this old was left by a process that was killed. */
const ABANDONED_MILLISECONDS = 24 * 3_600_000;

const [OBJECT, POINTER, DRAFT] = [
  /^[0-9a-f]{64}\.(so|o|cubin|json)$/,
  /^[0-9a-f]{64}$/,
  /^[0-9a-f-]{36}\.tmp$/,
];

interface Entry {
  readonly path: string;
  readonly bytes: number;
  readonly lastUse: number;
}

/** Removes the files that were used longest ago, and never one that is not the cache's own. */
export async function pruneIfDue(folder: string): Promise<void> {
  const stamp = await lstat(join(folder, STAMP)).catch(() => undefined);
  if (stamp && Math.abs(Date.now() - stamp.mtimeMs) < PRUNE_EVERY_MILLISECONDS) return;
  await writeFile(join(folder, STAMP), "");

  const entries: Entry[] = [];
  for (const name of await readdir(folder)) {
    const path = join(folder, name);
    const stats = await lstat(path).catch(() => undefined);
    if (!stats?.isFile()) continue;
    // Every use reads the file. Where reading leaves no time, the oldest go first.
    const lastUse = Math.max(stats.atimeMs, stats.mtimeMs);
    if (OBJECT.test(name) || (POINTER.test(name) && stats.size === HASH_LENGTH))
      entries.push({ path, bytes: roundUp(stats.size, BLOCK_BYTES), lastUse });
    else if (DRAFT.test(name) && Date.now() - lastUse > ABANDONED_MILLISECONDS)
      await rm(path, { force: true });
  }

  let kept = 0;
  for (const { path, bytes } of entries.sort((a, b) => b.lastUse - a.lastUse)) {
    kept += bytes;
    if (kept > MOST_BYTES) await rm(path, { force: true });
  }
}
