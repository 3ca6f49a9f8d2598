// A binary heap that one task keeps in place, for the best few of many or to sort inside a kernel.
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";
import type { Operand } from "../../language/values.ts";

/** One value from each column. */
export type Entry = readonly Value[];

/** An array, or something that stands for one. */
export interface Column {
  load(position: Value): Value;
  store(position: Value, value: Operand): void;
}

/** The entry that comes last is on top. */
export class Heap {
  constructor(
    readonly k: Builder,
    readonly columns: readonly Column[],
    readonly first: Value,
    readonly precedes: (a: Entry, b: Entry) => Value,
  ) {}

  get(place: Operand): Entry {
    return this.columns.map((column) => column.load(f`${this.first} + ${place}`));
  }

  set(place: Operand, entry: readonly Operand[]): void {
    for (const [n, column] of this.columns.entries()) column.store(f`${this.first} + ${place}`, entry[n]);
  }

  /** Puts `entry` in place of the one at `from`, and lets it sink within the first `size`. */
  sink(from: Operand, size: Operand, entry: Entry): void {
    const { k } = this;
    const hole = k.variable(from, "index");
    k.while(
      () => f`2 * ${hole} + 1 < ${size}`,
      () => {
        const [left, right] = [f`2 * ${hole} + 1`, f`min(2 * ${hole} + 2, ${size} - 1)`];
        const later = f`${this.precedes(this.get(left), this.get(right))} ? ${right} : ${left}`;
        const child = this.get(later);
        k.if(f`!${this.precedes(entry, child)}`, () => k.break());
        this.set(hole, child);
        hole.set(later);
      },
    );
    this.set(hole, entry);
  }

  /** Sorts the first `size` entries, which may be in any order. */
  sort(size: Value): void {
    const half = f`${size} >> 1`;
    this.k.for(0, half, (n) => this.sink(f`${half} - 1 - ${n}`, size, this.get(f`${half} - 1 - ${n}`)));
    this.drain(size);
  }

  /** Sorts entries that are a heap already. */
  drain(size: Value): void {
    this.k.for(1, size, (n) => {
      const last = f`${size} - ${n}`;
      const entry = this.get(last);
      this.set(last, this.get(0));
      this.sink(0, last, entry);
    });
  }
}
