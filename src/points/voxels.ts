// The voxels that points fall in, each with the point nearest its centre. Points come in order, in any number of batches,
// and are known by their place in a list that `closeUp` shortens to those that are still the nearest.

import { dtypeOf } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { roomFor } from "../formats/points/assemble.ts";
import { roomAfter } from "./rows.ts";

/** A voxel is its number along each of three axes, then its point's squared distance from the centre. */
const WIDTH = 4;

/** Past this, half a step to the centre is lost in rounding. */
const LARGEST_NUMBER = 2 ** 52;

/** Points are hashed a block at a time, and then looked up. */
const BLOCK = 512;

export class Voxels {
  count = 0;
  /** The length of the list. */
  listed = 0;
  /** Points that were not finite. */
  skipped = 0;
  #voxels = new Float64Array(0);
  /** For each voxel, its point's place in the list. */
  #places = new Int32Array(0);
  /** For each voxel, the sum of its points' offsets from the centre, and their number. */
  #sums = new Float64Array(0);
  /** For each place in the list, the voxel that its point stands for, or -1. */
  #owners = new Int32Array(0);
  /** Open addressing. A slot is a hash, and then a voxel counted from 1. */
  #slots = new Int32Array(8 * BLOCK);
  readonly #block = new Float64Array(BLOCK * WIDTH);
  readonly #offsets = new Float64Array(BLOCK * WIDTH);
  readonly #hashes = new Int32Array(BLOCK);
  readonly #firsts = new Int32Array(BLOCK);

  /** The coordinates, two or three, are first multiplied by their `scales`. */
  constructor(
    readonly size: number,
    readonly scales: readonly number[],
    readonly hasCentroids: boolean,
  ) {}

  /** Lists the points. */
  add(data: Float32Array | Float64Array): void {
    const points = data.length / this.scales.length;
    this.#owners = grown(this.#owners, this.listed + points);
    for (let first = 0; first < points; first += BLOCK) {
      const length = Math.min(BLOCK, points - first);
      this.#reserve(this.count + length);
      this.#locate(data, first, length);
      this.#enter(length);
    }
  }

