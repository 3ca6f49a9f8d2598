// Views of an array for a walk over some shape.

import { broadcastStrides, type Shape, stridesOf } from "../../core/shapes.ts";
import type { Region } from "../../core/source.ts";
import type { Resident } from "./storage.ts";

/** An array as a walk sees it. */
export interface Strided {
  readonly array: Resident;
  readonly strides: Shape;
  readonly offset: number;
}

export function broadcast(array: Resident, rank = array.shape.length): Strided {
  return { array, strides: broadcastStrides(array.shape, rank), offset: 0 };
}

export function within(array: Resident, { start }: Region): Strided {
  const strides = stridesOf(array.shape);
  return { array, strides, offset: start.reduce((sum, first, axis) => sum + first * strides[axis], 0) };
}
