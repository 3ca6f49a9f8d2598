import { byteSize } from "../../core/dtypes.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import type { Variable } from "../../engine/language/values.ts";
import { ARRIVALS, LINE_BYTES, Mover } from "./runs.ts";

/** Sends a band from its stage to the target, in order. Whole cache lines are streamed, and its two ends stored. */
export class Flush {
  readonly #line: number;
  readonly #plain: Mover;
  readonly #streaming: Mover;
  /** Both count from the band's start. What comes before the head is stored at the finish. */
  readonly #head: Value;
  readonly #sent: Variable;

  constructor(
    readonly k: Builder,
    readonly stage: KernelArray,
    target: KernelArray,
    readonly start: Value,
    onLine: () => void,
  ) {
    this.#line = LINE_BYTES / byteSize(target.dtype);
    this.#plain = new Mover(k, { source: stage, target, arrival: ARRIVALS.copy });
    this.#streaming = this.#plain.with({ stream: true, onLine });
    this.#head = f`-${start} & ${this.#line - 1}`;
    this.#sent = k.variable(this.#head);
  }

  /** A run of at least two lines that is not on the stage. Only its ends, which share lines with others, go there. */
  passThrough(to: Value, source: KernelArray, from: Value, length: Value): void {
    const { k } = this;
    for (let lane = 0; lane < this.#line; lane += k.lanes) {
      for (const at of [lane, f`${length} - ${this.#line - lane}`])
        this.stage.store(k.span(f`${to} + ${at}`), source.load(k.span(f`${from} + ${at}`)));
    }
    const [first, end] = [this.#lineAt(f`${to} + ${this.#line - 1}`), this.#lineAt(f`${to} + ${length}`)];
    this.#sendUpTo(first);
    this.#streaming
      .with({ source })
      .run(f`${this.start} + ${first}`, f`${from} + ${first} - ${to}`, f`${end} - ${first}`);
    this.#sent.set(end);
  }

  /** The band has `count` values, which fill at least a line. */
  finish(count: Value): void {
    const tail = this.#lineAt(count);
    this.#sendUpTo(tail);
    this.#plain.line(this.start, 1, f`index(0)`, 1, this.#head);
    this.#plain.line(f`${this.start} + ${tail}`, 1, tail, 1, f`${count} - ${tail}`);
  }

  #lineAt(position: Value): Value {
    return f`${this.#head} + ((${position} - ${this.#head}) & ${-this.#line})`;
  }

  #sendUpTo(end: Value): void {
    const sent = this.#sent.get();
    this.#streaming.run(f`${this.start} + ${sent}`, sent, f`${end} - ${sent}`);
  }
}
