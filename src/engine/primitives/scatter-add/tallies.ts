// Counting and summing into cells from within any kernel. The entries are cut into parts by their number alone. On
// cores each part fills cells of its own, which are then added in a fixed order, so threads change no bit. On a GPU a
// workgroup takes a part, and adds with integer atomics.

import { LIMITS } from "../../../core/limits.ts";
import { ceilDiv, clamp, roundUp } from "../../../core/numbers.ts";
import type { Call } from "../../arrays/call.ts";
import type { Program } from "../../devices/backend.ts";
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import type { Target, Value } from "../../language/ir.ts";
import { addToPair } from "../../language/lanes.ts";
import { convert, type Operand } from "../../language/values.ts";
import { type Bindings, launchOf } from "../../memory/programs.ts";
import { bytesOf, type Resident } from "../../memory/storage.ts";
import { readResident } from "../../memory/transfer.ts";
import { totalsOf } from "../fold/totals.ts";
import { addWeight, CELL_WORDS, mergeWord, readCell } from "./exact-sums.ts";

export interface Tally {
  readonly cells: number;
  readonly weighted: boolean;
}

/** For each cell, the count or Σw, and Σw² if there were weights. */
export interface Sums {
  readonly values: Float64Array;
  readonly variances?: Float64Array;
}

/** The entries that one task or invocation visits: `k.for(begin, end, ..., { step })`. On cores the step is 1. */
export interface Part {
  readonly begin: Value;
  readonly end: Value;
  readonly step: number;
  /**
   * Takes scalars. The cell counts from `origin`, which spares a sum for each entry if it changes seldom, and must be in
   * range. A tally without weights adds `amount` as a count, 1 by default.
   */
  add(tally: number, cell: Operand, amount?: Operand, origin?: Operand): void;
}

interface Workload {
  readonly count: number;
  /** Nanoseconds for each, on one core. */
  readonly cost: number;
  /** Read in all. */
  readonly bytes: number;
  /** In one part on cores, at the least. Sums depend on it in their last bits, so it must not depend on the device. */
  readonly perPart?: number;
  /** Where entries are so dear that a part would keep an abort waiting. */
  readonly mostPerPart?: number;
  /** For each worker. */
  readonly scratchBytes?: number;
}

/** A GPU runs more workgroups at once if each takes less memory. */
const GROUP_WORDS = [256, LIMITS.groupBytes / 4];
/** The most entries for one invocation of a GPU, and the most nanoseconds. Dearer entries are spread over more. */
const INVOCATION = { entries: 64, cost: 256 };
/** Bounds the memory that the parts' own cells take. */
const MOST_PART_WORDS = 2 ** 24;

export class Tallies {
  /** For the key of the kernel's program. */
  readonly key: string;
  readonly #onGpu: boolean;
  /** Where each tally starts among the counts or the sums. */
  readonly #starts: number[];
  /** The words of all counts, and of all sums. */
  readonly #sizes = [0, 0];
  /** Undefined if the tallies do not fit a workgroup's memory. */
  readonly #groupWords: number | undefined;

