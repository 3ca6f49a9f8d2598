// Node's file system. Files appear whole or not at all.

import { closeSync, openSync, readSync, type Stats, statSync } from "node:fs";
import * as fs from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { onHugePages } from "#huge-pages";
import { fail } from "../core/errors.ts";
import { explainFileError, showPath } from "../core/paths.ts";
import { formatBytes } from "../core/text.ts";
import { MOST_FILE_BYTES } from "./dataset.ts";

export interface OutputFile {
  readonly path: string;
  readonly bytes: Uint8Array;
}

export interface OpenFile {
  readonly size: number;
  /** Differs once the file has been written again. */
  readonly stamp: string;
  /** Its absolute path. */
  readonly place: string;
  fill(target: Uint8Array, start: number): Promise<void>;
  close(): void;
}

/** Where a path leads once links are followed, and the file that is there now. */
interface Target {
  readonly place: string;
  readonly existing: Stats | undefined;
}

interface Staged extends Target {
  readonly path: string;
  readonly temporary: string;
  readonly backup: string;
}

/** One read may not pass 2 GiB. */
const READ_BYTES = 2 ** 30;

export function readBytes(path: string): Promise<Uint8Array> {
  return explaining("read", path, async () => {
    const file = await fs.open(path);
    try {
      const stats = await file.stat();
      if (!stats.isFile()) return new Uint8Array(await file.readFile());
      if (stats.size > MOST_FILE_BYTES)
        fail("LIMIT_EXCEEDED", `${showPath(path)} takes ${formatBytes(stats.size)}; the limit is 4 GiB.`);
      const bytes = onHugePages(new Uint8Array(stats.size));
      let filled = 0;
      while (filled < bytes.length) {
        const { bytesRead } = await file.read(bytes.subarray(filled, filled + READ_BYTES));
        if (bytesRead === 0) break;
        filled += bytesRead;
      }
      return bytes.subarray(0, filled);
    } finally {
      await file.close();
    }
  });
}

/** Fails as writing to `path` would, so that it can be known before the work is done. */
export async function checkWritable(path: string): Promise<void> {
  await explaining("write", path, () => findTarget(path));
}

/** Writes all of the files or none. A file that is replaced keeps its mode, and links are written through. */
export async function writeFiles(files: readonly OutputFile[]): Promise<void> {
  const staged: Staged[] = [];
  try {
    for (const { path, bytes } of files) {
      await explaining("write", path, async () => {
        const target = await findTarget(path);
        const stem = join(dirname(target.place), `.nearfield-${Math.random().toString(36).slice(2)}`);
        const temporary = `${stem}.new`;
        staged.push({ ...target, path, temporary, backup: `${stem}.old` });
        const mode = target.existing && target.existing.mode & 0o777;
        await fs.writeFile(temporary, bytes, { flag: "wx", mode });
        // The umask has narrowed it.
        if (mode !== undefined) await fs.chmod(temporary, mode);
      });
    }
    await publish(staged);
  } finally {
    const leftovers = staged.flatMap(({ temporary, backup }) => [temporary, backup]);
    await Promise.allSettled(leftovers.map((path) => fs.unlink(path)));
  }
}

/** Renames each file into place. If one rename fails, those before it are undone. */
async function publish(staged: readonly Staged[]): Promise<void> {
  const published: Staged[] = [];
  try {
    for (const file of staged) {
      await explaining("write", file.path, async () => {
        if (file.existing && file !== staged.at(-1))
          await fs.link(file.place, file.backup).catch(() => fs.copyFile(file.place, file.backup));
        await fs.rename(file.temporary, file.place);
      });
      published.unshift(file);
    }
  } catch (error) {
    for (const { existing, backup, place } of published)
      await Promise.allSettled([existing ? fs.rename(backup, place) : fs.unlink(place)]);
    throw error;
  }
}

async function findTarget(path: string): Promise<Target> {
  const existing = await fs.stat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT" || path === "" || path.endsWith("/")) throw error;
    return undefined;
  });
  if (existing && !existing.isFile()) refuseUnusual(existing);
  const place = existing ? await fs.realpath(path) : await followDanglingLinks(path);
  await fs.access(dirname(place), fs.constants.W_OK | fs.constants.X_OK);
  if (existing) await fs.access(place, fs.constants.W_OK);
  return { place, existing };
}

async function followDanglingLinks(path: string): Promise<string> {
  const folder = await fs.realpath(dirname(path));
  const next = await fs.readlink(path).catch(() => undefined);
  if (next === undefined) return join(folder, basename(path));
  return followDanglingLinks(isAbsolute(next) ? next : folder + sep + next);
}

function explaining<T>(action: "read" | "write", path: string, work: () => Promise<T>): Promise<T> {
  return work().catch((error) => explainFileError(action, path, error));
}

function refuseUnusual(stats: Stats): never {
  throw new Error(stats.isDirectory() ? "it is a folder" : "it is not an ordinary file");
}

/** Reads are synchronous: they are many and small, and long jobs run them on workers. */
export function openRanges(path: string): Promise<OpenFile> {
  return explaining("read", path, async () => {
    const stats = statSync(path);
    if (!stats.isFile()) refuseUnusual(stats);
    const descriptor = openSync(path, "r");
    const fill = (target: Uint8Array, start: number): Promise<void> =>
      explaining("read", path, async () => {
        for (let filled = 0; filled < target.length; ) {
          const count = readSync(
            descriptor,
            target,
            filled,
            Math.min(READ_BYTES, target.length - filled),
            start + filled,
          );
          if (count === 0) throw new Error("it has become shorter since it was opened");
          filled += count;
        }
      });
    return {
      size: stats.size,
      stamp: `${stats.size} ${stats.mtimeMs}`,
      place: resolve(path),
      fill,
      close: () => closeSync(descriptor),
    };
  });
}
