// Some of a cloud's points, with every attribute and all that its file said.

import { copyInto, dtypeOf, type TypedArray } from "../core/dtypes.ts";
import { firstRows, roomFor, roomLike } from "../formats/points/assemble.ts";
import type { PointCloud } from "../formats/points/cloud.ts";
import type { Coordinates } from "./lengths.ts";
import { pickerOf } from "./pick.ts";

/** The rows whose mark is not 0. */
export function markedRows(marks: Uint8Array): Int32Array {
  const rows = roomFor("int32", marks.length + 1);
  let count = 0;
  for (let row = 0; row < marks.length; row++) {
    rows[count] = row;
    count += Math.min(marks[row], 1);
  }
  return rows.subarray(0, count);
}

/** By their coordinates. */
const expendable = new WeakSet<TypedArray>();

/** Says that no one else will read the cloud, so that a step may gather its result in the same memory. */
export function giveUp(cloud: PointCloud): PointCloud {
  const arrays = [cloud.data, ...Object.values(cloud.attributes)];
  // An array with two names would be closed up twice.
  if (new Set(arrays).size === arrays.length) expendable.add(cloud.data);
  return cloud;
}

/** These rows of the cloud, in rising order: a copy, unless it was given up. */
export function takeRows(cloud: PointCloud, rows: Int32Array): PointCloud {
  const isInPlace = expendable.has(cloud.data);
  const taken = isInPlace ? firstRows(cloud, rows.length) : roomLike(cloud, rows.length);
  copyRows(cloud, rows, taken, 0);
  return isInPlace ? giveUp(taken) : taken;
}

/** Rows of one cloud after another, which are alike in their columns. */
export class Pile {
  #room: PointCloud;
  #count = 0;
  readonly #notes = new Set<string>();

  constructor(model: PointCloud) {
    this.#room = roomLike(model, 0);
  }

  get cloud(): PointCloud {
    return { ...firstRows(this.#room, this.#count), notes: [...this.#notes] };
  }

  add(cloud: PointCloud, rows?: Int32Array): void {
    const [needed, [room]] = [this.#count + (rows?.length ?? cloud.shape[0]), this.#room.shape];
    if (needed > room) {
      const larger = roomLike(this.#room, roomAfter(room, needed));
      copyRows(this.cloud, undefined, larger, 0);
      this.#room = larger;
    }
    copyRows(cloud, rows, this.#room, this.#count);
    this.#count = needed;
    for (const note of cloud.notes) this.#notes.add(note);
  }

  keep(rows: Int32Array): void {
    copyRows(this.cloud, rows, this.#room, 0);
    this.#count = rows.length;
  }
}

/** In rows. Room that is never written costs only addresses, and each copy costs time. */
export function roomAfter(room: number, needed: number): number {
  return Math.max(needed, 2 * room, Math.min(16 * room, 2 ** 22));
}

/** These rows, or all, from the row `at` of the target on. */
function copyRows(cloud: PointCloud, rows: Int32Array | undefined, target: PointCloud, at: number): void {
  const pick = rows ? pickerOf(rows) : (source: TypedArray, into: TypedArray) => copyInto(into, source);
  const [, axes] = cloud.shape;
  pick(cloud.data, target.data.subarray(at * axes), axes);
  for (const name in target.attributes) pick(cloud.attributes[name], target.attributes[name].subarray(at), 1);
}

export function takeCoordinates({ data, shape: [, axes] }: Coordinates, rows: Int32Array): Coordinates {
  const taken = roomFor(dtypeOf(data), rows.length * axes) as Coordinates["data"];
  pickerOf(rows)(data, taken, axes);
  return { data: taken, shape: [rows.length, axes] };
}

/** At most `most` of `count` rows, one from each equal stretch. The golden ratio keeps clear of a scanner's period. */
export function evenRows(count: number, most: number): Int32Array {
  const rows = new Int32Array(Math.min(count, most));
  for (let n = 0, start = 0; n < rows.length; n++) {
    const end = Math.floor(((n + 1) * count) / rows.length);
    const turns = n * 0.6180339887498949;
    rows[n] = start + Math.floor((turns - Math.floor(turns)) * (end - start));
    start = end;
  }
  return rows;
}
