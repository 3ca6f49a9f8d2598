// Sorts one event's items in n log n steps, where counting each one's rank would take n².

import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import { type Column, type Entry, Heap } from "../../engine/primitives/sort/heap.ts";
import { read, type Strip, write } from "./strips.ts";

/** Puts the `count` indices from `start` of `order` in rising order of their `keys`, with NaN last and ties by index. */
export function heapSort(k: Builder, order: Strip, keys: Strip, start: Value, count: Value): void {
  const indices: Column = {
    load: (at) => read(k, order, at),
    store: (at, index) => write(k, order, at, index as Value),
  };
  const precedes = ([a]: Entry, [b]: Entry): Value => {
    const [x, y] = [a, b].map((index) => read(k, keys, f`${start} + ${index}`));
    return f`isNaN(${y}) ? !isNaN(${x}) || ${a} < ${b} : ${x} < ${y} || (${x} == ${y} && ${a} < ${b})`;
  };
  new Heap(k, [indices], start, precedes).sort(count);
}
