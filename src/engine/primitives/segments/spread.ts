// Work that is shared out by element and not by row, so that no row is too long for it.

import type { DType } from "../../../core/dtypes.ts";
import type { Builder } from "../../language/builder.ts";
import type { Span } from "../../language/control.ts";
import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";
import type { KernelArray } from "../../language/memory.ts";
import type { Variable } from "../../language/values.ts";
import type { Rows, RowsInKernel } from "./rows.ts";

/** The first whole number from `low` for which `reached` holds, or else `high`. It must hold from there on. */
export function bisect(k: Builder, low: Value, high: Value, reached: (middle: Value) => Value): Value {
  const [below, above] = [k.variable(low, "index"), k.variable(high, "index")];
  k.while(
    () => f`${below} < ${above}`,
    () => {
      const middle = f`${below} + ((${above} - ${below}) >> 1)`;
      const there = reached(middle);
      above.set(f`${there} ? ${middle} : ${above}`);
      below.set(f`${there} ? ${below} : ${middle} + 1`);
    },
  );
  return below.get();
}

function rowAt(k: Builder, { offsets, rows }: RowsInKernel, position: Value): Value {
  return bisect(k, f`0`, f`${rows} - 1`, (row) => f`${offsets.load(f`${row} + 1`)} > ${position}`);
}

/** The positions `from` up to `to` of a row that runs from `start` up to `end`. It may have none. */
export interface Stretch {
  readonly row: Value;
  readonly start: Value;
  readonly end: Value;
  readonly from: Value;
  readonly to: Value;
}

/** Visits rows from `row` on until position `to`, and leaves `row` at the last. */
function walkRows(
  k: Builder,
  rows: RowsInKernel,
  row: Variable,
  from: Value,
  to: Value,
  visit: (stretch: Stretch) => void,
): void {
  k.while(
    () => f`true`,
    () => {
      const [start, end] = [rows.offsets.load(row), rows.offsets.load(f`${row} + 1`)].map(
        (offset) => f`index(${offset})`,
      );
      visit({ row: row.get(), start, end, from: f`max(${start}, ${from})`, to: f`min(${end}, ${to})` });
      k.if(f`${end} >= ${to}`, () => k.break());
      // An invocation of a GPU must not crawl through a million empty rows.
      row.set(k.schedule === "groups" ? rowAt(k, rows, end) : f`${row} + 1`);
    },
  );
}

export const ITEM_ELEMENTS = 16;

/** For a launch with an item for every `ITEM_ELEMENTS` elements: visits the task's elements, a row's at a time. */
export function forStretches(k: Builder, rows: RowsInKernel, visit: (stretch: Stretch) => void): void {
  const from = f`${rows.first} + ${k.begin} * ${ITEM_ELEMENTS}`;
  const to = f`${from} + min((${k.end} - ${k.begin}) * ${ITEM_ELEMENTS}, ${rows.last} - ${from})`;
  k.if(f`${from} < ${to}`, () => walkRows(k, rows, k.variable(rowAt(k, rows, from)), from, to, visit));
}

const TILE = 1024;
/** Written for every row whatever its length, since the next row overwrites the excess. */
const EAGER = 8;

/**
 * For a launch with an item for each element: visits vectors of elements along with what `ofRow` gives for the row of
 * each. `laneOf` reads one lane of one of those values.
 */
export function spread(
  k: Builder,
  rows: RowsInKernel,
  ofRow: (row: Value) => Value[],
  visit: (at: Span, values: Value[], laneOf?: (value: number, lane: number) => Value) => void,
): void {
  const [begin, end] = [f`${rows.first} + ${k.begin}`, f`${rows.first} + ${k.end}`];
  if (k.schedule === "groups") {
    k.for(begin, end, (at) => visit(k.span(at), ofRow(rowAt(k, rows, at))));
    return;
  }
  const [row, width] = [k.variable(rowAt(k, rows, begin)), Math.max(EAGER, k.lanes)];
  const visitTile = (first: Value): void => {
    const last = f`${first} + min(${TILE}, ${end} - ${first})`;
    let tiles: KernelArray[] = [];
    walkRows(k, rows, row, first, last, ({ row, from, to }) => {
      const values = ofRow(row);
      tiles = values.map(({ type }) => k.privateArray(type as DType, TILE + width));
      const write = (at: Value): void => {
        for (let lane = 0; lane < width; lane += k.lanes)
          for (const [n, tile] of tiles.entries())
            tile.store(k.span(f`${at} - ${first} + ${lane}`), values[n]);
      };
      write(from);
      k.for(f`${from} + ${width}`, to, write, { step: width });
    });
    k.forVectors(0, f`${last} - ${first}`, (slot) => {
      const laneOf = (n: number, lane: number): Value => tiles[n].load(f`${slot.start} + ${lane}`);
      visit(
        slot.plus(first),
        tiles.map((tile) => tile.load(slot)),
        slot.mask ? undefined : laneOf,
      );
    });
  };
  k.for(begin, end, visitTile, { step: TILE });
}

/** The size and cost of a launch of `spread`. */
export function perElement(
  { first, last, count }: Omit<Rows, "longest">,
  cost: number,
): { size: number; cost: number } {
  return { size: last - first, cost: cost + count / Math.max(1, last - first) };
}
