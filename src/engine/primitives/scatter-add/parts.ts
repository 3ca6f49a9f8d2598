// What the two schedules of a tally have in common.

import type { Builder } from "../../language/builder.ts";
import type { Value } from "../../language/ir.ts";
import type { KernelArray } from "../../language/memory.ts";
import type { Operand } from "../../language/values.ts";
import type { Described, Resident } from "../../memory/storage.ts";
import type { Workspace } from "../../memory/workspace.ts";

export interface Tally {
  readonly cells: number;
  readonly weighted: boolean;
}

/** For each cell, the count or Σw, and Σw² if there were weights. */
export interface Sums {
  readonly values: Float64Array;
  readonly variances?: Float64Array;
}

/** The entries that one task or invocation visits: `k.for(begin, end, ..., { step })`. On cores the step is 1. */
export interface Part {
  readonly begin: Value;
  readonly end: Value;
  readonly step: number;
  /**
   * Takes scalars. The cell counts from `origin`, which spares a sum for each entry if it changes seldom, and must be in
   * range. A tally without weights adds `amount` as a count, 1 by default.
   */
  add(tally: number, cell: Operand, amount?: Operand, origin?: Operand): void;
}

export interface Workload {
  readonly count: number;
  /** Nanoseconds for each, on one core. */
  readonly cost: number;
  /** Read in all. */
  readonly bytes: number;
  /** In one part on cores, at the least. Sums depend on it in their last bits, so it must not depend on the device. */
  readonly perPart?: number;
  /** Where entries are so dear that a part would keep an abort waiting. */
  readonly mostPerPart?: number;
  /** For each worker. */
  readonly scratchBytes?: number;
}

/** The counts lie end to end, and so do the sums. */
export type Layout<Size = number> = {
  /** The words of all counts, and of all sums. */
  readonly sizes: readonly Size[];
  /** Where each tally starts among the counts or the sums. */
  readonly starts: readonly Size[];
};

export function layOut(tallies: readonly Tally[], wordsOfSums: number): Layout {
  const sizes = [0, 0];
  const starts = tallies.map(({ cells, weighted }) => {
    const start = sizes[+weighted];
    sizes[+weighted] += cells * (weighted ? wordsOfSums : 1);
    return start;
  });
  return { sizes, starts };
}

export interface Schedule {
  /** What its code depends on, besides which tallies are weighted. */
  readonly key: string;
  readonly layout: Layout;
  entriesPerPart(workload: Workload): number;
  /** The arrays that hold the cells. */
  arraysFor(parts: number): Described[];
  readonly startsFromZeros: boolean;
  /** Stands for the kernel's outer loop. */
  forParts(
    k: Builder,
    arrays: readonly KernelArray[],
    layout: Layout<Value>,
    body: (part: Value, add: Part["add"]) => void,
  ): void;
  fetch(call: Workspace, arrays: readonly Resident[]): Promise<Fetched>;
}

export interface Fetched {
  readonly counts: ArrayLike<number>;
  /** Σw and Σw² in a cell of the tally that starts at `start`. */
  sumsAt(start: number, cell: number): readonly number[];
}
