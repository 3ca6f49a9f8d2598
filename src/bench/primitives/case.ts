// What a primitive's benchmark is made of.

import type { TypedArray } from "../../core/dtypes.ts";
import type { Resident } from "../../engine/memory/storage.ts";
import type { Workspace } from "../../engine/memory/workspace.ts";

export interface PrimitiveCase {
  readonly name: string;
  /** For work that arithmetic bounds: the case whose items per second are its roof, in place of the copy's bytes. */
  readonly roof?: string;
  /** Puts inputs of about `size` elements in `held`, which lasts until the case has been timed. */
  prepare(held: Workspace, size: number): Promise<Prepared>;
}

export interface Prepared {
  /** Of one run: the least memory traffic, and the elements or steps. */
  readonly bytes: number;
  readonly items: number;
  /** From a plain loop. */
  readonly expected: ArrayLike<number | bigint>;
  /** How far, relative to its size, an entry of the answer may be from the expected one. */
  readonly tolerance?: number;
  /** Gives the answer. Each run has a workspace of its own. */
  run(call: Workspace): Promise<Resident | TypedArray>;
}

/** Well-mixed 32 bits for each position, so that inputs repeat from run to run. */
export function scrambled(position: number): number {
  const mixed = Math.imul(position ^ (position >>> 15), 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 13), 0x85ebca6b) >>> 0;
}
