// The kernel that fills histograms. On cores it finds the cells of a batch of entries in vectors, and then adds the
// entries one by one, once for each variation of the weights.

import { times } from "../core/numbers.ts";
import type { Call } from "../engine/arrays/call.ts";
import type { Builder } from "../engine/language/builder.ts";
import type { Span } from "../engine/language/control.ts";
import { f } from "../engine/language/functions.ts";
import type { Value } from "../engine/language/ir.ts";
import { convert } from "../engine/language/values.ts";
import { Constants } from "../engine/memory/constants.ts";
import type { Bindings } from "../engine/memory/programs.ts";
import { bytesOf, type Resident } from "../engine/memory/storage.ts";
import { realOf } from "../engine/memory/transfer.ts";
import { type Sums, Tallies } from "../engine/primitives/scatter-add/tallies.ts";
import type { Axis } from "./axis.ts";
import { cellCount } from "./axis.ts";
import { planCells } from "./cells.ts";
import type { Entries } from "./entries.ts";
import { type Doubts, inBunches, whileSure } from "./loops.ts";

const BATCH = 512;
/** Neighbouring entries of a small histogram go to different copies of it, so that none waits for the last one's sum. */
const COPIES = 4;
const SMALL_CELLS = 256;

/** One result for each variation of the weights. */
export async function fillCells(
  call: Call,
  axes: readonly Axis[],
  entries: Entries,
  variations = 1,
): Promise<Sums[]> {
  const { columns, masks, factors, first, last } = entries;
  const { target } = call.backend;
  const onGpu = target.schedule === "groups";
  const cells = cellCount(axes);
  // On cores, masked entries go to one more cell, which is cheaper than a branch.
  const [copies, stride] = onGpu ? [1, cells] : [cells * variations <= SMALL_CELLS ? COPIES : 1, cells + 1];
  const tallies = new Tallies(target, [
    { cells: variations * copies * stride, weighted: factors.length > 0 },
  ]);
  const constants = new Constants(target);
  const cellOf = planCells(
    constants,
    axes,
    columns.map(({ dtype }) => dtype),
  );
  const [start, variationCount] = [first, variations].map((number) => constants.number(number, "index"));
  const [discard, copyMask, copyCells, variationCells] = [cells, copies - 1, stride, copies * stride].map(
    (number) => constants.number(number, "int32"),
  );
  const rowLengths = factors.map(({ shape }) => constants.number(shape.length === 2 ? shape[1] : 0, "index"));
  const groups: Record<string, readonly Resident[]> = { column: columns, mask: masks, factor: factors };

  const body = (k: Builder): void => {
    const [values, flags, weights] = Object.entries(groups).map(([name, arrays]) =>
      arrays.map(({ dtype }, n) => k.input(`${name} ${n}`, dtype)),
    );
    const isKept = (at: Span): Value => flags.reduce((kept, mask) => f`${kept} && ${mask.load(at)}`, f`true`);
    const cellAt = (at: Span, doubts?: Doubts): Value =>
      cellOf(
        k,
        values.map((column) => column.load(at)),
        doubts,
      );
    const weightAt = (variation: Value, at: Value): Value =>
      weights
        .map((factor, n) =>
          convert(factor.load(f`${variation} * ${rowLengths[n](k)} + ${at}`), realOf(target)),
        )
        .reduce((product, factor) => f`${product} * ${factor}`, f`1`);
    const forVariations = (visit: (variation: Value, firstCell: Value) => void): void =>
      k.for(0, variationCount(k), (variation) => visit(variation, f`${variation} * ${variationCells(k)}`));

    tallies.forParts(k, ({ begin, end, step, add }) => {
      const [from, to] = [f`${start(k)} + ${begin}`, f`${start(k)} + ${end}`];
      const addEntry = (at: Value): void =>
        k.if(isKept(k.span(at)), () => {
          const cell = cellAt(k.span(at));
          forVariations((variation, firstCell) => add(0, cell, weightAt(variation, at), firstCell));
        });
      const addBatch = (batch: Value): void => {
        // In scratch, because a compiler would put off loads from a private array.
        const [found, length] = [k.scratch("int32"), f`min(${BATCH}, ${to} - ${batch})`];
        const copy = f`(${k.laneIndex} & ${copyMask(k)}) * ${copyCells(k)}`;
        const find = (slot: Span, doubts?: Doubts): void => {
          const at = slot.plus(batch);
          for (const array of [...values, ...weights]) array.prefetch(f`${at.start} + ${2 * BATCH}`);
          found.store(
            k.span(slot.start),
            f`(${isKept(at)} ? ${cellAt(at, doubts)} : ${discard(k)}) + ${copy}`,
          );
        };
        k.forVectors(whileSure(k, length, find), length, find);
        forVariations((variation, firstCell) =>
          inBunches(k, length, (places) => {
            const loaded = places.map((n) => [found.load(n), weightAt(variation, f`${batch} + ${n}`)]);
            for (const [cell, weight] of loaded) add(0, cell, weight, firstCell);
          }),
        );
      };
      k.for(from, to, onGpu ? addEntry : addBatch, { step: onGpu ? step : BATCH });
    });
  };

  const arrays = Object.entries(groups).flatMap(([name, list]) =>
    list.map((array, n) => [`${name} ${n}`, array] as const),
  );
  const key = `histogram ${tallies.key} ${constants.key} ${arrays.map(([name, { dtype }]) => name + dtype)}`;
  const program = await call.program(key, () => ({ name: "histogram", body }));
  const bindings: Bindings = await constants.bind(call);
  for (const [name, { storage }] of arrays) bindings[name] = storage;
  const bytes = arrays.reduce((sum, [, array]) => sum + bytesOf(array), 0);
  const [all] = await tallies.run(call, program, bindings, {
    count: last - first,
    cost: 0.3 * axes.length + (factors.length > 0 ? 0.5 : 0.2) * variations,
    bytes,
    scratchBytes: 4 * BATCH,
  });

  const gatherCopies = (sums: Float64Array, variation: number): Float64Array =>
    new Float64Array(cells).map((_, cell) => {
      let total = 0;
      for (let copy = 0; copy < copies; copy++) total += sums[(variation * copies + copy) * stride + cell];
      return total;
    });
  return times(variations, (variation) => ({
    values: gatherCopies(all.values, variation),
    variances: all.variances && gatherCopies(all.variances, variation),
  }));
}
