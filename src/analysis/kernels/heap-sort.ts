// Sorts one event's items in n log n steps, where counting each one's rank would take n².
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import { read, type Strip, write } from "./strips.ts";

/** Puts the `count` indices from `start` of `order` in rising order of their `keys`, with NaN last and ties by index. */
export function heapSort(k: Builder, order: Strip, keys: Strip, start: Value, count: Value): void {
  const get = (at: Value): Value => read(k, order, f`${start} + ${at}`);
  const put = (at: Value, index: Value): void => write(k, order, f`${start} + ${at}`, index);
  const isAfter = (a: Value, b: Value): Value => {
    const [x, y] = [a, b].map((index) => read(k, keys, f`${start} + ${index}`));
    return f`isNaN(${x}) ? !isNaN(${y}) || ${a} > ${b} : ${x} > ${y} || (${x} == ${y} && ${a} > ${b})`;
  };
  /** Lets `index` sink from the hole at `root`, in a heap of `size`. */
  const sink = (index: Value, root: Value, size: Value): void => {
    const hole = k.variable(root);
    k.while(
      () => f`${hole} < ${size} >> 1`,
      () => {
        const left = f`2 * ${hole} + 1`;
        const right = f`min(${left} + 1, ${size} - 1)`;
        const child = f`${isAfter(get(right), get(left))} ? ${right} : ${left}`;
        k.if(isAfter(index, get(child)), () => k.break());
        put(hole.get(), get(child));
        hole.set(child);
      },
    );
    put(hole.get(), index);
  };
  k.for(f`int32(0)`, f`${count} >> 1`, (n) => {
    const root = f`(${count} >> 1) - 1 - ${n}`;
    sink(get(root), root, count);
  });
  k.for(f`int32(1)`, count, (n) => {
    const [top, last] = [f`int32(0)`, f`${count} - ${n}`];
    const displaced = get(last);
    put(last, get(top));
    sink(displaced, top, last);
  });
}
