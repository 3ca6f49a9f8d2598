import type { PointCloud, PointExtent } from "./cloud.ts";

const BLOCK = 1024;

/** Of the finite values. Undefined if a coordinate has none. */
export function extentOf({ data, shape: [, axes] }: PointCloud): PointExtent | undefined {
  const [min, max] = [Infinity, -Infinity].map((end) => new Float64Array(axes).fill(end));
  // By blocks, which stay in the cache for all the axes, and let the JIT compile the loop between two of them.
  for (let first = 0; first < data.length; first += BLOCK * axes)
    for (let axis = 0; axis < axes; axis++) widen(min, max, axis, data.subarray(first, first + BLOCK * axes));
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

export function unionOf(a: PointExtent | undefined, b: PointExtent | undefined): PointExtent | undefined {
  if (!a || !b) return a ?? b;
  return {
    min: a.min.map((least, axis) => Math.min(least, b.min[axis])),
    max: a.max.map((most, axis) => Math.max(most, b.max[axis])),
  };
}
