// A cloud as a sequence of smaller ones, so that its file may be larger than memory.

import { checkFlag, checkInteger } from "../../core/checks.ts";
import { throwIfAborted } from "../../core/errors.ts";
import type { FileSource } from "../../io/source.ts";
import { type Input, openInput, withInput } from "../ranges.ts";
import { namingFile } from "../sources.ts";
import { assembleRecords, outlineOf } from "./assemble.ts";
import type {
  LoadPointsOptions,
  PackedCloud,
  PointCloud,
  PointContents,
  PointExtent,
  PointParts,
} from "./cloud.ts";
import { withUnitsOfColumns } from "./crs/units.ts";
import { extentOf } from "./extent.ts";
import { checkPointOptions, type FoundPoints, findPoints } from "./files.ts";
import { batchesOf, surveyOf } from "./parts.ts";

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
/** Enough for text to be read on every core. */
const PART_BYTES = 2 ** 25;

/**
 * Opens a cloud to be read in batches, with memory for a few of them, and keeps nothing open between loops. Long text and
 * .npy files are read through once here. Archives, compressed PCD, UTF-16 and arrays in Fortran order are read whole.
 */
export function openPoints(source: FileSource, options: OpenPointsOptions = {}): Promise<PointFile> {
  return openInParts(source, options, PART_BYTES);
}

export async function openInParts(
  source: FileSource,
  options: OpenPointsOptions,
  partBytes: number,
): Promise<PointFile> {
  checkPointOptions("openPoints", options, ["batchSize", "reuse"]);
  checkFlag("reuse", options.reuse);
  const size = checkInteger("batchSize", options.batchSize ?? USUAL_BATCH_SIZE, 1);
  const found = await findPoints(source, options);
  const decode = (input: Input): Promise<PointContents> => found.decodeInParts(input, partBytes);
  const open = async (input: Input): Promise<PointFile> => {
    const contents = await decode(input);
    if ("data" in contents) return inBatches(withUnitsOfColumns(contents), size, options.signal);
    if ("ranges" in contents) {
      const empty = finished(contents, outlineOf(contents, options).empty, "batch");
      const batches = anew(found, decode, (packed: PackedCloud) => batchesOfRecords(packed, size, options));
      return {
        count: contents.count,
        empty,
        extent: statedExtent(contents, empty),
        [Symbol.asyncIterator]: batches,
      };
    }
    const survey = await surveyOf(contents, options.signal);
    if (survey.count === 0) return inBatches(survey.empty, size, options.signal);
    const batches = anew(found, decode, (parts: PointParts) => batchesOf(parts, survey, size, options));
    return { ...survey, [Symbol.asyncIterator]: batches };
  };
  return namingFile(found.name, () => withInput(found.origin, open));
}

function finished(packed: PackedCloud, cloud: PointCloud, part: "batch" | "last batch"): PointCloud {
  return withUnitsOfColumns(packed.finish?.(cloud, part) ?? cloud);
}

function statedExtent({ bounds }: PackedCloud, { columns }: PointCloud): PointExtent | undefined {
  const ends = columns.map((column) => bounds?.get(column));
  if (!ends.every((each) => each !== undefined)) return undefined;
  return { min: ends.map(([least]) => least), max: ends.map(([, most]) => most) };
}

/** Opens the file again for each loop. */
function anew<Contents>(
  found: FoundPoints,
  decode: (input: Input) => Promise<PointContents>,
  read: (contents: Contents) => AsyncGenerator<PointCloud>,
): () => AsyncGenerator<PointCloud> {
  return async function* () {
    const input = openInput(found.origin);
    try {
      yield* read((await decode(input)) as Contents);
    } catch (error) {
      await namingFile(found.name, () => Promise.reject(error));
    } finally {
      input.close();
    }
  };
}

async function* batchesOfRecords(
  packed: PackedCloud,
  size: number,
  options: OpenPointsOptions,
): AsyncGenerator<PointCloud> {
  const told = new Set<string>();
  let left = packed.count;
  for await (const cloud of assembleRecords(packed, size, options)) {
    left -= cloud.shape[0];
    const batch = finished(packed, cloud, left > 0 ? "batch" : "last batch");
    const notes = batch.notes.filter((note) => !told.has(note));
    for (const note of notes) told.add(note);
    yield { ...batch, notes };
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
