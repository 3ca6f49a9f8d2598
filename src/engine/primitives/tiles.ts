// A walk over squares of cells, tile by tile, so that every way of numbering the cells stays within few cache lines.

import { ceilDiv } from "../../core/numbers.ts";
import type { Builder } from "../language/builder.ts";
import { f } from "../language/functions.ts";
import { forRuns, unravel } from "../language/indexing.ts";
import type { Target, Value } from "../language/ir.ts";

/** Arguments of a kernel. */
export type Tiles<T = number> = { readonly tileBits: T; readonly tilesAcross: T };

/** A square in tiles, and the number of items that walk it. A tile fills a workgroup or fits the cache. */
export function tileSquare({ schedule }: Target, side: number): { tiles: Tiles; items: number } {
  const tileBits = Math.min(schedule === "groups" ? 4 : 5, Math.ceil(Math.log2(side)));
  const tilesAcross = ceilDiv(side, 2 ** tileBits);
  return { tiles: { tileBits, tilesAcross }, items: tilesAcross ** 2 * 4 ** tileBits };
}

interface Squares extends Tiles<Value> {
  readonly side: Value;
  /** In each set. The launch's size decides the number of sets. */
  readonly squares: number;
  /** Lanes follow a tile's diagonals, and not its rows. */
  readonly alongDiagonals: boolean;
}

/** Each is int32, and `x` and `y` are vectors. */
interface Cells {
  readonly square: Value;
  readonly x: Value;
  readonly y: Value;
}

/** Visits every cell. Spare lanes repeat a cell of the same tile, so `body` must be safe to repeat. */
export function forTiledCells(
  k: Builder,
  { side, squares, tileBits, tilesAcross, alongDiagonals }: Squares,
  body: (set: Value, cells: Cells) => void,
): void {
  const [bits, last] = [f`int32(${tileBits})`, f`int32(${side}) - 1`];
  const mask = f`(int32(1) << ${bits}) - 1`;
  const shape = [side, f`index(${squares})`, tilesAcross, tilesAcross, f`index(1) << 2 * ${tileBits}`];
  const visit = ([set, square, row, column]: Value[], cells: Value): void => {
    const [x, line] = [f`${cells} & ${mask}`, f`${cells} >> ${bits}`];
    const y = f`(${alongDiagonals ? f`${line} - ${x}` : line}) & ${mask}`;
    body(set, {
      square: f`int32(${square})`,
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
