// The two schedules of a reduction. Each folds the reduced positions in `parts` blocks, whose size and order depend
// on the shape alone, so every thread count and vector width gives the same bits.

import type { DType } from "../../../core/dtypes.ts";
import { times } from "../../../core/numbers.ts";
import type { Builder } from "../../language/builder.ts";
import type { Span } from "../../language/control.ts";
import { f } from "../../language/functions.ts";
import { forRuns, offsetOf, unravel } from "../../language/indexing.ts";
import type { Value } from "../../language/ir.ts";
import type { KernelArray, Position } from "../../language/memory.ts";
import { toElement } from "../../language/memory.ts";
import type { Accumulator } from "./accumulators.ts";

export interface PassLayout {
  readonly accumulator: Accumulator;
  /** Absent when the input is an earlier pass's states, laid out as [part, word, output]. */
  readonly input?: DType;
  /** Absent when the output is states for a later pass. */
  readonly output?: DType;
  readonly centred: boolean;
  readonly keptRank: number;
  readonly reducedRank: number;
  /** The contiguous axis is among the reduced ones. */
  readonly reducesRuns: boolean;
}

export const RUN_LANES = 16;
/** Outputs that one task of `acrossOutputs` keeps on cores. */
export const OUTPUT_TILE = 1024;

/** The arguments of a pass, and its reads and writes. */
class Pass {
  readonly keptShape: Value[];
  readonly keptStrides: Value[];
  readonly reducedShape: Value[];
  readonly reducedStrides: Value[];
  readonly reduced: Value;
  readonly outputs: Value;
  readonly parts: Value;
  readonly block: Value;
  readonly #source: KernelArray;
  readonly #target: KernelArray;
  readonly #centres: KernelArray | undefined;
  readonly #finish: ((state: Value[]) => Value[]) | undefined;
  /** Words in a wide number. */
  readonly #width: number;

  constructor(
    k: Builder,
    readonly layout: PassLayout,
  ) {
    const { accumulator, input, output } = layout;
    this.#width = k.target.has64Bit ? 1 : 2;
    this.#source = k.input("source", input ?? accumulator.dtype);
    this.#target = k.output("target", output && output !== "float64" ? output : accumulator.dtype);
    this.#centres = layout.centred ? k.input("centres", accumulator.dtype) : undefined;
    this.#finish = output && accumulator.finisher(k);
    this.keptShape = k.uniforms("keptShape", "index", layout.keptRank);
    this.keptStrides = k.uniforms("keptStrides", "index", layout.keptRank);
    this.reducedShape = k.uniforms("reducedShape", "index", layout.reducedRank);
    this.reducedStrides = k.uniforms("reducedStrides", "index", layout.reducedRank);
    [this.reduced, this.outputs, this.parts, this.block] = k.uniforms("counts", "index", 4);
  }

