// The geometry of a stored array, worked out once.

import { GridAxis } from "../../core/indexing/grid.ts";
import { spansOf } from "../../core/indexing/placement.ts";
import { type Piece, type Plan, product, type Span } from "../../core/indexing/plan.ts";
import { type Shape, sizeOf } from "../../core/shapes.ts";
import { joinKey } from "../../io/stores/store.ts";
import { stridesInOrder } from "../codecs/shard.ts";
import type { ArrayMetadata } from "../metadata/model.ts";

/** An innermost chunk that a selection touches. */
export interface Touched {
  readonly pieces: readonly Piece[];
  readonly spans: readonly Span[];
}

/** The cells that a shard stands for. */
export interface Box {
  readonly low: readonly number[];
  readonly shape: Shape;
}

export interface TouchedShard extends Box {
  readonly key: string;
  readonly chunks: readonly Touched[];
}

export interface ChunkGeometry {
  readonly cells: number;
  readonly strides: Shape;
}

export class Layout {
  /** Of what is stored under one key. */
  readonly outerGrid: readonly GridAxis[];
  /** Of the innermost chunks. */
  readonly grid: readonly GridAxis[];
  /** That of every chunk on a regular grid, and otherwise of the largest. */
  readonly usual: ChunkGeometry;
  readonly #isRegular: boolean;
  readonly #keyStart: string;

  constructor(
    readonly metadata: ArrayMetadata,
    path: string,
  ) {
    const { shape, edges, shards, keys } = metadata;
    this.outerGrid = shape.map((length, axis) => new GridAxis(length, edges[axis]));
    this.grid =
      shards.at(-1)?.partShape.map((extent, axis) => GridAxis.regular(shape[axis], extent)) ?? this.outerGrid;
    this.#isRegular = this.grid.every(({ isRegular }) => isRegular);
    this.usual = this.#geometry(this.grid.map(({ largestExtent }) => largestExtent));
    const start = shape.length === 0 ? keys.prefix || "0" : keys.prefix && keys.prefix + keys.separator;
    this.#keyStart = start || !path ? joinKey(path, start) : `${path}/`;
  }

  #geometry(shape: Shape): ChunkGeometry {
    return { cells: sizeOf(shape), strides: stridesInOrder(shape, this.metadata.chunk.order) };
  }

  geometryOf({ spans }: Touched): ChunkGeometry {
    return this.#isRegular ? this.usual : this.#geometry(spans.map(({ extent }) => extent));
  }

  /** The key of a chunk or shard at this place in its grid. */
  keyOf(places: readonly { readonly chunk: number }[]): string {
    let key = this.#keyStart;
    for (let axis = 0; axis < places.length; axis++)
      key += axis === 0 ? places[0].chunk : this.metadata.keys.separator + places[axis].chunk;
    return key;
  }

  firstChunkOf(plan: Plan): Touched {
    const pieces = plan.groups.map((group) => group.pieces[0]);
    return { pieces, spans: spansOf(plan, pieces) };
  }

  *chunksOf(plan: Plan, lists = plan.groups.map(({ pieces }) => pieces)): Generator<Touched> {
    for (const pieces of product(lists)) yield { pieces, spans: spansOf(plan, pieces) };
  }

  /** The touched chunks, gathered by the shard that stores them. */
  *shardsOf(plan: Plan): Generator<TouchedShard> {
    const { outerGrid } = this;
    const gathered = plan.groups.map(({ axes, pieces }) => [
      ...gather(pieces, ({ spans }) =>
        axes.map((axis, n) => outerGrid[axis].chunkAt(spans[n].low)).join(),
      ).values(),
    ]);
    for (const lists of product(gathered)) {
      const chunks = [...this.chunksOf(plan, lists)];
      const places = outerGrid.map((grid, axis) => ({ chunk: grid.chunkAt(chunks[0].spans[axis].low) }));
      yield {
        key: this.keyOf(places),
        low: places.map(({ chunk }, axis) => outerGrid[axis].startOf(chunk)),
        shape: places.map(({ chunk }, axis) => outerGrid[axis].extentOf(chunk)),
        chunks,
      };
    }
  }
}

function gather<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** A part of a shard, and the touched chunks in it: just one, unless shards nest. */
export interface TouchedPart extends Box {
  readonly slot: number;
  readonly chunks: readonly Touched[];
}

export function partsOf(
  shard: Box & { readonly chunks: readonly Touched[] },
  partShape: Shape,
  slotStrides: Shape,
): TouchedPart[] {
  const placeOf = ({ spans }: Touched): number[] =>
    spans.map(({ low }, axis) => Math.floor((low - shard.low[axis]) / partShape[axis]));
  const slotOf = (chunk: Touched): number =>
    placeOf(chunk).reduce((slot, place, axis) => slot + place * slotStrides[axis], 0);
  return Array.from(gather(shard.chunks, slotOf), ([slot, chunks]) => ({
    slot,
    chunks,
    low: placeOf(chunks[0]).map((place, axis) => shard.low[axis] + place * partShape[axis]),
    shape: partShape,
  }));
}
