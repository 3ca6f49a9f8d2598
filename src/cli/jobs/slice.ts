// `slice` as a job. It gives false if the command is to run in one go.

import { formatShape } from "../../core/shapes.ts";
import { listNames } from "../../core/text.ts";
import { liesWithin } from "../../io/disk/paths.node.ts";
import { openZarr } from "../zarr/inputs.ts";
import { isZarr, splitSelection } from "../zarr/locations.ts";
import type { SliceFlags } from "../zarr/slice.ts";
import {
  allows,
  decodedInput,
  findArrays,
  inputObstacle,
  outputObstacle,
  outputOf,
  runsAsJob,
} from "./arrays.ts";
import { executeAndReport } from "./execute.ts";
import { asksForJob, type JobFlags } from "./flags.ts";

export async function sliceAsJob(
  source: string,
  selection: string | undefined,
  flags: SliceFlags & JobFlags,
): Promise<boolean> {
  if (!allows(flags, inputObstacle([source]) ?? outputObstacle(flags))) return false;
  const { arrays: others, groups } =
    (isZarr(source) && (await openZarr(splitSelection(source).path, {}, { isWhole: true })).remainder) || {};
  const besides = Object.keys({ ...others, ...groups });
  const obstacle = `A job copies only data variables with their coordinates, but the group also holds ${listNames(besides)}. Name one array, or copy it without a job.`;
  if (!allows(flags, besides.length > 0 && obstacle)) return false;
  const arrays = await findArrays(source, flags, {}, selection);
  if (!(await runsAsJob(flags, arrays, 1))) return false;
  // In one go, a store can be replaced by its own rechunking.
  const isInPlace = arrays.some(({ input }) => liesWithin(input.location, flags.output?.[0] as string));
  if (isInPlace && !asksForJob(flags)) return false;
  const [{ attributes }] = arrays;
  const { dtype } = flags;
  const inputs = Object.fromEntries(
    arrays.map((array) => [array.name, dtype ? decodedInput(array, flags) : array.input]),
  );
  const planned = arrays.map(({ name, view }) => [
    name,
    { shape: view.shape, origin: isZarr(source) ? view : undefined },
  ]);
  const output = { ...outputOf(flags, Object.fromEntries(planned)), attributes };
  const heading = arrays.map(({ name, view }) => `${name} ${formatShape(view.shape)}`).join(", ");
  await executeAndReport({ kind: "copy", inputs, options: { dtype }, output }, flags, heading, {
    arrays: arrays.map(({ name, view }) => ({ name, shape: view.shape })),
  });
  return true;
}
