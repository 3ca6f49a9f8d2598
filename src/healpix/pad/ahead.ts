// Pieces go here and there, which the processor cannot foresee. So memory that comes later is fetched in order, at the
// pace of the work in hand.
import { byteSize } from "../../core/dtypes.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import { LINE_BYTES } from "./runs.ts";

/** Fetches the next `count` values. */
export type Ahead = (count: number) => void;

function walking(k: Builder, array: KernelArray, first: Value, fetch: (at: Value) => void): Ahead {
  const next = k.variable(first);
  return (count) => {
    for (let n = 0; n < count; n += LINE_BYTES / byteSize(array.dtype)) fetch(f`${next} + ${n}`);
    next.set(f`${next} + ${count}`);
  };
}

export function prefetching(k: Builder, array: KernelArray, first: Value): Ahead {
  return walking(k, array, first, (at) => array.prefetch(at));
}

/** WebAssembly has no prefetch, so this loads. Unlike a prefetch, it must stay within the array. */
export function touching(k: Builder, array: KernelArray, first: Value, body: (ahead: Ahead) => void): void {
  const seen = k.variable(0, "int32");
  body(walking(k, array, first, (at) => seen.set(f`${seen} + int32(${array.load(at)} == 0)`)));
  // A load whose value goes nowhere could be dropped.
  k.privateArray("int32", 1).store(0, seen);
}
