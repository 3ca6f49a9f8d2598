// Reading, writing and walking whole maps inside a kernel.
import { isFloat } from "../../core/dtypes.ts";
import { ceilDiv, times } from "../../core/numbers.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { forRuns, unravel } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import { type Operand, toValue } from "../../engine/language/values.ts";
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
export interface Tiles<T = number> {
  readonly nside: T;
  readonly tileBits: T;
  readonly tilesAcross: T;
}

/** A face in square tiles, and the number of items that walk all twelve. A tile fills a workgroup or fits the cache. */
export function tilesOf(nside: number, onGpu: boolean): { tiles: Tiles; items: number } {
  const tileBits = Math.min(onGpu ? 4 : 5, Math.ceil(Math.log2(nside)));
  const tilesAcross = ceilDiv(nside, 2 ** tileBits);
  return { tiles: { nside, tileBits, tilesAcross }, items: 12 * tilesAcross ** 2 * 4 ** tileBits };
}

/**
 * Visits every pixel of every map, tile by tile, so that all orders stay within few cache lines. With `alongRings`,
 * lanes follow a tile's diagonals. Spare lanes repeat a pixel of the same tile, so `body` must be safe to repeat.
 */
export function forPlaces(
  k: Builder,
  { nside, tileBits, tilesAcross }: Tiles<Value>,
  alongRings: boolean,
  body: (map: Value, place: Place) => void,
): void {
  const [bits, last] = [f`int32(${tileBits})`, f`int32(${nside}) - 1`];
  const mask = f`(int32(1) << ${bits}) - 1`;
  const shape = [nside, f`index(12)`, tilesAcross, tilesAcross, f`index(1) << 2 * ${tileBits}`];
  const visit = ([map, face, row, column]: Value[], cells: Value): void => {
    const [x, line] = [f`${cells} & ${mask}`, f`${cells} >> ${bits}`];
    const y = f`(${alongRings ? f`${line} - ${x}` : line}) & ${mask}`;
    body(map, {
      face: f`int32(${face})`,
      x: f`min((int32(${column}) << ${bits}) + ${x}, ${last})`,
      y: f`min((int32(${row}) << ${bits}) + ${y}, ${last})`,
    });
  };
  if (k.schedule === "groups") {
    k.items((item) => {
      const place = unravel(item, shape);
      visit(place, place[4]);
    });
    return;
  }
  forRuns(k.begin, k.end, shape, (first, length) =>
    k.forVectors(first[4], f`${first[4]} + ${length}`, (span) => visit(first, span.indices), { whole: true }),
  );
}
