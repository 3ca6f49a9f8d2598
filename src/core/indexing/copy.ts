// Moves the cells of a placement between a chunk and an array.
import type { Loop, Placement } from "./placement.ts";

/** Values as words, whose bits no copy changes, or as a list of anything else. */
export type Words = Uint8Array | Uint16Array | Int32Array | unknown[];

/** From this many words on, the runtime's own copy beats a loop. */
const LONG_RUN = 48;

const ONCE: Loop = { count: 1, chunkStep: 0, arrayStep: 0, offsets: undefined };

/** The number of words in a cell of so many bytes. */
export function wordsPerCell(cellBytes: number): number {
  return Math.max(1, cellBytes / 4);
}

export function wordsOf({ buffer, byteOffset, byteLength }: ArrayBufferView, cellBytes: number): Words {
  if (cellBytes >= 4) return new Int32Array(buffer, byteOffset, byteLength / 4);
  return cellBytes === 2
    ? new Uint16Array(buffer, byteOffset, byteLength / 2)
    : new Uint8Array(buffer, byteOffset, byteLength);
}

function copyRun(
  target: Words,
  to: number,
  toStep: number,
  source: Words,
  from: number,
  fromStep: number,
  count: number,
): void {
  const isLong = count >= LONG_RUN && toStep === 1 && !Array.isArray(source);
  if (isLong && fromStep === 1) (target as Int32Array).set(source.subarray(from, from + count), to);
  else if (isLong && fromStep === 0) (target as Int32Array).fill(source[from], to, to + count);
  else for (let n = 0, t = to, s = from; n < count; n++, t += toStep, s += fromStep) target[t] = source[s];
}

/** Copies `rows` runs of `length` words, from the start of each array and then a step apart. */
export type RowCopy = (
  target: Int32Array,
  toStep: number,
  source: Int32Array,
  fromStep: number,
  rows: number,
  length: number,
) => void;

/** Fewer rows do not repay a call into native code. */
const MANY_ROWS = 16;

/** Copies cells of `width` words. `inward` is from the array into the chunk. */
export class Copier {
  /** 0 if the chunk is one cell that stands for all. */
  #chunkWidth: number;
  #chunk: Words = [];

  constructor(
    readonly array: Words,
    readonly width: number,
    readonly inward: boolean,
    readonly copyRows?: RowCopy,
  ) {
    this.#chunkWidth = width;
  }

  copy(chunk: Words, { chunkAt, arrayAt, loops }: Placement, isUniform = false): void {
    this.#chunk = chunk;
    this.#chunkWidth = isUniform ? 0 : this.width;
    this.#walk(loops, 0, chunkAt, arrayAt);
  }

  #walk(loops: readonly Loop[], depth: number, chunkAt: number, arrayAt: number): void {
    const loop = loops[depth];
    const { count, chunkStep, arrayStep, offsets } = loop;
    if (depth === loops.length - 1) {
      if (offsets) this.#copyListed(chunkAt, offsets.chunk, arrayAt, offsets.array);
      else this.#copyRows(chunkAt, arrayAt, ONCE, loop);
    } else if (offsets) {
      for (let n = 0; n < count; n++)
        this.#walk(loops, depth + 1, chunkAt + offsets.chunk[n], arrayAt + offsets.array[n]);
    } else if (depth === loops.length - 2 && !loops[depth + 1].offsets)
      this.#copyRows(chunkAt, arrayAt, loop, loops[depth + 1]);
    else
      for (let n = 0; n < count; n++)
        this.#walk(loops, depth + 1, chunkAt + n * chunkStep, arrayAt + n * arrayStep);
  }

  /** The two innermost loops. A row of adjacent cells is one run of words; otherwise each word of a cell has its own. */
  #copyRows(chunkAt: number, arrayAt: number, rows: Loop, { count, chunkStep, arrayStep }: Loop): void {
    const { array, width, inward } = this;
    const chunk = this.#chunk;
    const chunkWidth = this.#chunkWidth;
    const isDense = chunkStep === 1 && arrayStep === 1 && chunkWidth > 0;
    const length = isDense ? count * width : count;
    const inChunk = isDense ? 1 : chunkStep * chunkWidth;
    const inArray = isDense ? 1 : arrayStep * width;
    if (this.copyRows && isDense && rows.count >= MANY_ROWS && array instanceof Int32Array) {
      const [there, here] = [
        (chunk as Int32Array).subarray(chunkAt * width),
        array.subarray(arrayAt * width),
      ];
      const [thereStep, hereStep] = [rows.chunkStep * width, rows.arrayStep * width];
      if (inward) this.copyRows(there, thereStep, here, hereStep, rows.count, length);
      else this.copyRows(here, hereStep, there, thereStep, rows.count, length);
      return;
    }
    for (let row = 0; row < rows.count; row++) {
      const c = (chunkAt + row * rows.chunkStep) * chunkWidth;
      const a = (arrayAt + row * rows.arrayStep) * width;
      for (let word = 0; word < (isDense ? 1 : width); word++) {
        if (inward) copyRun(chunk, c + word, inChunk, array, a + word, inArray, length);
        else copyRun(array, a + word, inArray, chunk, c + word, inChunk, length);
      }
    }
  }

  #copyListed(chunkAt: number, inChunk: Float64Array, arrayAt: number, inArray: Float64Array): void {
    const { array, width, inward } = this;
    const [chunk, chunkWidth] = [this.#chunk, this.#chunkWidth];
    for (let word = 0; word < width; word++) {
      for (let n = 0; n < inChunk.length; n++) {
        const c = (chunkAt + inChunk[n]) * chunkWidth + word;
        const a = (arrayAt + inArray[n]) * width + word;
        if (inward) chunk[c] = array[a];
        else array[a] = chunk[c];
      }
    }
  }
}

/** Sets every cell to `cell`. */
export function fillCells(words: Words, cell: Words): void {
  if (cell.length === 1) (words as unknown[]).fill(cell[0]);
  else
    for (let word = 0; word < cell.length; word++)
      copyRun(words, word, cell.length, cell, word, 0, words.length / cell.length);
}
