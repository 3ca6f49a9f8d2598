// LAS holds a coordinate as a 32-bit number of steps from an offset. This chooses the steps and the offsets.

import type { PointCloud, PointExtent } from "../cloud.ts";
import { extentOf } from "../extent.ts";
import type { Writing } from "../writing.ts";
import type { LasHeader } from "./header.ts";

export type Steps = Pick<LasHeader, "scales" | "offsets">;

const MOST_STEPS = 2 ** 31 - 2;
/** How much farther than the first batch the others may reach, where nothing tells. */
const UNKNOWN_REACH = 1000;
/** Of a step's decimals: where map coordinates keep their millimetres, and where a float64 has no more. */
const DECIMALS = { lengths: 3, degrees: 7, most: 15 };

/** A file's own, as far as the points still fit them. */
export function chooseSteps(writing: Writing, first: PointCloud, header: LasHeader | undefined): Steps {
  const stated = writing.extent?.min.length === 3 && !header ? writing.extent : undefined;
  const extent = (writing.isWhole ? undefined : stated) ??
    extentOf(first) ?? { min: [0, 0, 0], max: [0, 0, 0] };
  const [scales, offsets]: number[][] = [[], []];
  for (let axis = 0; axis < 3; axis++) {
    const fits = (scale: number, offset: number): boolean =>
      [extent.min[axis], extent.max[axis]].every(
        (end) => Math.abs((end - offset) / scale + 0.5) <= MOST_STEPS + 2,
      );
    const offset = offsetFor(extent, axis);
    if (header && fits(header.scales[axis], header.offsets[axis]))
      [scales[axis], offsets[axis]] = [header.scales[axis], header.offsets[axis]];
    else if (header && fits(header.scales[axis], offset))
      [scales[axis], offsets[axis]] = [header.scales[axis], offset];
    else {
      const reach = Math.max(extent.max[axis] - offset, offset - extent.min[axis]);
      const usual = first.geographic && axis < 2 ? DECIMALS.degrees : DECIMALS.lengths;
      const room = (factor: number): number =>
        Math.min(DECIMALS.most, Math.floor(Math.log10(MOST_STEPS / (factor * reach || 1))));
      const finest =
        writing.isWhole || stated ? room(1) : Math.max(room(UNKNOWN_REACH), Math.min(usual, room(1)));
      const decimals = writing.isWhole ? fewestDecimals(first, axis, offset, usual, finest) : finest;
      [scales[axis], offsets[axis]] = [Number(`1e${-decimals}`), offset];
    }
    if (header && offsets[axis] !== header.offsets[axis])
      writing.notes.push(
        `The offset of ${"xyz"[axis]} is now ${offsets[axis]}, since the points lie too far from ${header.offsets[axis]}.`,
      );
  }
  return { scales, offsets };
}

/** A round number near the middle. */
function offsetFor({ min, max }: PointExtent, axis: number): number {
  const round = 10 ** Math.max(0, Math.floor(Math.log10(max[axis] - min[axis] || 1)) - 1);
  return Math.round((min[axis] / 2 + max[axis] / 2) / round) * round + 0;
}

/** From `usual` up to `finest`, the first at which every value is a whole number of steps, as far as its type tells. */
function fewestDecimals(
  { data, dtype }: PointCloud,
  axis: number,
  offset: number,
  usual: number,
  finest: number,
): number {
  let decimals = Math.min(usual, finest);
  for (let at = axis, steps = 10 ** decimals; at < data.length && decimals < finest; ) {
    const back = Math.round((data[at] - offset) * steps) / steps + offset;
    if (!Number.isFinite(back) || isSameCoordinate(back, data[at], offset, dtype === "float32")) at += 3;
    else steps = 10 ** ++decimals;
  }
  return decimals;
}

/** Whether they differ by no more than the arithmetic of a step and an offset makes them. */
export function isSameCoordinate(back: number, value: number, offset: number, isNarrow: boolean): boolean {
  return (
    Math.abs(back - value) <= 2 ** -50 * (Math.abs(value) + Math.abs(offset)) ||
    (isNarrow && Math.fround(back) === value)
  );
}
