// Ranges of a file's bytes, wherever it is.

import { openRanges } from "#disk";
import { onHugePages } from "#huge-pages";
import { fail } from "../core/errors.ts";
import { showPath } from "../core/paths.ts";
import { formatBytes } from "../core/text.ts";
import { type Arena, FRESH } from "./arena.ts";
import { MOST_FILE_BYTES } from "./dataset.ts";
import { type FileSource, readBlob } from "./sources.ts";

export interface Input {
  readonly size: number;
  /** A view of the file if it is in memory, and otherwise a copy in `arena`. */
  read(start: number, length: number, arena?: Arena): Promise<Uint8Array>;
  /** Only a file on disk has this, which saves a copy. */
  readonly fill?: (target: Uint8Array, start: number) => Promise<void>;
}

/** A file on disk as it was when it was first opened. */
export interface DiskFile {
  readonly place: string;
  readonly stamp: string;
}

export type Origin = DiskFile | Uint8Array | Blob;

export async function originOf(source: FileSource): Promise<Origin> {
  if (typeof source !== "string") return source;
  const { place, stamp, close } = await openRanges(source);
  close();
  return { place, stamp };
}

export function inMemory(bytes: Uint8Array): Input {
  return bounded(bytes.length, async (start, length) => bytes.subarray(start, start + length));
}

export async function withInput<T>(origin: Origin, work: (input: Input) => Promise<T>): Promise<T> {
  if (origin instanceof Uint8Array) return work(inMemory(origin));
  if (origin instanceof Blob)
    return work(bounded(origin.size, (start, length) => readBlob(origin.slice(start, start + length))));
  const { size, stamp, fill, close } = await openRanges(origin.place);
  try {
    if (stamp !== origin.stamp)
      fail("FILE_ACCESS", `Cannot read ${showPath(origin.place)}: it has changed since it was opened.`);
    const input = bounded(size, async (start, length, arena = FRESH) => {
      const bytes = arena.take("uint8", length);
      await fill(bytes, start);
      return bytes;
    });
    return await work({ ...input, fill });
  } finally {
    close();
  }
}

/** All the bytes from `start` on, which may be more than `read` takes. */
export async function readRest({ size, read, fill }: Input, start = 0): Promise<Uint8Array> {
  if (!fill) return read(start, size - start);
  if (size - start > MOST_FILE_BYTES)
    fail("LIMIT_EXCEEDED", `The file takes ${formatBytes(size)}; the limit is 4 GiB.`);
  const bytes = onHugePages(new Uint8Array(size - start));
  await fill(bytes, start);
  return bytes;
}

function bounded(size: number, read: Input["read"]): Input {
  return {
    size,
    async read(start, length, arena) {
      if (!(start >= 0 && length >= 0))
        fail("INVALID_FILE", "The file is damaged: it refers to bytes before its start.");
      if (start + length > size)
        fail(
          "INVALID_FILE",
          `The file is cut short or damaged: it refers to byte ${start + length}, but ends at ${size}.`,
        );
      return read(start, length, arena);
    },
  };
}
