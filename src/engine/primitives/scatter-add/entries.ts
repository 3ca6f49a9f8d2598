// A tally of entries that each fall in one cell. On cores it finds the cells of a batch of entries in vectors, and then
// adds the entries one by one. In groups an invocation finds and adds one at a time.

import { times } from "../../../core/numbers.ts";
import type { Builder } from "../../language/builder.ts";
import type { Span } from "../../language/control.ts";
import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";
import { type Arguments, type Declared, type Kernel, typed } from "../../memory/launch.ts";
import type { Workspace } from "../../memory/workspace.ts";
import { inBunches } from "./cores.ts";
import type { Sums, Workload } from "./parts.ts";
import { tally } from "./tallies.ts";

export const BATCH = 512;
/** Neighbouring entries go to different copies of very few cells, so that none waits for the last one's sum. */
const COPIES = 4;
const FEW_CELLS = 256;

export interface EntryTally<Inputs extends Arguments, Hint>
  extends Pick<Kernel<Inputs, never>, "name" | "key" | "inputs" | "constants">,
    Pick<Workload, "count" | "cost" | "bytes"> {
  /** The position of the first entry. */
  readonly first: number;
  readonly cells: number;
  /** Each layer has all the cells, and weights of its own. */
  readonly layers: number;
  keeps(inputs: Declared<Inputs>, at: Span): Value;
  /** An int32, which must be in range where the entry is kept. */
  cellAt(k: Builder, inputs: Declared<Inputs>, at: Span, hint?: Hint): Value;
  /** Without it, entries are counted. */
  weightAt?(inputs: Declared<Inputs>, layer: Value, position: Value): Value;
  /** On cores, stands for `k.forVectors(0, length, find)` over the batch from `first`. It may find cells again. */
  cover?(
    k: Builder,
    inputs: Declared<Inputs>,
    first: Value,
    length: Value,
    find: (slot: Span, hint?: Hint) => void,
  ): void;
}

/** One result for each layer. */
export async function tallyEntries<Inputs extends Arguments, Hint = never>(
  call: Workspace,
  job: EntryTally<Inputs, Hint>,
): Promise<Sums[]> {
  const { name, key, inputs, constants, first, cells, layers, keeps, cellAt, weightAt, cover } = job;
  const inBatches = call.backend.target.schedule === "cores";
  const copies = inBatches && cells * layers <= FEW_CELLS ? COPIES : 1;
  // In a batch, entries that are not kept go to one more cell, which is cheaper than a branch.
  const stride = cells + Number(inBatches);
  const sizes = typed("int32", [cells, copies - 1, stride, copies * stride]);

  const [all] = await tally(
    call,
    {
      name,
      key: `${key} ${cover !== undefined}`,
      constants,
      tallies: [{ cells: layers * copies * stride, weighted: weightAt !== undefined }],
      inputs: { given: inputs, first, layers, sizes },
      outputs: {},
      body(k, { first, layers, sizes, ...rest }, { begin, end, step, add }) {
        const [given, [discard, copyMask, copyCells, layerCells]] = [rest.given as Declared<Inputs>, sizes];
        const [from, to] = [f`${first} + ${begin}`, f`${first} + ${end}`];
        const forLayers = (visit: (layer: Value, origin: Value) => void): void =>
          k.for(0, layers, (layer) => visit(layer, f`${layer} * ${layerCells}`));
        const addEntry = (at: Value): void =>
          k.if(keeps(given, k.span(at)), () => {
            const cell = cellAt(k, given, k.span(at));
            forLayers((layer, origin) => add(0, cell, weightAt?.(given, layer, at), origin));
          });
        const addBatch = (batch: Value): void => {
          // In scratch, because a compiler would put off loads from a private array.
          const [found, length] = [k.scratch("int32"), f`min(${BATCH}, ${to} - ${batch})`];
          const copy = f`(${k.laneIndex} & ${copyMask}) * ${copyCells}`;
          const find = (slot: Span, hint?: Hint): void => {
            const at = slot.plus(batch);
            const cell = f`${keeps(given, at)} ? ${cellAt(k, given, at, hint)} : ${discard}`;
            found.store(k.span(slot.start), f`${cell} + ${copy}`);
          };
          if (cover) cover(k, given, batch, length, find);
          else k.forVectors(0, length, find);
          forLayers((layer, origin) =>
            inBunches(k, length, (places) => {
              const loaded = places.map(
                (n) => [found.load(n), weightAt?.(given, layer, f`${batch} + ${n}`)] as const,
              );
              for (const [cell, weight] of loaded) add(0, cell, weight, origin);
            }),
          );
        };
        k.for(from, to, inBatches ? addBatch : addEntry, { step: inBatches ? BATCH : step });
      },
    },
    { count: job.count, cost: job.cost, bytes: job.bytes, scratchBytes: 4 * BATCH },
  );

  const addCopies = (sums: Float64Array, layer: number): Float64Array =>
    new Float64Array(cells).map((_, cell) => {
      let total = 0;
      for (let copy = 0; copy < copies; copy++) total += sums[(layer * copies + copy) * stride + cell];
      return total;
    });
  return times(layers, (layer) => ({
    values: addCopies(all.values, layer),
    variances: all.variances && addCopies(all.variances, layer),
  }));
}
