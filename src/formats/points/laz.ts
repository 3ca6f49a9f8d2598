// LAZ, through laz-perf. It trusts its input, so whatever can be checked is checked first.

import { concatenate, dataViewOf } from "../../core/bytes.ts";
import { fail, throwIfAborted } from "../../core/errors.ts";
import { timeSlicer } from "../../core/runtime.ts";
import { formatBytes, plural } from "../../core/text.ts";
import { MOST_FILE_BYTES } from "../dataset.ts";
import { importLazPerf } from "../packages.ts";
import { type LasHeader, POINT_SIZES } from "./las-header.ts";

interface LazPerf {
  readonly HEAPU8: Uint8Array;
  _malloc(bytes: number): number;
  readonly LASZip: new () => {
    open(pointer: number, length: number): void;
    getPoint(pointer: number): void;
  };
}

const POINT_FORMATS = [0, 1, 2, 3, 6, 7, 8];
const BLOCK_BYTES = 2 ** 20;
/** The file must fit laz-perf's memory. */
const MOST_LAZ_BYTES = 2 ** 31 - 2 ** 26;

/** The point records, as a LAS file holds them. */
export async function decompress(
  bytes: Uint8Array,
  header: LasHeader,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  const { count, stride } = header;
  if (count === 0) return new Uint8Array(0);
  checkChunks(bytes, header);
  // An instance of its own goes with all its memory afterwards, and a failure cannot spoil the next file.
  const engine = await start(await importLazPerf<LazPerf>());
  const blockPoints = Math.ceil(BLOCK_BYTES / stride);
  // Memory is taken only as points arrive, since the count may be wrong.
  const blocks: Uint8Array[] = [];
  const pause = timeSlicer();
  try {
    const [file, block] = [engine._malloc(bytes.length), engine._malloc(blockPoints * stride)];
    engine.HEAPU8.set(bytes, file);
    const reader = new engine.LASZip();
    reader.open(file, bytes.length);
    for (let done = 0; done < count && !signal?.aborted; done += blockPoints) {
      const end = block + Math.min(blockPoints, count - done) * stride;
      for (let at = block; at < end; at += stride) reader.getPoint(at);
      blocks.push(engine.HEAPU8.slice(block, end));
      await pause();
    }
  } catch (error) {
    fail("INVALID_FILE", "The compressed points are damaged, or the header is wrong about them.", error);
  }
  throwIfAborted(signal);
  return concatenate(blocks);
}

/** In Node, laz-perf adds listeners that would throw again whatever errors the program has chosen to survive. */
function start(createLazPerf: (settings: object) => Promise<LazPerf>): Promise<LazPerf> {
  const emitter = globalThis.process as NodeJS.EventEmitter | undefined;
  const events = emitter?.listeners ? ["uncaughtException", "unhandledRejection"] : [];
  const known = events.map((event) => emitter?.listeners(event) ?? []);
  const engine = createLazPerf({ print() {}, printErr() {} });
  for (const [index, event] of events.entries()) {
    for (const listener of emitter?.listeners(event) ?? [])
      if (!known[index].includes(listener)) emitter?.off(event, listener as () => void);
  }
  return engine;
}

function checkChunks(bytes: Uint8Array, header: LasHeader): void {
  const { start, count, stride, pointFormat, records } = header;
  if (!POINT_FORMATS.includes(pointFormat))
    fail(
      "INVALID_FILE",
      `LAZ of point format ${pointFormat}, which has waveforms, cannot be read. Convert it to LAS.`,
    );
  const settings = records.get("laszip encoded 22204");
  if (!settings || settings.length < 34)
    fail("INVALID_FILE", "The points are marked as compressed, but the file has no LASzip record.");
  const view = dataViewOf(bytes);
  const table = start + 8 <= bytes.length ? Number(view.getBigInt64(start, true)) : bytes.length;
  if (table + 8 > bytes.length)
    fail(
      "INVALID_FILE",
      `The file is cut short: it ends at byte ${bytes.length}, before its table of chunks.`,
    );
  if (table < start + 8)
    fail("INVALID_FILE", "The file has no table of chunks: it was not written to its end.");
  const [chunks, chunkSize] = [view.getUint32(table + 4, true), dataViewOf(settings).getUint32(12, true)];
  const isUneven = chunkSize === 2 ** 32 - 1;
  // Each chunk starts with a point that is not compressed.
  if (chunks * stride > table - start || (!isUneven && Math.ceil(count / chunkSize) !== chunks))
    fail(
      "INVALID_FILE",
      `The header is wrong: ${plural(count, "point")} do not match ${plural(chunks, "compressed chunk")}.`,
    );
  if (pointFormat >= 6) checkLayers(bytes.subarray(start + 8, table), header);
  if (count * stride > MOST_FILE_BYTES || bytes.length > MOST_LAZ_BYTES)
    fail(
      "LIMIT_EXCEEDED",
      `The points take ${formatBytes(count * stride)} unpacked; the limit is 4 GiB, from under 2 GiB.`,
    );
}

/** From format 6 on, a chunk gives its number of points and the size of each layer of their fields. */
function checkLayers(chunks: Uint8Array, { count, stride, pointFormat }: LasHeader): void {
  const view = dataViewOf(chunks);
  const layers = 9 + (pointFormat - 6) + (stride - POINT_SIZES[pointFormat]);
  let [at, found] = [0, 0];
  while (at + stride + 4 + 4 * layers <= chunks.length) {
    const sizes = at + stride + 4;
    found += view.getUint32(sizes - 4, true);
    at = sizes + 4 * layers;
    for (let layer = 0; layer < layers; layer++) at += view.getUint32(sizes + 4 * layer, true);
  }
  if (at > chunks.length)
    fail("INVALID_FILE", "The compressed points are damaged: a chunk runs past their end.");
  if (found !== count)
    fail(
      "INVALID_FILE",
      `The header counts ${plural(count, "point")}, but the compressed chunks hold ${found}.`,
    );
}