  centreOf(output: Value, at: (index: Value) => Position): Value[] {
    const centres = this.#centres;
    return centres
      ? times(this.#width, (word) => centres.load(at(f`${this.#width} * ${output} + ${word}`)))
      : [];
  }

  stateAt(span: Span, centre: Value[]): Value[] {
    const { accumulator, input } = this.layout;
    if (input) return accumulator.lift(this.#source.load(span), centre);
    return times(accumulator.words, (word) => this.#source.load(span.plus(f`${word} * ${this.outputs}`)));
  }

  store(part: Value, output: Value, at: (index: Value) => Position, state: Value[]): void {
    if (!this.#finish) {
      for (const [n, word] of state.entries()) {
        this.#target.store(at(f`(${part} * ${state.length} + ${n}) * ${this.outputs} + ${output}`), word);
      }
      return;
    }
    const words = this.#finish(state).slice(0, this.layout.output === "float64" ? this.#width : 1);
    for (const [n, word] of words.entries()) {
      this.#target.store(at(f`${words.length} * ${output} + ${n}`), toElement(word, this.#target.dtype));
    }
  }
}

/** On cores, when the contiguous axis is reduced: an item is one block of one output, folded in 16 lanes. */
export function alongRuns(k: Builder, layout: PassLayout): void {
  const { accumulator } = layout;
  const pass = new Pass(k, layout);
  const scalar = (index: Value): Value => index;
  k.items((item) => {
    const [output, part] = unravel(item, [pass.outputs, pass.parts]);
    const origin = offsetOf(unravel(output, pass.keptShape), pass.keptStrides);
    const centre = pass.centreOf(output, scalar);
    const state = accumulator.identity().map((word) => k.variable(k.splat(word)));
    const begin = f`${part} * ${pass.block}`;
    forRuns(begin, f`min(${begin} + ${pass.block}, ${pass.reduced})`, pass.reducedShape, (first, length) => {
      const start = f`${origin} + ${offsetOf(first, pass.reducedStrides)}`;
      k.forVectors(start, f`${start} + ${length}`, (span) => {
        const before = state.map((word) => word.get());
        for (const [n, word] of accumulator.merge(before, pass.stateAt(span, centre)).entries()) {
          state[n].set(span.mask ? f`${span.mask} ? ${word} : ${before[n]}` : word);
        }
      });
    });
    let lanes = state.map((word) => word.get());
    for (let half = RUN_LANES / 2; half >= 1; half /= 2) {
      const picks = times(RUN_LANES, (lane) => lane ^ half);
      lanes = accumulator.merge(
        lanes,
        lanes.map((word) => k.shuffle(word, word, picks)),
      );
    }
    pass.store(
      part,
      output,
      scalar,
      lanes.map((word) => k.lane(word, 0)),
    );
  });
}

/** An item is one block of a tile of neighbouring outputs, each folded on its own. On a GPU a tile is one output. */
export function acrossOutputs(k: Builder, layout: PassLayout): void {
  const { accumulator } = layout;
  const pass = new Pass(k, layout);
  const onGpu = k.schedule === "groups";
  const tile = onGpu ? 1 : OUTPUT_TILE;
  const states = times(accumulator.words, () => k.privateArray(accumulator.dtype, tile));
  const rowLength = pass.keptShape[layout.keptRank - 1];
  const [tilesInRow, tiles] = k.uniforms("tiles", "index", 2);

  k.items((item) => {
    // Neighbouring invocations of a GPU must read neighbouring memory, so its blocks interleave.
    const [part, place] = layout.reducesRuns
      ? unravel(item, [tiles, pass.parts]).reverse()
      : unravel(item, [pass.parts, tiles]);
    const [row, column] = unravel(place, [tiles, tilesInRow]);
    const firstOutput = f`${row} * ${rowLength} + ${column} * ${tile}`;
    const origin = offsetOf(unravel(firstOutput, pass.keptShape), pass.keptStrides);
    const forTile = (visit: (span: Span, slot: Span, at: (index: Value) => Span) => void): void => {
      const each = (span: Span): void => visit(span, k.span(span.start), (index) => k.span(index, span.mask));
      if (onGpu) each(k.span(0));
      else k.forVectors(0, f`min(${tile}, ${rowLength} - ${column} * ${tile})`, each);
    };
    const keep = (slot: Span, state: Value[]): void => {
      for (const [n, word] of state.entries()) states[n].store(slot, word);
    };
    const kept = (slot: Span): Value[] => states.map((words) => words.load(slot));

    forTile((_, slot) => keep(slot, accumulator.identity()));
    const begin = onGpu ? part : f`${part} * ${pass.block}`;
    const end = onGpu ? pass.reduced : f`min(${begin} + ${pass.block}, ${pass.reduced})`;
    const fold = (position: Value): void => {
      const start = f`${origin} + ${offsetOf(unravel(position, pass.reducedShape), pass.reducedStrides)}`;
      forTile((span, slot, at) => {
        const centre = pass.centreOf(f`${firstOutput} + ${span.start}`, at);
        keep(slot, accumulator.merge(kept(slot), pass.stateAt(span.plus(start), centre)));
      });
    };
    k.for(begin, end, fold, { step: onGpu ? pass.parts : 1 });
    forTile((span, slot, at) => pass.store(part, f`${firstOutput} + ${span.start}`, at, kept(slot)));
  });
}
