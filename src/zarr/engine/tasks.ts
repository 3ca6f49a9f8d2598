// The work on one chunk, as plain data, and the reading of one. It runs the same inline and on a worker.
import { fail } from "../../core/errors.ts";
import type { Copier, Words } from "../../indexing/copy.ts";
import { isStretch, type Placement } from "../../indexing/placement.ts";
import { type ChunkDecoder, checkChunkBytes, sizeAfter } from "../codecs/decode.ts";
import { Scratch } from "../codecs/scratch.ts";
import { locate } from "../eventually.ts";

/** Memory of another thread. */
export interface Lent {
  readonly address: number;
  readonly byteLength: number;
}

export interface FilePart {
  readonly descriptor: number;
  readonly offset: number;
  readonly length: number;
}

/** Where a chunk's stored bytes are. Text is the path of a file, which may not exist. */
export type Source = Uint8Array | FilePart | string;

export interface Disk {
  /** Into `room` if the file fits. Undefined if there is no such file. */
  read(path: string, room: Uint8Array): Uint8Array | undefined;
  readPart(path: string, descriptor: number, offset: number, room: Uint8Array): Uint8Array;
  replace(path: string, bytes: Uint8Array): void;
  remove(path: string): void;
}

/** What an array and its views have done so far. */
export interface Stats {
  /** Innermost chunks that selections touched. */
  chunks: number;
  /** Requests for a stored object or a part of one, apart from metadata. */
  gets: number;
  bytesRead: number;
  sets: number;
  deletes: number;
  bytesWritten: number;
  decodes: number;
  encodes: number;
  /** Chunks whose cells had to be copied to or from the caller's array. */
  copies: number;
  cacheHits: number;
}

export function newStats(): Stats {
  return {
    chunks: 0,
    gets: 0,
    bytesRead: 0,
    sets: 0,
    deletes: 0,
    bytesWritten: 0,
    decodes: 0,
    encodes: 0,
    copies: 0,
    cacheHits: 0,
  };
}

/** What the tasks of one call share on one thread. */
export interface Bench {
  readonly decoder: ChunkDecoder;
  /** Absent where this thread cannot reach the caller's array. */
  readonly copier: Copier | undefined;
  readonly disk: Disk | undefined;
  readonly stats: Stats;
}

export interface ReadTask {
  /** For messages. */
  readonly name: string;
  readonly source: Source | undefined;
  readonly cells: number;
  /** Without one, the task gives the whole chunk back. */
  readonly placement: Placement | undefined;
}

const stored = new Scratch();
/** A file is first offered this much room at most, since most are far smaller than they could be. */
const MOST_ROOM = 2 ** 25;

function fetch(
  { decoder, disk, stats }: Bench,
  name: string,
  source: FilePart | string,
  cells: number,
  target?: Uint8Array,
): Uint8Array | undefined {
  const { stages } = decoder.format;
  const direct = stages.length === 0 && decoder.isVerbatim ? target : undefined;
  let bytes: Uint8Array | undefined;
  if (typeof source === "string") {
    bytes = disk?.read(
      source,
      direct ?? stored.take(Math.min(MOST_ROOM, sizeAfter(stages, decoder.sizeOf(cells)).bytes + 1)),
    );
  } else {
    const room = direct?.length === source.length ? direct : stored.take(source.length);
    bytes = disk?.readPart(name, source.descriptor, source.offset, room);
    if (bytes?.length !== source.length) fail("INVALID_FILE", "It is cut short.");
  }
  stats.gets++;
  stats.bytesRead += bytes?.length ?? 0;
  return bytes;
}

/** The cells of a chunk, in `target` if possible and else good only until the next. Undefined if it is missing. */
export function loadChunk(
  bench: Bench,
  { name, source, cells }: ReadTask,
  target?: Uint8Array,
): Words | undefined {
  try {
    const bytes =
      source === undefined || source instanceof Uint8Array
        ? source
        : fetch(bench, name, source, cells, target);
    if (!bytes) return undefined;
    bench.stats.decodes++;
    return bench.decoder.decode(bytes, cells, target);
  } catch (error) {
    throw locate(`Chunk ${name}`, error);
  }
}

/** The bytes of the caller's array that are the whole chunk, if it is one stretch there. */
export function stretchOf(
  { decoder, copier }: Bench,
  placement: Placement,
  cells: number,
): Uint8Array | undefined {
  const array = copier?.array;
  if (!array || Array.isArray(array) || !isStretch(placement, cells)) return undefined;
  return new Uint8Array(
    array.buffer,
    array.byteOffset + placement.arrayAt * decoder.cellBytes,
    checkChunkBytes(cells * decoder.cellBytes),
  );
}

export function liesIn(words: Words, bytes: Uint8Array | undefined): boolean {
  return !Array.isArray(words) && words.buffer === bytes?.buffer && words.byteOffset === bytes.byteOffset;
}

/** A missing chunk gives the fill value. */
export function placeChunk(
  { decoder, copier, stats }: Bench,
  chunk: Words | undefined,
  placement: Placement,
): void {
  copier?.copy(chunk ?? decoder.fill, placement, chunk === undefined);
  if (chunk) stats.copies++;
}

export function readChunk(bench: Bench, task: ReadTask): Words | undefined {
  const { placement, cells } = task;
  if (!placement) return loadChunk(bench, task)?.slice();
  const stretch = stretchOf(bench, placement, cells);
  const chunk = loadChunk(bench, task, stretch);
  if (!chunk || !liesIn(chunk, stretch)) placeChunk(bench, chunk, placement);
  return undefined;
}
