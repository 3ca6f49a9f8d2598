// Packs a cloud into the point records of LAS.

import { dataViewOf } from "../../../core/bytes.ts";
import { convertData, type TypedArray } from "../../../core/dtypes.ts";
import { fail } from "../../../core/errors.ts";
import { describe, plural } from "../../../core/text.ts";
import type { PointCloud, Records } from "../cloud.ts";
import { addBits, putColumn } from "../records.ts";
import { checkSpatial, type Writing } from "../writing.ts";
import { writeFile } from "./file.ts";
import { type Placement, type Plan, planPoints } from "./plan.ts";
import { isSameCoordinate } from "./steps.ts";

/** Of coordinates that are not whole steps, and of points that are not finite. */
type Tally = Record<"rounded" | "unplaced", number>;

/** A block stays in the second-level cache while its fields are put in. */
const BLOCK_BYTES = 2 ** 18;

export async function writePoints(writing: Writing): Promise<number> {
  if (!writing.first.fileLayout) checkSpatial(writing);
  const first = inSpace(writing.first);
  const plan = planPoints(writing, first);
  const tally = { rounded: 0, unplaced: 0 };
  const { count } = await writeFile(plan, blocksOf(writing, plan, tally), writing);
  if (tally.unplaced > 0)
    writing.notes.push(
      `Left out ${plural(tally.unplaced, "point")} with NaN or an infinity, which LAS cannot hold.`,
    );
  if (tally.rounded > 0 && !first.fileLayout)
    writing.notes.push(
      `LAS holds x, y and z in whole steps, here of ${plan.scales.join(", ")}, to which they are rounded.`,
    );
  return count;
}

/** With x, y and z as its coordinates. Those of a LAS file are found by name, since `columns` may have chosen others. */
function inSpace(cloud: PointCloud): PointCloud {
  const {
    data,
    shape: [count, axes],
    columns,
  } = cloud;
  const isByName =
    cloud.fileLayout && ["x", "y"].every((name) => columns.includes(name) || name in cloud.attributes);
  if (axes === 3 && (!isByName || `${columns}` === "x,y,z")) return cloud;
  const named: Record<string, TypedArray> = Object.assign(Object.create(null), cloud.attributes);
  for (const [axis, column] of columns.entries())
    named[isByName || axis > 2 ? column : "xyz"[axis]] = data.filter((_, at) => at % axes === axis);
  const spatial = new Float64Array(3 * count);
  for (const [axis, name] of [..."xyz"].entries()) {
    const values = convertData(named[name] ?? new Float64Array(0), "float64") as Float64Array;
    for (let n = 0; n < values.length; n++) spatial[3 * n + axis] = values[n];
    delete named[name];
  }
  return { ...cloud, data: spatial, shape: [count, 3], columns: [..."xyz"], attributes: named };
}

async function* blocksOf({ batches }: Writing, plan: Plan, tally: Tally): AsyncGenerator<Uint8Array> {
  const { stride, placements } = plan;
  const most = Math.ceil(BLOCK_BYTES / stride);
  const sharedBytes = new Set(placements.flatMap(({ at, bits }) => (bits ? [at] : [])));
  const [room, flags] = [new Uint8Array(most * stride), new Uint8Array(most)];
  for await (const given of batches) {
    const batch = inSpace(given);
    const columns = placements.map((each) => each.stored(batch.attributes[each.name]) ?? refuseLater(each));
    for (let row = 0; row < batch.shape[0]; row += most) {
      const count = Math.min(most, batch.shape[0] - row);
      const records = { bytes: room.subarray(0, count * stride).fill(0), count, stride };
      const coordinates = batch.data.subarray(3 * row, 3 * (row + count));
      const before = tally.unplaced;
      for (let axis = 0; axis < 3; axis++) putCoordinate(records, axis, coordinates, plan, tally);
      for (const [index, { at, bits }] of placements.entries())
        if (!bits) putColumn(records, at, columns[index].subarray(row));
      for (const shared of sharedBytes) {
        const bytes = flags.subarray(0, count).fill(0);
        for (const [index, { at, bits }] of placements.entries())
          if (bits && at === shared) addBits(bytes, columns[index].subarray(row) as Uint8Array, bits.shift);
        putColumn(records, shared, bytes);
      }
      const kept = tally.unplaced === before ? count : keepFinite(records, coordinates);
      tally.unplaced = before + count - kept;
      yield room.subarray(0, kept * stride);
    }
  }
}

function refuseLater({ name }: Placement): never {
  return fail(
    "INVALID_ARGUMENT",
    `A later batch has values of ${describe(name)} that do not fit the LAS field which the first batch chose. Rename the attribute, or save the cloud whole.`,
  );
}

function putCoordinate(
  { bytes, count, stride }: Records,
  axis: number,
  data: PointCloud["data"],
  { scales, offsets }: Plan,
  tally: Tally,
): void {
  const view = dataViewOf(bytes);
  const scale = scales[axis];
  const offset = offsets[axis];
  const isNarrow = data instanceof Float32Array;
  for (let n = 0; n < count; n++) {
    const value = data[3 * n + axis];
    const steps = Math.floor((value - offset) / scale + 0.5);
    view.setInt32(4 * axis + n * stride, steps, true);
    if (steps === (steps | 0)) {
      const back = steps * scale + offset;
      if (back !== value && !isSameCoordinate(back, value, offset, isNarrow)) tally.rounded++;
    } else if (!Number.isFinite(value)) tally.unplaced++;
    else
      fail(
        "INVALID_ARGUMENT",
        `${"xyz"[axis]} = ${value} is too far from ${offset} for LAS in steps of ${scale}, which the first batch chose. Give the batches their extent, or save the cloud whole.`,
      );
  }
}

/** Moves the records of finite points together, and gives their number. */
function keepFinite({ bytes, count, stride }: Records, data: PointCloud["data"]): number {
  let kept = 0;
  for (let n = 0; n < count; n++)
    if (Number.isFinite(data[3 * n]) && Number.isFinite(data[3 * n + 1]) && Number.isFinite(data[3 * n + 2]))
      bytes.copyWithin(kept++ * stride, n * stride, (n + 1) * stride);
  return kept;
}
