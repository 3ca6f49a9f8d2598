// The clouds of the `points` commands and of a signed comparison, with all their attributes.

import { fail } from "../../core/errors.ts";
import { openPoints, type PointFile } from "../../formats/points/batches.ts";
import type { PointCloud } from "../../formats/points/cloud.ts";
import { openDevice, textOptions } from "../flags.ts";
import { splitSource } from "../inputs.ts";
import { notice } from "../terminal.ts";
import { isZarr } from "../zarr/locations.ts";
import { type CloudFlags, readCloud } from "./inputs.ts";

export interface StepFlags extends CloudFlags {
  readonly where?: string;
}

/** Its notes have been printed. */
export async function readWhole(source: string, flags: StepFlags): Promise<PointCloud> {
  return { ...(await readCloud(source, flags, true)), notes: [] };
}

/** Each loop reads the file anew, and a batch is lent until the next. Their notes are printed once. */
export async function readInBatches(source: string, flags: StepFlags, attributes = true): Promise<PointFile> {
  if (isZarr(source)) {
    const whole = await readWhole(source, flags);
    const batches = async function* (): AsyncGenerator<PointCloud> {
      yield whole;
    };
    return { count: whole.shape[0], empty: whole, [Symbol.asyncIterator]: batches };
  }
  const { path, name } = splitSource(source);
  const file = await openPoints(path, {
    ...textOptions(flags),
    columns: flags.columns,
    name,
    device: await openDevice(flags),
    reuse: true,
    attributes,
  });
  if (file.count === 0) fail("INVALID_FILE", `${source} holds no points.`);
  const told = new Set<string>();
  return eachBatch(file, (batch) => {
    for (const note of batch.notes.filter((note) => !told.has(note))) {
      told.add(note);
      notice(`${source}: ${note}`);
    }
    return { ...batch, notes: [] };
  });
}

export function eachBatch(
  file: PointFile,
  change: (batch: PointCloud) => PointCloud | Promise<PointCloud>,
): PointFile {
  return {
    ...file,
    async *[Symbol.asyncIterator]() {
      for await (const batch of file) yield change(batch);
    },
  };
}

/** As a step should see it. */
export function asMeasured(cloud: PointCloud, { ignoreCrs }: StepFlags): PointCloud {
  return ignoreCrs
    ? { ...cloud, crs: undefined, units: undefined, geographic: false, sky: undefined }
    : cloud;
}

/** As a step should see the second of two. */
export function asMeasuredBeside(cloud: PointCloud, flags: StepFlags): PointCloud {
  return asMeasured(flags.sameCrs ? { ...cloud, crs: undefined } : cloud, flags);
}

/** A step's result says what its input said, even if that was ignored. */
export function asStated(result: PointCloud, { crs, units, geographic, sky }: PointCloud): PointCloud {
  return { ...result, crs, units, geographic, sky };
}
