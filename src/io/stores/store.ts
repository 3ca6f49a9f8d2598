// What the rest of the code asks of a place that keeps bytes by key. A key is a path with no leading slash.
import { fail } from "../../core/errors.ts";
import type { Eventually } from "../../core/eventually.ts";
import { describe } from "../../core/text.ts";

/** A part of a stored object: from an offset, or its last bytes. */
export type ByteRange =
  { readonly offset: number; readonly length: number } | { readonly suffixLength: number };

/** One stored object, read in parts. */
export interface RangeReader {
  /** Undefined if there is no such object, and short only where the object ends. */
  read(range: ByteRange): Eventually<Uint8Array | undefined>;
  /** Once it is known. */
  readonly length?: number;
  /** Once it is known, text that changes with the contents, such as an ETag. */
  readonly version?: string;
  /** Of an open local file, which any thread can read. */
  readonly descriptor?: number;
  close?(): void;
}

export interface Listing {
  readonly files: readonly string[];
  readonly folders: readonly string[];
  /** Text that changes with the contents of any of the files, where the listing tells. */
  readonly stamp?: string;
}

/** A folder that is filled out of sight, and then takes the place of another. */
export interface Draft {
  readonly store: Store;
  publish(): Promise<void>;
  discard(): Promise<void>;
}

export interface Store {
  /** The same for two stores on the same data. */
  readonly id: string;
  /** Whether a request takes long enough that fewer and larger ones are better. */
  readonly isRemote: boolean;
  /** Whether nobody else holds the memory that reading gives. */
  readonly givesFreshBytes?: boolean;
  /** The most requests in flight. */
  readonly concurrency: number;
  /** For messages, and so without credentials. */
  show(key: string): string;
  /** Undefined means "not found", and nothing else. */
  get(key: string, signal?: AbortSignal): Eventually<Uint8Array | undefined>;
  /** Absent where objects can only be read whole. */
  open?(key: string, signal?: AbortSignal): RangeReader;
  /** Replaces the object, at a stroke, by these pieces in order. It may keep them. */
  set?(key: string, pieces: readonly Uint8Array[], signal?: AbortSignal): Eventually<void>;
  /** Given a version, a store that has `swap` leaves any other version in place. */
  delete?(key: string, signal?: AbortSignal, version?: string): Eventually<void>;
  /** As `set`, if the object has this version (undefined: if there is none). False if it has changed. */
  swap?(
    key: string,
    pieces: readonly Uint8Array[],
    version: string | undefined,
    signal?: AbortSignal,
  ): Promise<boolean>;
  /** Copies where the data is kept, and gives the copy's version. Undefined if there is no source. */
  copy?(from: string, to: string, signal?: AbortSignal): Promise<string | undefined>;
  /** Every key under a folder, at any depth, relative to it. */
  keys?(folder: string, signal?: AbortSignal): Eventually<string[]>;
  /** The names directly within a folder. */
  list?(folder: string, signal?: AbortSignal): Eventually<Listing>;
  /** Where a key is a local file. */
  pathOf?(key: string): string;
  draft?(folder: string): Draft | undefined;
}

/** Local files by path, for any thread. */
export interface Disk {
  /** Into `room` if the file fits. Undefined if there is no such file. A read that ends at `expected` is the last. */
  read(path: string, room: Uint8Array, expected?: number): Uint8Array | undefined;
  readPart(path: string, descriptor: number, offset: number, room: Uint8Array): Uint8Array;

  replace(path: string, bytes: Uint8Array): void;
  remove(path: string): void;
}

export const USUAL_CONCURRENCY = 16;

export function joinKey(folder: string, name: string): string {
  return folder && name ? `${folder}/${name}` : folder || name;
}

export function leavesStore(path: string): boolean {
  return path.split(/[/\\]/).some((part) => part === ".." || part === ".") || path.includes("\0");
}

/** A path within a store, without empty parts. */
export function checkPath(path: unknown): string {
  if (typeof path !== "string" || leavesStore(path) || path.includes("\\"))
    fail(
      "INVALID_ARGUMENT",
      `${describe(path)} is no path within a store: it must be names joined by "/", with no "." or "..".`,
    );
  return path.split("/").filter(Boolean).join("/");
}

export function sliceRange(bytes: Uint8Array, range: ByteRange): Uint8Array {
  return "suffixLength" in range
    ? bytes.subarray(-range.suffixLength)
    : bytes.subarray(range.offset, range.offset + range.length);
}

export function readerOf(bytes: Uint8Array | undefined): RangeReader {
  return { read: (range) => bytes && sliceRange(bytes, range), length: bytes?.length };
}

export function listKeys(keys: Iterable<string>, folder: string): Listing {
  const prefix = folder && `${folder}/`;
  const [files, folders] = [new Set<string>(), new Set<string>()];
  for (const key of keys) {
    if (!key.startsWith(prefix)) continue;
    const end = key.indexOf("/", prefix.length);
    (end < 0 ? files : folders).add(key.slice(prefix.length, end < 0 ? undefined : end));
  }
  return { files: [...files], folders: [...folders] };
}
