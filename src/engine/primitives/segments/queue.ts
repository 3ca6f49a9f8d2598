// Setting lanes aside without a branch, to be dealt with together.
import type { DType } from "../../../core/dtypes.ts";
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";
import type { KernelArray } from "../../language/memory.ts";
import type { Variable } from "../../language/values.ts";

/** A task's own list of records, each of a few int32. */
export class Queue {
  readonly length: Variable;
  readonly fields: KernelArray[] = [];
  #deferred: ((record: Value[]) => void) | undefined;

  constructor(
    readonly k: Builder,
    readonly capacity: number,
  ) {
    this.length = k.variable(0, "index");
  }

  /** Appends the lanes that are wanted. It writes a whole vector, in which zeros follow them. */
  push(wanted: Value, record: readonly Value[]): void {
    const { k } = this;
    for (const [n, vector] of record.entries()) {
      this.fields[n] ??= k.privateArray(vector.type as DType, this.capacity + k.lanes);
      this.fields[n].store(k.span(this.length), f`compress(${vector}, ${wanted})`);
    }
    this.length.set(f`${this.length} + index(popcount(bitmask(${wanted})))`);
  }

  /** Pushes records for `drain` to pass to `body`, which must be the same every time. */
  defer(wanted: Value, record: readonly Value[], body: (record: Value[]) => void): void {
    this.push(wanted, record);
    this.#deferred = body;
  }

  drain(): void {
    const body = this.#deferred;
    if (body) this.k.for(0, this.length, (n) => body(this.fields.map((field) => field.load(n))));
  }
}