  /** Takes the points that stand for no voxel off the list, from the place `first` on. Gives where the rest were, from there. */
  closeUp(first: number): Int32Array {
    const [owners, places, end] = [this.#owners, this.#places, this.listed];
    const rows = new Int32Array(Math.min(end - first, this.count));
    let kept = 0;
    for (let place = first; place < end; place++) {
      const voxel = owners[place];
      if (voxel < 0) continue;
      rows[kept] = place - first;
      places[voxel] = first + kept;
      owners[first + kept++] = voxel;
    }
    this.listed = first + kept;
    return rows.subarray(0, kept);
  }

  /** The means of the voxels that have at least `fewest` points, in the order of the list once that is closed up. */
  centroids(fewest = 1): Float64Array {
    const { size, scales, count } = this;
    const [voxels, sums, owners, axes] = [this.#voxels, this.#sums, this.#owners, scales.length];
    const means = roomFor("float64", count * axes);
    let filled = 0;
    for (let place = 0; place < count; place++) {
      const at = owners[place] * WIDTH;
      if (sums[at + 3] < fewest) continue;
      for (let axis = 0; axis < axes; axis++)
        means[filled++] = ((voxels[at + axis] + 0.5) * size + sums[at + axis] / sums[at + 3]) / scales[axis];
    }
    return means.subarray(0, filled);
  }

  #locate(data: Float32Array | Float64Array, first: number, length: number): void {
    const { size, scales } = this;
    const [block, offsets, hashes, axes] = [this.#block, this.#offsets, this.#hashes, scales.length];
    const scaleX = +scales[0];
    const scaleY = +scales[1];
    const scaleZ = +(scales[2] ?? 1);
    for (let n = 0, from = first * axes, at = 0; n < length; n++, from += axes, at += WIDTH) {
      const x = data[from] * scaleX;
      const y = data[from + 1] * scaleY;
      const z = axes > 2 ? data[from + 2] * scaleZ : size / 2;
      const i = Math.floor(x / size);
      const j = Math.floor(y / size);
      const k = Math.floor(z / size);
      const dx = x - (i + 0.5) * size;
      const dy = y - (j + 0.5) * size;
      const dz = z - (k + 0.5) * size;
      block[at] = i;
      block[at + 1] = j;
      block[at + 2] = k;
      block[at + 3] = dx * dx + dy * dy + dz * dz;
      offsets[at] = dx;
      offsets[at + 1] = dy;
      offsets[at + 2] = dz;
      // Eight neighbours take slots in a row, since a scan meets them at about one time.
      hashes[n] = mixed(mixed(mixed(i >> 1) + (j >> 1)) + (k >> 1)) + 2 * (i & 1) + 4 * (j & 1) + 8 * (k & 1);
      if (!(Math.abs(i) + Math.abs(j) + Math.abs(k) < LARGEST_NUMBER)) block[at + 3] = this.#skip(x, y, z);
    }
  }

  /** Gives the distance that marks a point to be left out. */
  #skip(...point: number[]): number {
    if (point.every(Number.isFinite))
      fail(
        "LIMIT_EXCEEDED",
        `Voxels of ${this.size} are too small for the point (${point.slice(0, this.scales.length).join(", ")}): their numbers pass 2^52. Use larger ones.`,
      );
    this.skipped++;
    return -1;
  }

  #enter(length: number): void {
    const [block, offsets, hashes, slots] = [this.#block, this.#offsets, this.#hashes, this.#slots];
    const [voxels, places, sums, owners] = [this.#voxels, this.#places, this.#sums, this.#owners];
    const [firsts, { hasCentroids }] = [this.#firsts, this];
    const mask = slots.length - 2;
    let { count, listed } = this;
    // With no branch between them, these misses of the cache overlap.
    for (let n = 0; n < length; n++) firsts[n] = slots[(hashes[n] & mask) + 1];
    for (let n = 0, from = 0; n < length; n++, from += WIDTH, listed++) {
      const hash = hashes[n];
      const distance = block[from + 3];
      owners[listed] = -1;
      if (distance < 0) continue;
      let slot = hash & mask;
      let voxel = (firsts[n] || slots[slot + 1]) - 1;
      for (; voxel >= 0; slot = (slot + 2) & mask, voxel = slots[slot + 1] - 1) {
        const at = voxel * WIDTH;
        if (
          slots[slot] === hash &&
          voxels[at] === block[from] &&
          voxels[at + 1] === block[from + 1] &&
          voxels[at + 2] === block[from + 2]
        )
          break;
      }
      const isNew = voxel < 0;
      if (isNew) {
        voxel = count++;
        slots[slot] = hash;
        slots[slot + 1] = count;
        for (let axis = 0; axis < 3; axis++) voxels[voxel * WIDTH + axis] = block[from + axis];
      }
      const at = voxel * WIDTH;
      if (isNew || distance < voxels[at + 3]) {
        if (!isNew) owners[places[voxel]] = -1;
        voxels[at + 3] = distance;
        places[voxel] = listed;
        owners[listed] = voxel;
      }
      if (!hasCentroids) continue;
      for (let axis = 0; axis < 3; axis++) sums[at + axis] += offsets[from + axis];
      sums[at + 3]++;
    }
    [this.count, this.listed] = [count, listed];
  }

  #reserve(count: number): void {
    this.#voxels = grown(this.#voxels, count, WIDTH);
    this.#places = grown(this.#places, count);
    if (this.hasCentroids) this.#sums = grown(this.#sums, count, WIDTH);
    if (4 * count > this.#slots.length) this.#slots = rehashed(this.#slots, 2 * this.#slots.length);
  }
}

function mixed(word: number): number {
  const product = Math.imul(word, 0x9e3779b1);
  return product ^ (product >>> 15);
}

function grown<Data extends Int32Array | Float64Array>(data: Data, rows: number, width = 1): Data {
  if (rows * width <= data.length) return data;
  const larger = roomFor(dtypeOf(data), width * roomAfter(data.length / width, rows)) as Data;
  larger.set(data);
  return larger;
}

function rehashed(slots: Int32Array, length: number): Int32Array<ArrayBuffer> {
  const [larger, mask] = [roomFor("int32", length), length - 2];
  for (let from = 0; from < slots.length; from += 2) {
    if (slots[from + 1] === 0) continue;
    let slot = slots[from] & mask;
    while (larger[slot + 1] !== 0) slot = (slot + 2) & mask;
    larger[slot] = slots[from];
    larger[slot + 1] = slots[from + 1];
  }
  return larger;
}
