// The geometry of tiles.
import { type DType, newTypedArray, type TypedArray } from "../core/dtypes.ts";
import { ceilDiv, clamp } from "../core/numbers.ts";
import { mergeAxes, type Shape, sameShape, sizeOf, stridesOf } from "../core/shapes.ts";
import type { HostArray, Region } from "../core/source.ts";

/** Tiles are numbered in C order. The last along an axis may be short. */
export function tileAt(shape: Shape, tile: Shape, index: number): Region {
  const counts = shape.map((length, axis) => ceilDiv(length, tile[axis]));
  const start = stridesOf(counts).map(
    (stride, axis) => (Math.floor(index / stride) % counts[axis]) * tile[axis],
  );
  return { start, shape: start.map((first, axis) => Math.min(tile[axis], shape[axis] - first)) };
}

export function windowShape(shape: Shape, tile: Shape, halo: Shape = []): number[] {
  return shape.map((length, axis) => Math.min(length, tile[axis] + 2 * (halo[axis] ?? 0)));
}

/**
 * A box around a tile and its halo. All have one shape, so that they share their memory and their kernels: at an end
 * of the array a window shifts inward, or on a periodic axis passes the end.
 */
export function windowAt(
  shape: Shape,
  tile: Shape,
  box: Region,
  halo: Shape = [],
  wraps: readonly boolean[] = [],
): Region {
  const extents = windowShape(shape, tile, halo);
  const start = box.start.map((first, axis) => {
    const [wanted, slack] = [first - (halo[axis] ?? 0), shape[axis] - extents[axis]];
    return wraps[axis] && slack > 0 ? wanted : clamp(wanted, 0, slack);
  });
  return { start, shape: extents };
}

/** Moves the cells of `box` to the front of `data`, which holds those of `window`. */
export function crop(data: TypedArray, window: Region, box: Region): TypedArray {
  if (sameShape(window.shape, box.shape)) return data;
  const steps = stridesOf(window.shape);
  const { shape, strides } = mergeAxes(box.shape, [steps]);
  let filled = 0;
  const move = (axis: number, from: number): void => {
    const isRun = axis === shape.length - 1 && strides[0][axis] === 1;
    if (isRun || axis === shape.length) {
      const length = isRun ? shape[axis] : 1;
      data.copyWithin(filled, from, from + length);
      filled += length;
    } else for (let n = 0; n < shape[axis]; n++) move(axis + 1, from + n * strides[0][axis]);
  };
  move(
    0,
    steps.reduce((sum, step, axis) => sum + step * (box.start[axis] - window.start[axis]), 0),
  );
  return data.subarray(0, filled);
}

/** The part of an array that broadcasts to `box`. Its axes are those listed, or else the last ones. */
export function partFor(
  shape: Shape,
  box: Region,
  axes = shape.map((_, n) => n + box.shape.length - shape.length),
): Region {
  return {
    start: axes.map((axis, n) => (shape[n] === 1 ? 0 : box.start[axis])),
    shape: axes.map((axis, n) => (shape[n] === 1 ? 1 : box.shape[axis])),
  };
}

/** A few zeros with the rank and the type of an array, for a trial. */
export function sampleOf({ shape, dtype }: { shape: Shape; dtype: DType }): HostArray {
  const small = shape.map((extent) => Math.min(extent, 2));
  return { data: newTypedArray(dtype, sizeOf(small)), shape: small };
}
