// An item is a block of the result. For each stretch of steps it packs both operands into scratch, and then carries
// patches of totals through the stretch in registers.

import { byteSize, type DType } from "../../../core/dtypes.ts";
import { ceilDiv, roundUp, times } from "../../../core/numbers.ts";
import type { Builder } from "../../language/builder.ts";
import type { Span } from "../../language/control.ts";
import { f } from "../../language/functions.ts";
import { registerType, type Target, type Value } from "../../language/ir.ts";
import type { KernelArray } from "../../language/memory.ts";
import { convert } from "../../language/values.ts";
import { cornerOf, type Extents, type Product, type Schedule } from "./schedule.ts";

/** A panel of the right operand stays in the first cache, and the block of the left one in the second. */
const MOST = { rows: 192, columns: 256, steps: 256 };
/** Smaller blocks would spend their time on packing. */
const LEAST_SIDE = 48;

/** The totals that stay in registers. */
interface Patch {
  readonly rows: number;
  readonly vectors: number;
}

/** `threads` are those that one batch has to keep busy. */
export function onCores({ vectorBytes }: Target, whole: Extents, dtype: DType, threads: number): Schedule {
  const lanes = Math.max(1, vectorBytes / byteSize(dtype));
  // Of sixteen registers, the operands and a product need four, and WebAssembly's compilers keep some for themselves.
  const patch = { rows: Math.min(whole.rows, vectorBytes > 16 ? 6 : 4), vectors: 2 };
  const block = blockFor(whole, patch.rows, patch.vectors * lanes, threads);
  const scratchBytes =
    byteSize(dtype) * (block.rows * (MOST.steps + block.columns) + block.columns * (MOST.steps + 1));
  const body = (k: Builder, product: Product): void => {
    const scratch = k.scratch(dtype);
    k.items((number) => new Block(k, product, patch, scratch, number).compute());
  };
  return { key: String(patch.rows), block, lanes, members: 1, scratchBytes, body };
}

/** Blocks of whole patches, nearly equal, and enough of them to share out. */
function blockFor(whole: Extents, patchRows: number, patchColumns: number, threads: number): Extents {
  let [down, across] = [ceilDiv(whole.rows, MOST.rows), ceilDiv(whole.columns, MOST.columns)];
  while (threads > 1 && down * across < 4 * threads) {
    const [height, width] = [whole.rows / down, whole.columns / across];
    if (Math.max(height, width) < 2 * LEAST_SIDE) break;
    if (height > width) down++;
    else across++;
  }
  return {
    rows: roundUp(whole.rows / down, patchRows),
    columns: roundUp(whole.columns / across, patchColumns),
    steps: MOST.steps,
  };
}

/** Scratch holds the left operand by rows, then the right one in panels of a patch's width, then the totals by rows. */
class Block {
  readonly #batch: Value;
  readonly #top: Value;
  readonly #left: Value;
  readonly #rows: Value;
  readonly #columns: Value;
  readonly #width: number;

