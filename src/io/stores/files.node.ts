// Local files, read and replaced synchronously, which for a small one is several times faster. Any thread may.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { explainFileError } from "../../core/paths.ts";
import type { Disk } from "./store.ts";

/** One read may not pass 2 GiB. */
const READ_BYTES = 2 ** 30;
const spareByte = new Uint8Array(1);

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

/** Fills as much of `target` as the file has from `offset` on. */
export function readInto(
  descriptor: number,
  target: Uint8Array,
  offset: number,
  expected?: number,
): Uint8Array {
  let filled = 0;
  for (let count = 1; count > 0 && filled < target.length && filled !== expected; filled += count)
    count = fs.readSync(
      descriptor,
      target,
      filled,
      Math.min(READ_BYTES, target.length - filled),
      offset + filled,
    );
  return filled === target.length ? target : target.subarray(0, filled);
}

/** Undefined if there is no such file. A link that leads nowhere stands for data that has not been fetched. */
export function openFile(path: string): number | undefined {
  try {
    return fs.openSync(path, "r");
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
    if (fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
      throw new Error("it is a link that leads nowhere");
    return undefined;
  }
}

export function temporaryBeside(path: string): string {
  return join(dirname(path), `.nearfield-${Math.random().toString(36).slice(2)}.partial`);
}

export function explaining<T>(action: string, path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    return explainFileError(action, path, error);
  }
}

function writeNew(path: string, bytes: Uint8Array): void {
  try {
    fs.writeFileSync(path, bytes, { flag: "wx" });
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, bytes, { flag: "wx" });
  }
}

export const disk: Disk = {
  read: (path, room, expected) =>
    explaining("read", path, () => {
      const descriptor = openFile(path);
      if (descriptor === undefined) return undefined;
      try {
        const bytes = readInto(descriptor, room, 0, expected);
        if (bytes.length < room.length || readInto(descriptor, spareByte, room.length).length === 0)
          return bytes;
        return readInto(descriptor, new Uint8Array(fs.fstatSync(descriptor).size), 0);
      } finally {
        fs.closeSync(descriptor);
      }
    }),

  readPart: (path, descriptor, offset, room) =>
    explaining("read", path, () => readInto(descriptor, room, offset)),

  replace: (path, bytes) =>
    explaining("write", path, () => {
      const temporary = temporaryBeside(path);
      try {
        writeNew(temporary, bytes);
        fs.renameSync(temporary, path);
      } catch (error) {
        if (fs.existsSync(temporary)) fs.unlinkSync(temporary);
        throw error;
      }
    }),

  remove: (path) => explaining("delete", path, () => fs.rmSync(path, { force: true })),
};
