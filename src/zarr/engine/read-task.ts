// The reading of one chunk. It runs the same inline and on a worker.
import { fail } from "../../core/errors.ts";
import type { Words } from "../../indexing/copy.ts";
import { isStretch, type Placement, rowsOf } from "../../indexing/placement.ts";
import { decodeBloscIntoRows } from "../codecs/blosc.ts";
import { checkChunkBytes, sizeAfter } from "../codecs/decode.ts";
import { Scratch } from "../codecs/scratch.ts";
import type { Rows } from "../codecs/shuffles.ts";
import { locate, locating } from "../eventually.ts";
import type { Bench, ReadTask, Source } from "./tasks.ts";

const stored = new Scratch();
/** A file is first offered this much room at most, since most are far smaller than they could be. */
const MOST_ROOM = 2 ** 25;

function fetch(
  { decoder, disk, stats }: Bench,
  name: string,
  source: Source | undefined,
  cells: number,
  target?: Uint8Array,
): Uint8Array | undefined {
  if (source === undefined || source instanceof Uint8Array) return source;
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
    const bytes = fetch(bench, name, source, cells, target);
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

/** A row of fewer bytes is not worth the work of setting it up. */
const LEAST_ROW_BYTES = 1024;
const DONE = Symbol("done");

/** The rows of the caller's array that are the whole chunk, where its codecs could decode straight into them. */
function rowsFor({ decoder, copier }: Bench, placement: Placement, cells: number): Rows | undefined {
  const { isVerbatim, cellBytes, format } = decoder;
  const words = copier?.array;
  const isDirect =
    format.stages.length === 0 || (format.stages.length === 1 && format.stages[0].name === "blosc");
  if (!isDirect || !isVerbatim || !(words instanceof Int32Array) || words.length >= 2 ** 31) return undefined;
  const starts = rowsOf(placement, cells, LEAST_ROW_BYTES / cellBytes);
  return (
    starts && {
      words,
      starts: starts.map((cell) => (cell * cellBytes) / 4),
      length: (cells * cellBytes) / 4 / starts.length,
    }
  );
}

/** Fills the rows if it can. If not, it gives the source to go on with, which it may have fetched. */
function readIntoRows(
  bench: Bench,
  { name, source, cells }: ReadTask,
  rows: Rows,
): Source | undefined | typeof DONE {
  const { decoder, disk, stats } = bench;
  const { words, starts, length } = rows;
  if (decoder.format.stages.length === 0) {
    const views = (): Uint8Array[] =>
      Array.from(starts, (start) => new Uint8Array(words.buffer, words.byteOffset + 4 * start, 4 * length));
    if (typeof source !== "string" || !disk?.readRows(source, views())) return source;
    stats.gets++;
    stats.bytesRead += cells * decoder.cellBytes;
    return DONE;
  }
  const bytes = fetch(bench, name, source, cells);
  return bytes && decodeBloscIntoRows(bytes, rows, decoder.decompressors) ? DONE : bytes;
}

export function readChunk(bench: Bench, task: ReadTask): Words | undefined {
  const { placement, cells } = task;
  if (!placement) return loadChunk(bench, task)?.slice();
  const stretch = stretchOf(bench, placement, cells);
  const rows = stretch ? undefined : rowsFor(bench, placement, cells);
  const source = rows ? locating(`Chunk ${task.name}`, () => readIntoRows(bench, task, rows)) : task.source;
  if (source === DONE) bench.stats.decodes++;
  else {
    const chunk = loadChunk(bench, rows ? { ...task, source } : task, stretch);
    if (!chunk || !liesIn(chunk, stretch)) placeChunk(bench, chunk, placement);
  }
  return undefined;
}
