// Segments, or rows: consecutive stretches of an array, which a list of offsets marks out.

import type { Value } from "../../language/ir.ts";
import type { KernelArray } from "../../language/memory.ts";
import type { Resident } from "../../memory/storage.ts";

/** Offsets that are known to be valid. */
export interface Rows extends Extent {
  readonly offsets: Resident;
  readonly count: number;
}

export interface Extent {
  /** The first offset and the last. */
  readonly first: number;
  readonly last: number;
  /** The length of the longest row. */
  readonly longest: number;
}

/** What a kernel that walks rows takes. */
export function rowArguments({ offsets, count, first, last }: Omit<Rows, "longest">): {
  offsets: Resident;
  rows: number;
  first: number;
  last: number;
} {
  return { offsets, rows: count, first, last };
}

/** What `rowArguments` passes. */
export interface RowsInKernel {
  readonly offsets: KernelArray;
  readonly rows: Value;
  readonly first: Value;
  readonly last: Value;
}

export function meanLength({ first, last, count }: Rows): number {
  return (last - first) / Math.max(1, count);
}
