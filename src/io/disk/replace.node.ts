// The one way in which a local file is replaced: written under a hidden name, flushed, and renamed into place.

import * as fs from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { eachAtOnce } from "../../core/eventually.ts";
import { explainFileError } from "../../core/paths.ts";
import { nextTurn } from "../../core/runtime.ts";
import { codeOf, explaining } from "./paths.node.ts";

/** One write may not pass 2 GiB. */
const WRITE_BYTES = 2 ** 30;
/** A file system commits the flushes that wait together. */
const FLUSHES_AT_ONCE = 32;
/** Windows refuses to rename what a reader, an indexer or a virus scanner has open. They get about 5 s to let go. */
const BUSY = { codes: ["EPERM", "EACCES", "EBUSY"], tries: 9, firstMilliseconds: 10 };

export function temporaryIn(folder: string): string {
  return join(folder, `.nearfield-${Math.random().toString(36).slice(2)}.partial`);
}

export function temporaryBeside(path: string): string {
  return temporaryIn(dirname(path));
}

/** What a writer that was killed may leave. */
export function isTemporary(name: string): boolean {
  return /^\.nearfield-.*\.partial$/.test(name);
}

export function writeAt(descriptor: number, bytes: Uint8Array, offset: number): void {
  for (let done = 0; done < bytes.length; )
    done += fs.writeSync(descriptor, bytes, done, Math.min(WRITE_BYTES, bytes.length - done), offset + done);
}

/** For what was not needed after all. The fault that led here matters more than a failure of this. */
export function discard(path: string): void {
  try {
    fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  } catch {
    // It stays hidden.
  }
}

export function writePieces(path: string, flag: "wx" | "r+", pieces: readonly Uint8Array[]): void {
  const descriptor = fs.openSync(path, flag);
  try {
    let offset = 0;
    for (const piece of pieces) {
      writeAt(descriptor, piece, offset);
      offset += piece.length;
    }
  } finally {
    fs.closeSync(descriptor);
  }
}

export function stage(
  path: string,
  pieces: readonly Uint8Array[],
  temporary = temporaryBeside(path),
): string {
  return explaining("write", path, () => {
    try {
      if (!fs.existsSync(dirname(path))) fs.mkdirSync(dirname(path), { recursive: true });
      writePieces(temporary, "wx", pieces);
      return temporary;
    } catch (error) {
      discard(temporary);
      throw error;
    }
  });
}

/** As `stage`, on another thread. */
export async function stageLarge(path: string, pieces: readonly Uint8Array[]): Promise<string> {
  const temporary = stage(path, []);
  try {
    await writeFile(temporary, pieces, { flag: "r+" });
    return temporary;
  } catch (error) {
    discard(temporary);
    return explainFileError("write", path, error);
  }
}

async function flushOne(path: string): Promise<void> {
  let descriptor: number | undefined;
  try {
    // Windows flushes only what is open for writing, and no folder.
    descriptor = fs.openSync(path, process.platform === "win32" ? "r+" : "r");
    await new Promise<void>((resolve, reject) =>
      fs.fsync(descriptor as number, (error) => (error ? reject(error) : resolve())),
    );
  } catch (error) {
    // It is gone, or of a kind that this file system cannot flush.
    if (!["ENOENT", "EINVAL", "ENOTSUP", "EISDIR", "EPERM", "EACCES"].includes(codeOf(error) ?? ""))
      throw error;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

let waiting: { paths: Set<string>; done: Promise<void> } | undefined;
let underWay: Promise<unknown> = Promise.resolve();

/** Waits until these files and folders are on the disk. What is asked for during one round goes together in the next. */
export function flush(paths: Iterable<string>): Promise<void> {
  if (!waiting) {
    const round = new Set<string>();
    const done = underWay.then(nextTurn).then(() => {
      waiting = undefined;
      return eachAtOnce(round, FLUSHES_AT_ONCE, flushOne);
    });
    underWay = done.catch(() => undefined);
    waiting = { paths: round, done };
  }
  for (const path of paths) waiting.paths.add(path);
  return waiting.done;
}

/** Of a file or a folder. False if it, or the folder that it was to go to, is gone. */
export async function rename(from: string, to: string): Promise<boolean> {
  for (let tries = 0; ; tries++) {
    try {
      fs.renameSync(from, to);
      return true;
    } catch (error) {
      const code = codeOf(error) ?? "";
      if (code === "ENOENT") return false;
      if (process.platform !== "win32" || !BUSY.codes.includes(code) || tries === BUSY.tries) throw error;
      await sleep(BUSY.firstMilliseconds * 2 ** tries);
    }
  }
}

/** Readies a temporary to take a file's place: with that file's mode, and on the disk before that file goes. */
export function prepare(temporary: string, path: string, isDurable = false): Promise<void> | undefined {
  const old = fs.statSync(path, { throwIfNoEntry: false });
  if (old) keepMode(temporary, old.mode);
  return old || isDurable ? flush([temporary]) : undefined;
}

function keepMode(temporary: string, mode: number): void {
  const own = fs.statSync(temporary, { throwIfNoEntry: false });
  if (own && own.mode !== mode) fs.chmodSync(temporary, mode & 0o777);
}
