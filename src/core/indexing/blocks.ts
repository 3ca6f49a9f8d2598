// Cuts an array into boxes that fit a budget, for work that must not hold all of it.
import { times } from "../numbers.ts";
import { type Shape, sizeOf } from "../shapes.ts";
import type { Region } from "../source.ts";
import type { GridAxis } from "./grid.ts";
import { product } from "./plan.ts";

/**
 * Boxes of whole chunks of `grid`, in C order, each of at most `budget` cells or else one chunk. They grow first toward
 * `preferred`, the shape in which their source is cheapest to read, and then along the last axes.
 */
export function* boxesOf(
  grid: readonly GridAxis[],
  budget: number,
  preferred: Shape = [],
): Generator<Region> {
  if (grid.some(({ count }) => count === 0)) return;
  const counts = grid.map(() => 1);
  const extents = (): number[] =>
    grid.map(({ largestExtent, length }, axis) => Math.min(length, counts[axis] * largestExtent));
  const grow = (axis: number, wanted: number): boolean => {
    const { largestExtent, length } = grid[axis];
    const room = budget / sizeOf(extents().with(axis, 1));
    const count = Math.min(
      wanted,
      grid[axis].count,
      length <= room ? Infinity : Math.floor(room / largestExtent),
    );
    if (count <= counts[axis]) return false;
    counts[axis] = count;
    return true;
  };
  const aims = grid.map(({ largestExtent }, axis) => Math.ceil((preferred[axis] ?? 1) / largestExtent));
  while (grid.map((_, axis) => grow(axis, Math.min(aims[axis], 2 * counts[axis]))).includes(true));
  for (let axis = grid.length - 1; axis >= 0; axis--) {
    const unit = counts[axis];
    grow(axis, Infinity);
    if (counts[axis] < grid[axis].count) counts[axis] -= counts[axis] % unit;
  }
  for (const firsts of product(
    grid.map(({ count }, axis) => times(Math.ceil(count / counts[axis]), (n) => n * counts[axis])),
  )) {
    const start = firsts.map((chunk, axis) => grid[axis].startOf(chunk));
    yield {
      start,
      shape: firsts.map(
        (chunk, axis) => Math.min(grid[axis].length, grid[axis].startOf(chunk + counts[axis])) - start[axis],
      ),
    };
  }
}
