// A workgroup reads a tile into group memory in the source's order, and writes it out in the target's.

import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import { unravel } from "../../language/indexing.ts";
import type { Value } from "../../language/ir.ts";
import { type Axes, boxOf, type TileShape, tileFor } from "./axes.ts";
import type { Move, Schedule } from "./schedule.ts";

const [MEMBERS, CELLS] = [256, 1024];

export function inGroups(axes: Axes): Schedule {
  const tile = tileFor(axes, CELLS);
  const body = (k: Builder, move: Move): void => moveTile(k, move, tile);
  return { key: Object.values(tile).join(), tile, lanes: 1, members: MEMBERS, cost: 1, body };
}

function moveTile(k: Builder, { axes, valueAt, target }: Move, tile: TileShape): void {
  // An odd pitch puts the cells of a column in different banks.
  const pitch = (tile.read * tile.shared) | 1;
  const staged = k.groupArray(target.dtype, tile.written * pitch);
  const { extents, at } = boxOf(axes, tile, f`div(${k.begin}, ${MEMBERS})`);
  const forCells = (
    fastest: "read" | "written",
    visit: (cell: TileShape<Value>, slot: Value) => void,
  ): void => {
    for (let first = 0; first < tile.written * tile.read * tile.shared; first += MEMBERS) {
      const [slow, fast, shared] = unravel(f`${k.member} + ${first}`, [1, tile[fastest], tile.shared]);
      const [read, written] = fastest === "read" ? [fast, slow] : [slow, fast];
      const isInside = f`${shared} < ${extents.shared} && ${read} < ${extents.read} && ${written} < ${extents.written}`;
      k.if(f`${k.begin} < ${k.end} && ${isInside}`, () =>
        visit({ shared, read, written }, f`${written} * ${pitch} + ${read} * ${tile.shared} + ${shared}`),
      );
    }
  };
  forCells("read", (cell, slot) => staged.store(slot, valueAt(k.span(at("from", cell)))));
  k.barrier();
  forCells("written", (cell, slot) => target.store(at("to", cell), staged.load(slot)));
}
