import { byteSize, type DType, newTypedArray } from "../../core/dtypes.ts";
import { type Shape, sizeOf, stridesOf } from "../../core/shapes.ts";
import { uploadData } from "../../engine/memory/transfer.ts";
import { transposed } from "../../engine/primitives/transpose/transpose.ts";
import { type PrimitiveCase, scrambled } from "./case.ts";

/** Of three axes. `shapeOf` is given the side of a square of all the elements. */
function permutation(
  name: string,
  dtype: DType,
  axes: readonly number[],
  shapeOf: (side: number) => Shape,
): PrimitiveCase {
  return {
    name,
    async prepare(held, size) {
      const given = shapeOf(Math.ceil(Math.sqrt(size)));
      const [shape, strides] = [given, stridesOf(given)].map((list) => axes.map((axis) => list[axis]));
      const items = sizeOf(shape);
      const [data, expected] = [newTypedArray(dtype, items), newTypedArray(dtype, items)];
      for (let n = 0; n < items; n++) data[n] = scrambled(n) >>> 8;
      for (let i = 0, n = 0; i < shape[0]; i++)
        for (let j = 0; j < shape[1]; j++)
          for (let k = 0; k < shape[2]; k++)
            expected[n++] = data[i * strides[0] + j * strides[1] + k * strides[2]];
      const [source, target] = [await uploadData(held, data, given), await held.allocate(shape, dtype)];
      return {
        bytes: 2 * items * byteSize(dtype),
        items,
        expected,
        run: (call) => transposed(call, source, axes, target),
      };
    },
  };
}

export const CASES: readonly PrimitiveCase[] = [
  permutation("transpose", "float32", [0, 2, 1], (side) => [1, side, side]),
  permutation("transpose, odd sides", "float32", [0, 2, 1], (side) => [1, side - 3, side + 3]),
  permutation("transpose, uint8", "uint8", [0, 2, 1], (side) => [1, side, side]),
  permutation("transpose, 3 channels first", "float32", [2, 0, 1], (side) => [side, Math.ceil(side / 3), 3]),
  permutation("transpose, 3 channels last", "float32", [1, 2, 0], (side) => [3, side, Math.ceil(side / 3)]),
  permutation("transpose, cells of 3", "float32", [1, 0, 2], (side) => [side, Math.ceil(side / 3), 3]),
  permutation("transpose, cells of 16", "float32", [1, 0, 2], (side) => [side, Math.ceil(side / 16), 16]),
];
