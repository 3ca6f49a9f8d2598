// Transposes arrays that are stored in Fortran order.
import { dtypeOf, newTypedArray, type TypedArray } from "../../core/dtypes.ts";
import { type Shape, sizeOf, stridesOf } from "../../core/shapes.ts";

/** A tile of this many rows and columns stays in the first-level cache. */
const TILE = 64;

/** The values of a Fortran-order array in C order. */
export function fromFortranOrder(data: TypedArray, fullShape: Shape): TypedArray {
  const shape = fullShape.filter((extent) => extent !== 1);
  if (shape.length < 2 || data.length === 0) return data;
  const ordered = newTypedArray(dtypeOf(data), data.length);
  const [rows, columns, middle] = [shape[0], shape[shape.length - 1], shape.slice(1, -1)];
  const tile = newTypedArray(dtypeOf(data), TILE * TILE);
  const planes = sizeOf(middle);
  const strides = stridesOf(middle);
  // The first axis is contiguous in the source and the last in the target: transpose each plane that they span.
  for (let plane = 0; plane < planes; plane++) {
    let targetPlane = 0;
    for (let axis = 0, rest = plane; axis < middle.length; rest = Math.floor(rest / middle[axis++]))
      targetPlane += (rest % middle[axis]) * strides[axis];
    transpose(
      data.subarray(plane * rows),
      ordered.subarray(targetPlane * columns),
      tile,
      rows,
      columns,
      planes,
    );
  }
  return ordered;
}

/** Goes by way of a tile, since lines that are a power of two apart would evict each other from the cache. */
function transpose(
  source: TypedArray,
  target: TypedArray,
  tile: TypedArray,
  rows: number,
  columns: number,
  planes: number,
): void {
  for (let top = 0; top < rows; top += TILE) {
    const height = Math.min(TILE, rows - top);
    for (let left = 0; left < columns; left += TILE) {
      const width = Math.min(TILE, columns - left);
      for (let x = 0; x < width; x++)
        copyRun(source, (left + x) * rows * planes + top, 1, tile, x * TILE, height);
      for (let y = 0; y < height; y++)
        copyRun(tile, y, TILE, target, (top + y) * columns * planes + left, width);
    }
  }
}

function copyRun(
  source: TypedArray,
  from: number,
  step: number,
  target: TypedArray,
  to: number,
  count: number,
): void {
  for (let n = 0; n < count; n++) target[to + n] = source[from + n * step];
}
