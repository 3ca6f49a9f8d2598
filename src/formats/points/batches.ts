// A cloud as a sequence of smaller ones, so that its file may be larger than memory.

import { checkInteger } from "../../core/checks.ts";
import { throwIfAborted } from "../../core/errors.ts";
import type { FileSource } from "../../io/source.ts";
import { openInput, withInput } from "../ranges.ts";
import { namingFile } from "../sources.ts";
import { assembleRecords, outlineOf } from "./assemble.ts";
import type { LoadPointsOptions, PackedCloud, PointCloud, PointExtent } from "./cloud.ts";
import { withUnitsOfColumns } from "./crs/units.ts";
import { checkPointOptions, type FoundPoints, findPoints } from "./files.ts";

/** The parts of one cloud, in order, with the same columns, attributes and types. Any async generator of clouds will do. */
export interface PointBatches extends AsyncIterable<PointCloud> {
  /** Where it is known beforehand. A header states it, and may be wrong. */
  readonly extent?: PointExtent;
}

/**
 * A file of points. Each loop over it reads it anew, and gives at least one batch, which is empty only if the file is.
 * A batch's arrays are its own, unless `reuse` was given, and its `notes` are those that no earlier batch had.
 */
export interface PointFile extends PointBatches {
  /** Of the points. */
  readonly count: number;
  /** A cloud of none of its points, which has every name, type, unit and coordinate system. */
  readonly empty: PointCloud;
}

/** The options of `openPoints`. */
export interface OpenPointsOptions extends LoadPointsOptions {
  /** The points in each batch but the last: by default 250,000. */
  readonly batchSize?: number;
  /** Fills the same arrays again, which is quicker. A batch is then good only until the next is asked for. */
  readonly reuse?: boolean;
}

const USUAL_BATCH_SIZE = 250_000;
const EXTENT_BLOCK = 1024;

/**
 * Opens a cloud to be read in batches, and keeps nothing open between loops. LAS, LAZ, and binary PLY and PCD take memory
 * for a few batches. Other formats are read whole.
 */
export async function openPoints(source: FileSource, options: OpenPointsOptions = {}): Promise<PointFile> {
  checkPointOptions("openPoints", options, ["batchSize", "reuse"]);
  const size = checkInteger("batchSize", options.batchSize ?? USUAL_BATCH_SIZE, 1);
  const found = await findPoints(source, options);
  return namingFile(found.name, async () => {
    const contents = await withInput(found.origin, found.decode);
    if ("data" in contents) return inBatches(withUnitsOfColumns(contents), size, options.signal);
    const empty = finished(contents, outlineOf(contents, options).empty, "batch");
    return {
      count: contents.count,
      empty,
      extent: statedExtent(contents, empty),
      [Symbol.asyncIterator]: () => readBatches(found, size, options),
    };
  });
}

function finished(packed: PackedCloud, cloud: PointCloud, part: "batch" | "last batch"): PointCloud {
  return withUnitsOfColumns(packed.finish?.(cloud, part) ?? cloud);
}

function statedExtent({ bounds }: PackedCloud, { columns }: PointCloud): PointExtent | undefined {
  const ends = columns.map((column) => bounds?.get(column));
  if (!ends.every((each) => each !== undefined)) return undefined;
  return { min: ends.map(([least]) => least), max: ends.map(([, most]) => most) };
}

async function* readBatches(
  found: FoundPoints,
  size: number,
  options: OpenPointsOptions,
): AsyncGenerator<PointCloud> {
  const input = openInput(found.origin);
  try {
    const packed = (await found.decode(input)) as PackedCloud;
    const told = new Set<string>();
    let left = packed.count;
    for await (const cloud of assembleRecords(packed, size, options)) {
      left -= cloud.shape[0];
      const batch = finished(packed, cloud, left > 0 ? "batch" : "last batch");
      const notes = batch.notes.filter((note) => !told.has(note));
      for (const note of notes) told.add(note);
      yield { ...batch, notes };
    }
  } catch (error) {
    await namingFile(found.name, () => Promise.reject(error));
  } finally {
    input.close();
  }
}

function inBatches(cloud: PointCloud, size: number, signal: AbortSignal | undefined): PointFile {
  const [count] = cloud.shape;
  return {
    count,
    empty: rowsOf(cloud, 0, 0),
    extent: extentOf(cloud),
    async *[Symbol.asyncIterator]() {
      for (let first = 0; first === 0 || first < count; first += size) {
        throwIfAborted(signal);
        yield {
          ...rowsOf(cloud, first, Math.min(count, first + size)),
          notes: first === 0 ? cloud.notes : [],
        };
      }
    },
  };
}

/** A copy of the points from `first` up to `end`. */
export function rowsOf(cloud: PointCloud, first: number, end: number): PointCloud {
  const [, axes] = cloud.shape;
  const attributes: Record<string, PointCloud["attributes"][string]> = Object.create(null);
  for (const [name, values] of Object.entries(cloud.attributes)) attributes[name] = values.slice(first, end);
  return {
    ...cloud,
    data: cloud.data.slice(first * axes, end * axes),
    shape: [end - first, axes],
    attributes,
  };
}

/** Of the finite values. Undefined if a coordinate has none. */
export function extentOf({ data, shape: [, axes] }: PointCloud): PointExtent | undefined {
  const [min, max] = [Infinity, -Infinity].map((end) => new Float64Array(axes).fill(end));
  // By blocks, which stay in the cache for all the axes, and let the JIT compile the loop between two of them.
  for (let first = 0; first < data.length; first += EXTENT_BLOCK * axes)
    for (let axis = 0; axis < axes; axis++)
      widen(min, max, axis, data.subarray(first, first + EXTENT_BLOCK * axes));
  return min.every(Number.isFinite) ? { min: [...min], max: [...max] } : undefined;
}

function widen(min: Float64Array, max: Float64Array, axis: number, data: PointCloud["data"]): void {
  let least = min[axis];
  let most = max[axis];
  for (let at = axis, step = min.length, end = data.length; at < end; at += step) {
    const value = data[at];
    if (value < least && value > -Infinity) least = value;
    if (value > most && value < Infinity) most = value;
  }
  min[axis] = least;
  max[axis] = most;
}
