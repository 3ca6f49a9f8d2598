// Reading, writing and walking whole maps inside a kernel.
import { isFloat } from "../../core/dtypes.ts";
import { times } from "../../core/numbers.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import type { Target, Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import { type Operand, toValue } from "../../engine/language/values.ts";
import { forTiledCells, type Tiles, tileSquare } from "../../engine/primitives/tiles.ts";
import { UNSEEN, UNSEEN_TOLERANCE } from "../grid.ts";
import type { Place } from "./pixels.ts";

/** The positions `base + indices * stride`, lane by lane, since only scalars are as wide as an address. */
function positions(k: Builder, base: Operand, indices: Value, stride: Operand): Value[] {
  return times(k.lanes, (lane) => f`${base} + index(${k.lane(indices, lane)}) * ${stride}`);
}

export function gather(
  k: Builder,
  array: KernelArray,
  base: Operand,
  indices: Value,
  stride: Operand = 1,
): Value {
  return k.pack(positions(k, base, indices, stride).map((at) => array.load(at)));
}

export function scatter(
  k: Builder,
  array: KernelArray,
  base: Operand,
  indices: Value,
  values: Value,
  stride: Operand = 1,
): void {
  for (const [lane, at] of positions(k, base, indices, stride).entries())
    array.store(at, k.lane(values, lane));
}

export function isUnseen(value: Value): Value {
  return isFloat(value.type) ? f`abs(${value} - ${UNSEEN}) <= ${-UNSEEN_TOLERANCE * UNSEEN}` : toValue(false);
}

export function isMissing(value: Value): Value {
  return f`!isFinite(${value}) || ${isUnseen(value)}`;
}

/** The arguments of `forPlaces`. */
export type FaceTiles<T = number> = Tiles<T> & { readonly nside: T };

/** A face in square tiles, and the number of items that walk all twelve. */
export function tilesOf(target: Target, nside: number): { tiles: FaceTiles; items: number } {
  const { tiles, items } = tileSquare(target, nside);
  return { tiles: { nside, ...tiles }, items: 12 * items };
}

/** Visits every pixel of every map, some more than once. With `alongRings`, the lanes of a vector share a ring. */
export function forPlaces(
  k: Builder,
  { nside, ...tiles }: FaceTiles<Value>,
  alongRings: boolean,
  body: (map: Value, place: Place) => void,
): void {
  const faces = { ...tiles, side: nside, squares: 12, alongDiagonals: alongRings };
  forTiledCells(k, faces, (map, { square, x, y }) => body(map, { face: square, x, y }));
}
