// Ranges of a file's bytes, wherever it is.

import { openRanges } from "#disk";
import { fail } from "../../core/errors.ts";
import { showPath } from "../../core/paths.ts";
import { readBlob } from "../sources.ts";
import { type Arena, FRESH } from "./arena.ts";

export interface Input {
  readonly size: number;
  /** A view of the file if it is in memory, and otherwise a copy in `arena`. */
  read(start: number, length: number, arena?: Arena): Promise<Uint8Array>;
}

/** A file on disk as it was when its table was opened. */
export interface DiskFile {
  readonly place: string;
  readonly stamp: string;
}

export type Origin = DiskFile | Uint8Array | Blob;

export function damaged(problem: string, cause?: unknown): never {
  return fail("INVALID_FILE", `The file is damaged: ${problem}.`, cause);
}

export async function findFile(path: string): Promise<DiskFile> {
  const { place, stamp, close } = await openRanges(path);
  close();
  return { place, stamp };
}

export async function withInput<T>(origin: Origin, work: (input: Input) => Promise<T>): Promise<T> {
  if (origin instanceof Uint8Array)
    return work(bounded(origin.length, async (start, length) => origin.subarray(start, start + length)));
  if (origin instanceof Blob)
    return work(bounded(origin.size, (start, length) => readBlob(origin.slice(start, start + length))));
  const file = await openRanges(origin.place);
  try {
    if (file.stamp !== origin.stamp)
      fail("FILE_ACCESS", `Cannot read ${showPath(origin.place)}: it has changed since it was opened.`);
    return await work(
      bounded(file.size, async (start, length, arena = FRESH) => {
        const bytes = arena.take("uint8", length);
        await file.fill(bytes, start);
        return bytes;
      }),
    );
  } finally {
    file.close();
  }
}

function bounded(size: number, read: Input["read"]): Input {
  return {
    size,
    async read(start, length, arena) {
      if (!(start >= 0 && length >= 0)) damaged("it refers to bytes before its start");
      if (start + length > size)
        fail(
          "INVALID_FILE",
          `The file is cut short or damaged: it refers to byte ${start + length}, but ends at ${size}.`,
        );
      return read(start, length, arena);
    },
  };
}
