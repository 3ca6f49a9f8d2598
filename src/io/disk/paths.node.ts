// What a local path stands for.

import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { fail, messageOf } from "../../core/errors.ts";
import { explainFileError } from "../../core/paths.ts";
import { isRemote, schemeOf } from "../urls.ts";

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

export function explaining<T>(action: string, path: string, work: () => T): T {
  const explain = (error: unknown): never => explainFileError(action, path, error);
  try {
    const result = work();
    return result instanceof Promise ? (result.catch(explain) as T) : result;
  } catch (error) {
    return explain(error);
  }
}

/** The path that a `file:` URL names. Any other is itself. */
export function localPath(location: string): string {
  try {
    return schemeOf(location) === "file" ? fileURLToPath(location) : location;
  } catch (error) {
    return fail("INVALID_ARGUMENT", `${messageOf(error)}.`, error);
  }
}

/** Absolute, with links followed as far as the path exists. */
export function realPath(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch {
    const whole = resolve(path);
    return dirname(whole) === whole ? whole : join(realPath(dirname(whole)), basename(whole));
  }
}

/** The same for every spelling of a file, which comparing paths would miss where the file system ignores case. */
export function identityOf(location: string): string {
  if (isRemote(location)) return location;
  const path = localPath(location);
  try {
    const { dev, ino } = fs.statSync(path, { bigint: true });
    // Some network drives number no files.
    if (ino > 0n) return `${dev} ${ino}`;
  } catch {
    // It does not exist yet.
  }
  return realPath(path);
}

/** Whether a path is the folder or leads into it. */
export function liesWithin(path: string, folder: string): boolean {
  const wanted = identityOf(folder);
  for (let above = realPath(path); identityOf(above) !== wanted; above = dirname(above))
    if (dirname(above) === above) return false;
  return true;
}

export function isFile(path: string): boolean {
  try {
    return fs.statSync(localPath(path)).isFile();
  } catch {
    return false;
  }
}

export function checkOrdinary(stats: fs.Stats): fs.Stats {
  if (stats.isFile()) return stats;
  throw new Error(stats.isDirectory() ? "it is a folder" : "it is not an ordinary file");
}

/** Differs once the file has been written again or replaced. */
export function versionOf({ ino, size, mtimeMs }: fs.Stats): string {
  return `${ino} ${size} ${mtimeMs}`;
}
