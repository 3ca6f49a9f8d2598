// Filling histograms: the cell and the weights of each entry, for the tally that adds them.

import type { Call } from "../engine/arrays/call.ts";
import type { Span } from "../engine/language/control.ts";
import { f } from "../engine/language/functions.ts";
import { convert } from "../engine/language/values.ts";
import { Constants } from "../engine/memory/constants.ts";
import { bytesOf } from "../engine/memory/storage.ts";
import { realOf } from "../engine/memory/transfer.ts";
import { BATCH, tallyEntries } from "../engine/primitives/scatter-add/entries.ts";
import type { Sums } from "../engine/primitives/scatter-add/parts.ts";
import { type Axis, cellCount } from "./axis.ts";
import { planCells } from "./cells.ts";
import type { Entries } from "./entries.ts";
import { type Doubts, whileSure } from "./loops.ts";

/** One result for each variation of the weights. */
export function fillCells(
  call: Call,
  axes: readonly Axis[],
  entries: Entries,
  variations = 1,
): Promise<Sums[]> {
  const { columns, masks, factors, first, last } = entries;
  const { target } = call.backend;
  const constants = new Constants(target);
  const cellOf = planCells(
    constants,
    axes,
    columns.map(({ dtype }) => dtype),
  );
  const rowLengths = factors.map(({ shape }) => (shape.length === 2 ? shape[1] : 0));
  const isWeighted = factors.length > 0;
  return tallyEntries(call, {
    name: "histogram",
    inputs: { columns, masks, factors, rowLengths },
    constants,
    first,
    count: last - first,
    cells: cellCount(axes),
    layers: variations,
    cost: 0.3 * axes.length + (isWeighted ? 0.5 : 0.2) * variations,
    bytes: [...columns, ...masks, ...factors].reduce((sum, array) => sum + bytesOf(array), 0),
    keeps: ({ masks }, at) => masks.reduce((kept, mask) => f`${kept} && ${mask.load(at)}`, f`true`),
    cellAt(k, { columns }, at, doubts?: Doubts) {
      const point = columns.map((column) => column.load(at));
      return cellOf(k, point, doubts);
    },
    weightAt: isWeighted
      ? ({ factors, rowLengths }, variation, at) =>
          factors
            .map((factor, n) =>
              convert(factor.load(f`${variation} * ${rowLengths[n]} + ${at}`), realOf(target)),
            )
            .reduce((product, factor) => f`${product} * ${factor}`, f`1`)
      : undefined,
    cover(k, { columns, factors }, batch, length, find) {
      const findAhead = (slot: Span, doubts?: Doubts): void => {
        for (const array of [...columns, ...factors])
          array.prefetch(f`${slot.plus(batch).start} + ${2 * BATCH}`);
        find(slot, doubts);
      };
      k.forVectors(whileSure(k, length, findAhead), length, findAhead);
    },
  });
}