  constructor(
    readonly k: Builder,
    readonly product: Product,
    readonly patch: Patch,
    readonly scratch: KernelArray,
    number: Value,
  ) {
    const { whole, block } = product;
    ({ batch: this.#batch, top: this.#top, left: this.#left } = cornerOf(product, number));
    this.#rows = f`min(${block.rows}, ${whole.rows} - ${this.#top})`;
    this.#columns = f`min(${block.columns}, ${whole.columns} - ${this.#left})`;
    this.#width = patch.vectors * k.lanes;
  }

  compute(): void {
    const { k, scratch, patch } = this;
    const { whole, block, arithmetic, target } = this.product;
    const initial = convert(arithmetic.initial, registerType(target.dtype));
    k.forVectors(this.#totalAt(0, 0), this.#totalAt(block.rows, 0), (span) => scratch.store(span, initial), {
      whole: true,
    });
    const foldStretch = (first: Value): void => {
      const steps = f`min(${MOST.steps}, ${whole.steps} - ${first})`;
      this.#packLeft(first, steps);
      this.#packRight(first, steps);
      const downPanel = (column: Value): void =>
        k.for(0, this.#rows, (row) => this.#foldPatch(row, column, steps), { step: patch.rows });
      k.for(0, this.#columns, downPanel, { step: this.#width });
    };
    k.for(0, whole.steps, foldStretch, { step: MOST.steps });
    k.for(0, this.#rows, (row) => {
      const to = f`(${this.#batch} * ${whole.rows} + ${this.#top} + ${row}) * ${whole.columns} + ${this.#left}`;
      const from = this.#totalAt(row, 0);
      k.forVectors(0, this.#columns, (span) =>
        target.store(span.plus(to), scratch.load(k.span(f`${from} + ${span.start}`))),
      );
    });
  }

  /** A last patch is filled up with copies of the last row. */
  #packLeft(first: Value, steps: Value): void {
    const { k, patch } = this;
    k.for(0, f`div(${this.#rows} + ${patch.rows - 1}, ${patch.rows}) * ${patch.rows}`, (row) => {
      const given = f`${this.#top} + min(${row}, ${this.#rows} - 1)`;
      k.forVectors(0, steps, (span) =>
        this.scratch.store(
          k.span(f`${row} * ${MOST.steps} + ${span.start}`),
          this.product.leftAt(this.#batch, given, span.plus(first)),
        ),
      );
    });
  }

  /** A last panel is filled up with zeros, since what scratch held before might be subnormal, and slow. */
  #packRight(first: Value, steps: Value): void {
    const { k, scratch } = this;
    const lastPanel = f`(${this.#columns} - 1) & ${-this.#width}`;
    k.for(0, steps, (step) => {
      const slot = (panel: Value, column: Value | number): Span =>
        k.span(f`${this.#panelAt(panel)} + ${step} * ${this.#width} + ${column}`);
      for (let n = 1; n < this.patch.vectors; n++) scratch.store(slot(lastPanel, n * k.lanes), 0);
      k.forVectors(0, this.#columns, (span) =>
        scratch.store(
          slot(f`${span.start} & ${-this.#width}`, f`${span.start} & ${this.#width - 1}`),
          this.product.rightAt(this.#batch, f`${first} + ${step}`, span.plus(this.#left)),
        ),
      );
    });
  }

  #foldPatch(row: Value, column: Value, steps: Value): void {
    const { k, scratch, patch } = this;
    const vectorsAt = (start: Value): Span[] =>
      times(patch.vectors, (n) => k.span(f`${start} + ${n * k.lanes}`));
    const slots = times(patch.rows, (n) => vectorsAt(this.#totalAt(f`${row} + ${n}`, column)));
    const totals = slots.map((line) => line.map((slot) => k.variable(scratch.load(slot))));
    const [first, panel] = [f`${row} * ${MOST.steps}`, k.variable(this.#panelAt(column))];
    k.for(first, f`${first} + ${steps}`, (step) => {
      const rights = vectorsAt(panel.get()).map((slot) => scratch.load(slot));
      for (const [m, line] of totals.entries()) {
        const left = k.splat(scratch.load(f`${step} + ${m * MOST.steps}`));
        for (const [n, total] of line.entries())
          total.set(this.product.arithmetic.step(total.get(), left, rights[n]));
      }
      panel.set(f`${panel} + ${this.#width}`);
    });
    for (const [m, line] of totals.entries())
      for (const [n, total] of line.entries()) scratch.store(slots[m][n], total);
  }

  /** The spare step keeps panels from falling in the same sets of the cache. */
  #panelAt(column: Value): Value {
    return f`${this.product.block.rows} * ${MOST.steps} + ${column} * ${MOST.steps + 1}`;
  }

  #totalAt(row: Value | number, column: Value | number): Value {
    const { columns } = this.product.block;
    return f`${this.#panelAt(columns)} + ${row} * ${columns} + ${column}`;
  }
}