  constructor(
    target: Target,
    readonly tallies: readonly Tally[],
  ) {
    this.#onGpu = target.schedule === "groups";
    this.#starts = tallies.map(({ cells, weighted }) => {
      const start = this.#sizes[+weighted];
      this.#sizes[+weighted] += cells * (!weighted ? 1 : this.#onGpu ? CELL_WORDS : 2);
      return start;
    });
    // Parts do not share cache lines.
    if (!this.#onGpu) this.#sizes = this.#sizes.map((words) => roundUp(words, 16));
    this.#groupWords = GROUP_WORDS.find((words) => this.#onGpu && this.#sizes[0] + this.#sizes[1] <= words);
    this.key = `tallies ${tallies.map(({ weighted }) => +weighted).join("")} ${this.#groupWords}`;
  }

  /** Stands for the kernel's outer loop, outside any branch. On a GPU the kernel must have one lane. */
  forParts(k: Builder, body: (part: Part) => void): void {
    const [count, perPart] = k.uniforms("tally entries", "index", 2);
    const sizes = k.uniforms("tally sizes", "index", 2);
    const starts = k.uniforms("tally starts", "index", this.tallies.length);
    const visit = (part: Value, add: Part["add"]): void => {
      const first = f`${part} * ${perPart}`;
      const end = f`${first} + min(${perPart}, ${count} - ${first})`;
      body({ begin: f`${first} + ${k.member}`, end, step: k.groupSize, add });
    };
    if (this.#onGpu) this.#inGroups(k, sizes, starts, visit);
    else this.#onCores(k, sizes, starts, visit);
  }

  #onCores(k: Builder, sizes: Value[], starts: Value[], visit: Visit): void {
    const arrays = [k.output("tally counts", "uint32"), k.output("tally sums", "float64")];
    k.items((part) => {
      const own = sizes.map((size) => f`${part} * ${size}`);
      for (const [n, array] of arrays.entries())
        k.for(0, sizes[n], (word) => array.store(f`${own[n]} + ${word}`, 0));
      const firsts = this.tallies.map(({ weighted }, n) => f`${own[+weighted]} + ${starts[n]}`);
      const [counts, sums] = arrays;
      visit(part, (tally, cell, amount = 1, origin = 0) => {
        // Cells are never negative, and widening them as unsigned costs no instruction.
        const place = f`index(uint32(${cell}))`;
        if (this.tallies[tally].weighted) {
          const weight = convert(amount, "float64");
          addToPair(
            sums,
            f`(${firsts[tally]} + 2 * ${origin}) + 2 * ${place}`,
            weight,
            f`${weight} * ${weight}`,
          );
        } else {
          const at = f`(${firsts[tally]} + ${origin}) + ${place}`;
          counts.store(at, f`${counts.load(at)} + ${convert(amount, "uint32")}`);
        }
      });
    });
  }

  /** One buffer holds the counts and then the sums. If they fit, a workgroup first gathers them in its own memory. */
  #inGroups(k: Builder, [counts, sums]: Value[], starts: Value[], visit: Visit): void {
    const shared = k.output("tally words", "uint32");
    const words = this.#groupWords ? k.groupArray("uint32", this.#groupWords) : shared;
    const forWords = (body: (at: Value) => void): void =>
      k.for(k.member, f`${counts} + ${sums}`, body, { step: k.groupSize });
    if (this.#groupWords) {
      forWords((at) => words.store(at, 0));
      k.barrier();
    }
    visit(f`div(${k.begin}, ${k.groupSize})`, (tally, cell, amount = 1, origin = 0) => {
      if (!this.tallies[tally].weighted)
        words.atomic("add", f`${starts[tally]} + ${origin} + ${cell}`, convert(amount, "uint32"));
      else
        addWeight(
          k,
          words,
          f`${counts} + ${starts[tally]} + ${CELL_WORDS} * (${origin} + ${cell})`,
          convert(amount, "float32"),
        );
    });
    if (!this.#groupWords) return;
    k.barrier();
    forWords((at) => {
      const [word, place] = [words.load(at), f`(${at} - ${counts}) % ${CELL_WORDS}`];
      k.if(f`${word} != 0 && ${at} < ${counts}`, () => shared.atomic("add", at, word));
      k.if(f`${word} != 0 && ${at} >= ${counts}`, () =>
        mergeWord(k, shared, f`${at} - ${place}`, place, word),
      );
    });
  }

  /** Runs a kernel that uses `forParts`, and fetches each tally. A count must stay below 2^32 within one run. */
  async run(call: Call, program: Program, bindings: Bindings, entries: Workload): Promise<Sums[]> {
    const { count, cost, bytes, scratchBytes } = entries;
    const words = this.#sizes[0] + this.#sizes[1];
    const forMemory = (count * words) / MOST_PART_WORDS;
    const usual = roundUp(Math.max(entries.perPart ?? 65536, 2 * words, forMemory), 256);
    const spread = clamp(entries.mostPerPart ?? usual, Math.ceil(forMemory), usual);
    const turns = clamp(Math.floor(INVOCATION.cost / cost), 1, INVOCATION.entries);
    const perPart = this.#onGpu ? turns * program.kernel.groupSize : spread;
    const parts = Math.max(1, ceilDiv(count, perPart));
    const arrays = await call.allocateLike(
      this.#onGpu
        ? [{ shape: [words], dtype: "uint32" }]
        : this.#sizes.map((size, n) => ({ shape: [parts, size], dtype: n ? "float64" : "uint32" })),
    );
    if (this.#onGpu) await call.backend.allocator.clear(arrays[0].storage.buffer, bytesOf(arrays[0]));
    const own: Bindings = {
      "tally entries": [count, perPart],
      "tally sizes": this.#sizes,
      "tally starts": this.#starts,
      "tally words": arrays[0].storage,
      "tally counts": arrays[0].storage,
      "tally sums": arrays[arrays.length - 1].storage,
    };
    const size = parts * program.kernel.groupSize;
    await call.run([
      launchOf(
        program,
        { ...bindings, ...own },
        { size, cost: (cost * count + words) / size, bytes, scratchBytes },
      ),
    ]);
    const sums = await (this.#onGpu ? this.#readWords(call, arrays[0]) : this.#mergeParts(call, arrays));
    for (const array of arrays) call.drop(array);
    return sums;
  }

  async #readWords(call: Call, array: Resident): Promise<Sums[]> {
    const words = (await readResident(call.backend, array)) as Uint32Array;
    return this.#unpack(words, (start, cell) => readCell(words, this.#sizes[0] + start + CELL_WORDS * cell));
  }

  async #mergeParts(call: Call, arrays: readonly Resident[]): Promise<Sums[]> {
    const merge = async (parts: Resident): Promise<Float64Array> =>
      parts.shape[0] > 1
        ? totalsOf(call, parts, "sum", [0])
        : (readResident(call.backend, parts) as Promise<Float64Array>);
    const [counts, sums] = [await merge(arrays[0]), await merge(arrays[1])];
    return this.#unpack(counts, (start, cell) => [sums[start + 2 * cell], sums[start + 2 * cell + 1]]);
  }

  #unpack(counts: ArrayLike<number>, sumsAt: (start: number, cell: number) => [number, number]): Sums[] {
    return this.tallies.map(({ cells, weighted }, n) => {
      const [start, values] = [this.#starts[n], new Float64Array(cells)];
      if (!weighted) return { values: values.map((_, cell) => counts[start + cell]) };
      const variances = new Float64Array(cells);
      for (let cell = 0; cell < cells; cell++) [values[cell], variances[cell]] = sumsAt(start, cell);
      return { values, variances };
    });
  }
}

type Visit = (part: Value, add: Part["add"]) => void;
