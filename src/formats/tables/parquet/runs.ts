// Parquet's packing of small integers: runs of one value, and groups of eight in so many bits each.
// V8 spends as long on a loop's own checks as on these bodies, so the loops take several values a trip.
import { bytesOfData, dataViewOf } from "../../../core/bytes.ts";
import { damaged } from "../format.ts";
import { bitsAt } from "../values.ts";
import { Cursor } from "./thrift.ts";

/** For widths of up to 3 bits: from four packed values to a byte for each. */
const spreaders: Int32Array[] = [];

/** Steps through the runs that hold `total` values. */
export class Runs {
  /** Of the current run: the number of its first value, how many it has, and the byte at which they are stored. */
  first = 0;
  count = 0;
  at = 0;
  isPacked = false;
  readonly #cursor: Cursor;

  constructor(
    readonly bytes: Uint8Array,
    readonly width: number,
    readonly total: number,
  ) {
    this.#cursor = new Cursor(bytes);
  }

  next(): boolean {
    this.first += this.count;
    if (this.first >= this.total) return false;
    const head = this.#cursor.varint();
    this.isPacked = (head & 1) === 1;
    this.count = Math.min(this.total - this.first, this.isPacked ? 4 * (head - 1) : head / 2) | 0;
    this.at = this.#cursor.at;
    const end = this.at + Math.ceil(((this.isPacked ? this.count : 1) * this.width) / 8);
    if (end > this.bytes.length) damaged("a page holds fewer values than it says");
    this.#cursor.at = end | 0;
    return true;
  }

  /** The value that a run repeats. */
  get value(): number {
    return this.width > 0 && this.width <= 8
      ? this.bytes[this.at]
      : bitsAt(this.bytes, this.at, 0, this.width);
  }
}

/** Whether the first `count` values are one run of `value`. */
export function isOneRun(bytes: Uint8Array, count: number, value: number): boolean {
  const runs = new Runs(bytes, 8, count);
  return (bytes[0] & 1) === 0 && runs.next() && runs.count === count && runs.value === value;
}

export function readRuns(bytes: Uint8Array, width: number, target: Uint8Array | Int32Array): void {
  if (width > 8 * target.BYTES_PER_ELEMENT) damaged(`a page packs its numbers in ${width} bits`);
  const [view, targetView] = [dataViewOf(bytes), dataViewOf(bytesOfData(target))];
  for (const runs = new Runs(bytes, width, target.length); runs.next(); ) {
    const { at, first, count } = runs;
    if (!runs.isPacked) {
      target.fill(runs.value, first, first + count);
      continue;
    }
    // The fast loops load four bytes at a time, so they stop short of the end.
    const groups = Math.min(count >> 3, Math.floor((bytes.length - at - 4) / Math.max(1, width))) | 0;
    const done =
      target instanceof Int32Array
        ? unpackWords(view, at, width, target, first, groups)
        : unpackBytes(view, at, width, targetView, first, groups);
    for (let n = Math.max(0, done); n < count; n++)
      target[first + n] = bitsAt(bytes, at + Math.floor((n * width) / 8), (n * width) % 8, width);
  }
}

/** Gives how many values it has done, as does the next. */
function unpackWords(
  view: DataView,
  at: number,
  width: number,
  target: Int32Array,
  first: number,
  groups: number,
): number {
  if (width > 25 || groups * width >= 2 ** 28) return 0;
  const mask = (1 << width) - 1;
  const load = (bit: number): number => (view.getInt32(at + (bit >> 3), true) >>> (bit & 7)) & mask;
  for (let n = first, end = first + 8 * groups, bit = 0; n < end; n += 4, bit += 4 * width) {
    target[n] = load(bit);
    target[n + 1] = load(bit + width);
    target[n + 2] = load(bit + 2 * width);
    target[n + 3] = load(bit + 3 * width);
  }
  return 8 * groups;
}

function unpackBytes(
  view: DataView,
  at: number,
  width: number,
  target: DataView,
  first: number,
  groups: number,
): number {
  if (width > 3) return 0;
  const spreader = spreaders[width] ?? makeSpreader(width);
  const mask = spreader.length - 1;
  for (let group = 0; group < groups; group++) {
    const packed = view.getInt32(at + group * width, true);
    target.setInt32(first + 8 * group, spreader[packed & mask], true);
    target.setInt32(first + 8 * group + 4, spreader[(packed >> (4 * width)) & mask], true);
  }
  return 8 * groups;
}

function makeSpreader(width: number): Int32Array {
  spreaders[width] = Int32Array.from({ length: 1 << (4 * width) }, (_, packed) =>
    [0, 1, 2, 3].reduce((word, n) => word | (((packed >> (n * width)) & ((1 << width) - 1)) << (8 * n)), 0),
  );
  return spreaders[width];
}
