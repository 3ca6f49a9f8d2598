// A store within a zip archive, which is read in parts wherever it is.

import { fail } from "../../core/errors.ts";
import { type Eventually, locate } from "../../core/eventually.ts";
import { describe } from "../../core/text.ts";
import {
  dataOffset,
  findDirectory,
  HEADER_BYTES,
  isStored,
  parseDirectory,
  span,
  TAIL_BYTES,
  unpackEntry,
  type ZipEntry,
} from "../compression/zip.ts";
import {
  type ByteRange,
  joinKey,
  type Listing,
  leavesStore,
  listKeys,
  type RangeReader,
  type Store,
  sliceRange,
} from "./store.ts";

/** The archive's own bytes. */
export interface Archive extends Pick<Store, "id" | "isRemote" | "concurrency"> {
  readonly shown: string;
  read(range: ByteRange, signal?: AbortSignal): Eventually<Uint8Array | undefined>;
}

/** Extra fields are seldom longer, so one read brings both header and data. */
const USUAL_EXTRA_BYTES = 64;

async function readEntries(archive: Archive, signal?: AbortSignal): Promise<ZipEntry[]> {
  const tail =
    (await archive.read({ suffixLength: TAIL_BYTES }, signal)) ??
    fail("FILE_ACCESS", `Cannot read ${archive.shown}: there is no such file.`);
  const directory =
    findDirectory(tail) ??
    fail("INVALID_FILE", "It is no zip archive, or is cut short: the directory at its end is missing.");
  const { start: offset, length } = directory;
  const entries = parseDirectory(
    (length > 0 && (await archive.read({ offset, length }, signal))) || new Uint8Array(0),
    directory,
  );
  for (const { name } of entries)
    if (/^([/\\]|[a-z]:)/i.test(name) || leavesStore(name.replace(/^\.\//, "")))
      fail("INVALID_FILE", `Its entry ${describe(name)} leads out of the archive.`);
  return entries;
}

export class ZipStore implements Store {
  readonly isFixed = true;
  readonly id: string;
  readonly isRemote: boolean;
  readonly concurrency: number;
  /** The one folder that holds everything, or "". Keys are counted from within it. */
  readonly top: string;
  readonly #archive: Archive;
  readonly #entries: ReadonlyMap<string, ZipEntry>;

  static async open(archive: Archive, signal?: AbortSignal): Promise<ZipStore> {
    try {
      return new ZipStore(archive, await readEntries(archive, signal));
    } catch (error) {
      throw locate(archive.shown, error);
    }
  }

  private constructor(archive: Archive, entries: readonly ZipEntry[]) {
    this.id = archive.id;
    this.isRemote = archive.isRemote;
    this.concurrency = archive.concurrency;
    this.#archive = archive;
    // Windows tools write backslashes, and macOS adds files of its own.
    const named = entries
      .map((entry) => [entry.name.replaceAll("\\", "/").replace(/^\.\//, ""), entry] as const)
      .filter(([name]) => !/^$|\/$|^__MACOSX\/|(^|\/)\.DS_Store$/.test(name));
    let top = "";
    for (
      let inside = listKeys(
        named.map(([name]) => name),
        top,
      );
      inside.files.length === 0 && inside.folders.length === 1;
    ) {
      top = joinKey(top, inside.folders[0]);
      inside = listKeys(
        named.map(([name]) => name),
        top,
      );
    }
    this.top = top;
    // Of a key that was written twice, the last counts.
    this.#entries = new Map(named.map(([name, entry]) => [name.slice(top ? top.length + 1 : 0), entry]));
  }

  show(key: string): string {
    return joinKey(this.#archive.shown, key);
  }

  list(folder: string): Listing {
    return listKeys(this.#entries.keys(), folder);
  }

  async #read(offset: number, length: number, signal: AbortSignal | undefined): Promise<Uint8Array> {
    return (length > 0 && (await this.#archive.read({ offset, length }, signal))) || new Uint8Array(0);
  }

  /** The entry's header and, with luck, `more` bytes of its data. */
  async #readStart(
    entry: ZipEntry,
    more: number,
    signal: AbortSignal | undefined,
  ): Promise<{ data: Uint8Array; offset: number }> {
    const bytes = await this.#read(
      entry.headerOffset,
      HEADER_BYTES + 3 * entry.name.length + USUAL_EXTRA_BYTES + more,
      signal,
    );
    const skipped = dataOffset(bytes, entry);
    return { data: bytes.subarray(skipped), offset: entry.headerOffset + skipped };
  }

  async get(key: string, signal?: AbortSignal): Promise<Uint8Array | undefined> {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    try {
      const { data, offset } = await this.#readStart(entry, entry.packedSize, signal);
      const packed =
        data.length >= entry.packedSize ? data : await this.#read(offset, entry.packedSize, signal);
      return unpackEntry(span(packed, 0, entry.packedSize), entry);
    } catch (error) {
      throw locate(this.show(key), error);
    }
  }

  open(key: string, signal?: AbortSignal): RangeReader {
    const entry = this.#entries.get(key);
    let whole: Promise<Uint8Array | undefined> | undefined;
    let start: Promise<{ offset: number }> | undefined;
    const read = async (range: ByteRange): Promise<Uint8Array | undefined> => {
      // A CRC covers a whole entry, so it is checked whenever all is asked for.
      const asked = "offset" in range ? (range.offset === 0 ? range.length : 0) : range.suffixLength;
      if (!entry || !isStored(entry) || asked >= entry.size) {
        whole ??= this.get(key, signal);
        return whole.then((bytes) => bytes && sliceRange(bytes, range));
      }
      start ??= this.#readStart(entry, 0, signal);
      const first = "offset" in range ? range.offset : Math.max(0, entry.size - range.suffixLength);
      const end = "offset" in range ? Math.min(entry.size, first + range.length) : entry.size;
      return this.#read((await start).offset + first, end - first, signal);
    };
    return { read, length: entry?.size };
  }
}
