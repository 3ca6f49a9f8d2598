// How one axis of an array is cut into chunks. Coordinates may pass 2^32, so there are no bit operators here.

/** `count` chunks in a row, each of this `extent`. */
export type Edges = readonly (readonly [extent: number, count: number])[];

export class GridAxis {
  /** The chunks that hold any of the array. */
  readonly count: number;
  /** The first chunk of each run of equal ones, and its first coordinate. */
  readonly #firstChunks = [0];
  readonly #firstCoordinates = [0];
  readonly #extents: readonly number[];

  /** The last extent repeats for as long as needed, so a regular axis has just one. */
  constructor(
    readonly length: number,
    edges: Edges,
  ) {
    this.#extents = edges.map(([extent]) => extent);
    edges.slice(0, -1).forEach(([extent, count], run) => {
      this.#firstChunks.push(this.#firstChunks[run] + count);
      this.#firstCoordinates.push(this.#firstCoordinates[run] + extent * count);
    });
    this.count = length === 0 ? 0 : this.chunkAt(length - 1) + 1;
  }

  static regular(length: number, extent: number): GridAxis {
    return new GridAxis(length, [[extent, 1]]);
  }

  get isRegular(): boolean {
    return this.#extents.length === 1;
  }

  get largestExtent(): number {
    return this.#extents.reduce((most, extent) => Math.max(most, extent));
  }

  chunkAt(coordinate: number): number {
    const run = lastAtMost(this.#firstCoordinates, coordinate);
    return (
      this.#firstChunks[run] + Math.floor((coordinate - this.#firstCoordinates[run]) / this.#extents[run])
    );
  }

  startOf(chunk: number): number {
    const run = lastAtMost(this.#firstChunks, chunk);
    return this.#firstCoordinates[run] + (chunk - this.#firstChunks[run]) * this.#extents[run];
  }

  /** As stored, which may reach past the end of the array. */
  extentOf(chunk: number): number {
    return this.#extents[lastAtMost(this.#firstChunks, chunk)];
  }
}

function lastAtMost(sorted: readonly number[], value: number): number {
  let low = 0;
  for (let high = sorted.length - 1; low < high; ) {
    const middle = Math.ceil((low + high) / 2);
    if (sorted[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
