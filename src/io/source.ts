// A file wherever it is: at a path or a URL, in memory, or in a Blob. The code for URLs is loaded on demand.

import { disk } from "#disk";
import { refuse } from "../core/checks.ts";
import { dtypeOf, isTypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { showPath } from "../core/paths.ts";
import { formatBytes } from "../core/text.ts";
import type { DiskFile } from "./disk/disk.ts";
import type { RemoteOptions } from "./remote.ts";
import type { OpenFile } from "./stores/store.ts";
import { extentOf, MOST_FILE_BYTES, readerOf } from "./stores/store.ts";
import { isRemote } from "./urls.ts";

/** A path, an `http(s):`, `s3:` or `file:` URL, the bytes of a file, or a Blob, such as the File that a user drops on a page. */
export type FileSource = string | URL | Uint8Array | Blob;

export type SourceOptions = RemoteOptions & { readonly signal?: AbortSignal };

/** A file that was found. It holds nothing open. */
export type Origin = DiskFile | OpenFile;

/** The request that learns a file's length brings this much, which is where formats look first. */
const HEAD_BYTES = 2 ** 14;

/** A Buffer's `slice` does not copy, so readers are given a plain view. */
export function checkSource(source: unknown): string | Uint8Array | Blob {
  if (typeof source === "string" || source instanceof Blob) return source;
  if (source instanceof URL) return source.href;
  if (!isTypedArray(source) || dtypeOf(source) !== "uint8")
    refuse("The file", "a path, a URL, a Uint8Array or a Blob", source);
  return new Uint8Array(source.buffer, source.byteOffset, source.length);
}

/** A path, a URL, or the name of a File. */
export function nameOfSource(given: FileSource): string | undefined {
  const source = checkSource(given);
  return typeof source === "string" ? source : (source as Partial<File>).name;
}

export function checkFileLength(length: number): number {
  if (length > MOST_FILE_BYTES)
    fail("LIMIT_EXCEEDED", `The file takes ${formatBytes(length)}; the limit is 4 GiB.`);
  return length;
}

function refuseAbsent(location: string): never {
  return fail("FILE_ACCESS", `Cannot read ${showPath(location)}: there is no such file.`);
}

/** A File cannot be read once it has changed on disk. */
async function readBlob(blob: Blob): Promise<Uint8Array> {
  checkFileLength(blob.size);
  try {
    return new Uint8Array(await blob.arrayBuffer());
  } catch (error) {
    return fail("FILE_ACCESS", "The file cannot be read. It may have changed since it was chosen.", error);
  }
}

export function readerOfHeld(file: Uint8Array | Blob): OpenFile {
  if (!(file instanceof Blob)) return readerOf(file);
  const read: OpenFile["read"] = (range) => {
    const { offset, length } = extentOf(range, file.size);
    return readBlob(file.slice(offset, offset + length));
  };
  return { read, length: file.size };
}

async function openRemote(location: string, options: SourceOptions): Promise<OpenFile> {
  const { store, key } = (await import("./location.ts")).findFile(location, options);
  const reader = store.open?.(key, options.signal);
  const head = (await reader?.read({ offset: 0, length: HEAD_BYTES })) ?? refuseAbsent(location);
  // A server need not show another origin's page how long a file is.
  if (reader?.length === undefined)
    return readerOf(head.length < HEAD_BYTES ? head : await readAll(location, options));
  const { length, version } = reader;
  const read: OpenFile["read"] = (range) => {
    const part = extentOf(range, length);
    const end = part.offset + part.length;
    return part.length === 0 || end <= head.length ? head.slice(part.offset, end) : reader.read(part);
  };
  return { read, length, version };
}

export async function originOf(given: FileSource, options: SourceOptions = {}): Promise<Origin> {
  const source = checkSource(given);
  if (typeof source !== "string") return readerOfHeld(source);
  return disk && !isRemote(source) ? disk.find(source) : openRemote(source, options);
}

/** It fails if the file has changed since it was found. The caller closes it. */
export function openOrigin(origin: Origin): OpenFile {
  return "place" in origin ? (disk?.reopen(origin) as OpenFile) : origin;
}

/** All of a file. A path may name a pipe. */
export async function readAll(given: FileSource, options: SourceOptions = {}): Promise<Uint8Array> {
  const source = checkSource(given);
  if (typeof source !== "string") return source instanceof Blob ? readBlob(source) : source;
  if (disk && !isRemote(source)) return disk.readAll(source);
  const { store, key } = (await import("./location.ts")).findFile(source, options);
  return (await store.get(key, options.signal)) ?? refuseAbsent(source);
}
