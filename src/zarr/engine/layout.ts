// The geometry of a stored array, worked out once.

import { GridAxis } from "../../core/indexing/grid.ts";
import { spansOf } from "../../core/indexing/placement.ts";
import { type Listed, type Piece, type Plan, product, type Span } from "../../core/indexing/plan.ts";
import { type Shape, sizeOf } from "../../core/shapes.ts";
import { joinKey } from "../../io/stores/store.ts";
import { type ShardLayout, stridesInOrder } from "../codecs/shard.ts";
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

/** Every choice of one piece from each list. A shard may have millions, so they are made as they are wanted. */
export class TouchedChunks {
  readonly length: number;

  constructor(
    readonly plan: Plan,
    readonly lists = plan.groups.map(({ pieces }) => pieces),
  ) {
    this.length = sizeOf(lists.map(({ length }) => length));
  }

  get first(): Touched {
    const pieces = this.lists.map((list) => list.at(0) as Piece);
    return { pieces, spans: spansOf(this.plan, pieces) };
  }

  *[Symbol.iterator](): Generator<Touched> {
    for (const pieces of product(this.lists)) yield { pieces, spans: spansOf(this.plan, pieces) };
  }

  every(test: (chunk: Touched) => boolean): boolean {
    for (const chunk of this) if (!test(chunk)) return false;
    return true;
  }

  /** Divides them among the cells of a coarser grid, in which `placeOf` finds a coordinate along an axis. */
  *gatheredBy(placeOf: (coordinate: number, axis: number) => number): Generator<TouchedChunks> {
    const gathered = this.plan.groups.map(({ axes }, g) =>
      gather(this.lists[g], ({ spans }) =>
        axes.length === 1
          ? placeOf(spans[0].low, axes[0])
          : axes.map((axis, n) => placeOf(spans[n].low, axis)).join(),
      ),
    );
    for (const lists of product(gathered)) yield new TouchedChunks(this.plan, lists);
  }
}

/** A shard, or one within a shard. */
export interface TouchedBox extends Box {
  readonly chunks: TouchedChunks;
}

export interface TouchedShard extends TouchedBox {
  readonly key: string;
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
  /** The most innermost chunks that are stored under one key. */
  readonly chunksPerKey: number;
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
    this.chunksPerKey = sizeOf(this.outerGrid.map(({ largestExtent }) => largestExtent)) / this.usual.cells;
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
    const pieces = plan.groups.map((group) => group.pieces.at(0) as Piece);
    return { pieces, spans: spansOf(plan, pieces) };
  }

  chunksOf(plan: Plan): TouchedChunks {
    return new TouchedChunks(plan);
  }

  /** The touched chunks, gathered by the shard that stores them. */
  *shardsOf(plan: Plan): Generator<TouchedShard> {
    const { outerGrid } = this;
    for (const chunks of this.chunksOf(plan).gatheredBy((low, axis) => outerGrid[axis].chunkAt(low))) {
      const { spans } = chunks.first;
      const places = outerGrid.map((grid, axis) => ({ chunk: grid.chunkAt(spans[axis].low) }));
      yield {
        key: this.keyOf(places),
        low: places.map(({ chunk }, axis) => outerGrid[axis].startOf(chunk)),
        shape: places.map(({ chunk }, axis) => outerGrid[axis].extentOf(chunk)),
        chunks,
      };
    }
  }
}

function gather<Item>(items: Listed<Item>, keyOf: (item: Item) => number | string): Listed<Item>[] {
  const groups = new Map<number | string, number[]>();
  for (let n = 0; n < items.length; n++) {
    const key = keyOf(items.at(n) as Item);
    if (!groups.get(key)?.push(n)) groups.set(key, [n]);
  }
  return Array.from(groups.values(), (members) => ({
    length: members.length,
    at: (n: number) => items.at(members[n]),
  }));
}

/** The slot, in a shard's index, of the part that holds a chunk. */
export function slotOf({ spans }: Touched, { low }: Box, { format, slotStrides }: ShardLayout): number {
  let slot = 0;
  for (let axis = 0; axis < spans.length; axis++)
    slot += Math.floor((spans[axis].low - low[axis]) / format.partShape[axis]) * slotStrides[axis];
  return slot;
}

/** The touched parts of a shard whose parts are shards again. */
export function* innerShardsOf(
  shard: TouchedBox,
  layout: ShardLayout,
): Generator<TouchedBox & { readonly slot: number }> {
  const shape = layout.format.partShape;
  const startOf = (coordinate: number, axis: number): number =>
    coordinate - ((coordinate - shard.low[axis]) % shape[axis]);
  for (const chunks of shard.chunks.gatheredBy(startOf)) {
    const { first } = chunks;
    const low = first.spans.map((span, axis) => startOf(span.low, axis));
    yield { slot: slotOf(first, shard, layout), low, shape, chunks };
  }
}
