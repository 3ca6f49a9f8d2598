// Parquet's packing of small integers: runs of one value, and groups of eight in so many bits each.
import { dataViewOf } from "../../../core/bytes.ts";
import { damaged } from "../input.ts";
import { bitsAt } from "../values.ts";
import { Cursor } from "./thrift.ts";

/** For widths of up to 3 bits: from four packed values to a byte for each. */
const spreaders: Int32Array[] = [];

/** Whether the first `count` values are one run of `value`. */
export function isOneRun(bytes: Uint8Array, count: number, value: number): boolean {
  const cursor = new Cursor(bytes);
  const head = cursor.varint();
  return head % 2 === 0 && head / 2 >= count && cursor.byte() === value;
}

export function readRuns(bytes: Uint8Array, width: number, target: Uint8Array | Int32Array): void {
  if (width > 8 * target.BYTES_PER_ELEMENT) damaged(`a page packs its numbers in ${width} bits`);
  const cursor = new Cursor(bytes);
  const [view, targetView] = [
    dataViewOf(bytes),
    new DataView(target.buffer, target.byteOffset, target.byteLength),
  ];
  for (let filled = 0; filled < target.length; ) {
    const head = cursor.varint();
    const isPacked = head % 2 === 1;
    const count = Math.min(target.length - filled, isPacked ? 4 * (head - 1) : head / 2);
    const { at } = cursor;
    cursor.at += Math.ceil(((isPacked ? count : 1) * width) / 8);
    if (cursor.at > bytes.length) damaged("a page holds fewer values than it says");
    if (!isPacked) target.fill(bitsAt(bytes, at, 0, width), filled, filled + count);
    else {
      // The fast loops load four bytes at a time, so they stop short of the end.
      const safe = Math.max(0, Math.min(count, Math.floor((8 * (bytes.length - at - 4)) / width) || 0));
      const done =
        target instanceof Int32Array
          ? unpackWords(view, at, width, target, filled, safe)
          : unpackBytes(view, at, width, targetView, filled, safe);
      for (let n = done; n < count; n++)
        target[filled + n] = bitsAt(bytes, at + Math.floor((n * width) / 8), (n * width) % 8, width);
    }
    filled += count;
  }
}

function unpackWords(
  view: DataView,
  at: number,
  width: number,
  target: Int32Array,
  first: number,
  count: number,
): number {
  if (width > 25 || count * width >= 2 ** 31) return 0;
  const mask = (1 << width) - 1;
  for (let n = 0, bit = 0; n < count; n++, bit += width)
    target[first + n] = (view.getInt32(at + (bit >> 3), true) >>> (bit & 7)) & mask;
  return count;
}

function unpackBytes(
  view: DataView,
  at: number,
  width: number,
  target: DataView,
  first: number,
  count: number,
): number {
  if (width > 3) return 0;
  spreaders[width] ??= Int32Array.from({ length: 1 << (4 * width) }, (_, packed) =>
    [0, 1, 2, 3].reduce((word, n) => word | (((packed >> (n * width)) & ((1 << width) - 1)) << (8 * n)), 0),
  );
  const spreader = spreaders[width];
  const mask = spreader.length - 1;
  const groups = count >> 3;
  for (let group = 0; group < groups; group++) {
    const packed = view.getInt32(at + group * width, true);
    target.setInt32(first + 8 * group, spreader[packed & mask], true);
    target.setInt32(first + 8 * group + 4, spreader[(packed >> (4 * width)) & mask], true);
  }
  return 8 * groups;
}
