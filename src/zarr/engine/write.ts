// Stores the caller's values in the chunks that a plan touches. Changes to one stored key take turns.
import { concatenate } from "../../core/bytes.ts";
import { exclusively, locate } from "../../core/eventually.ts";
import { covers, type Piece } from "../../core/indexing/plan.ts";
import { sizeOf } from "../../core/shapes.ts";
import { joinKey } from "../../io/stores/store.ts";
import { undoStages } from "../codecs/decode.ts";
import { ShardLayout } from "../codecs/shard.ts";
import { ShardWriter } from "../codecs/shard-writer.ts";
import type { Job } from "./job.ts";
import { innerShardsOf, slotOf, type Touched, type TouchedBox, type TouchedShard } from "./layout.ts";
import type { Source } from "./tasks.ts";
import { type WriteTask, writeChunk } from "./write-task.ts";

class Writer {
  readonly #coverage = new Map<Piece, boolean>();

  constructor(
    readonly job: Job,
    readonly dropsEmpty: boolean,
  ) {}

  run(): Promise<void> {
    const { job } = this;
    const { layout } = job.subject;
    if (layout.metadata.shards.length === 0)
      return job.each(layout.chunksOf(job.plan), job.window, (chunk) => this.#writeStoredChunk(chunk), true);
    return job.each(
      layout.shardsOf(job.plan),
      job.shardWindow(true),
      (shard) => this.#writeStoredShard(shard),
      true,
    );
  }

  /** Whether nothing of the old chunk survives, so that it need not be read. */
  #covers({ pieces }: Touched): boolean {
    return pieces.every((piece, g) => {
      const group = this.job.plan.groups[g];
      if ("step" in group.positions) return covers(group, piece);
      if (!this.#coverage.has(piece)) this.#coverage.set(piece, covers(group, piece));
      return this.#coverage.get(piece);
    });
  }

  #encode(
    chunk: Touched,
    name: string,
    old: Source | undefined,
    dropsEmpty: boolean,
    path?: string,
  ): Promise<Uint8Array | undefined> {
    const { job } = this;
    const isCovered = this.#covers(chunk);
    const task: WriteTask = {
      name,
      source: isCovered ? undefined : old,
      cells: job.subject.layout.geometryOf(chunk).cells,
      placement: job.placementOf(chunk),
      isFull: isCovered && chunk.spans.every(({ inside, extent }) => inside === extent),
      dropsEmpty,
      path,
    };
    return job.crew ? job.crew.run(task) : writeChunk(job.bench, task);
  }

  async #change(
    key: string,
    chunks: Iterable<Touched> & { length: number },
    work: () => Promise<unknown>,
  ): Promise<void> {
    const { job } = this;
    const { store, cache } = job.subject;
    try {
      await exclusively(joinKey(store.id, key), () => {
        job.check();
        return work();
      });
    } finally {
      if (cache) for (const chunk of chunks) cache.forget(job.cacheNameOf(chunk));
    }
    return job.finished(undefined, chunks.length);
  }

  async #store(key: string, pieces: readonly Uint8Array[] | undefined): Promise<void> {
    const { store, stats } = this.job.subject;
    const { signal } = this.job.options;
    await (pieces ? store.set?.(key, pieces, signal) : store.delete?.(key, signal));
    stats[pieces ? "sets" : "deletes"]++;
    for (const { length } of pieces ?? []) stats.bytesWritten += length;
  }

  #writeStoredChunk(chunk: Touched): Promise<void> {
    const { store, layout } = this.job.subject;
    const key = layout.keyOf(chunk.spans);
    const path = store.pathOf?.(key);
    const dropsEmpty = this.dropsEmpty && store.delete !== undefined;
    return this.#change(key, [chunk], async () => {
      if (path !== undefined) return this.#encode(chunk, path, path, dropsEmpty, path);
      const old = this.#covers(chunk) ? undefined : await this.job.get(key);
      const encoded = await this.#encode(chunk, store.show(key), old, dropsEmpty);
      return this.#store(key, encoded && [encoded]);
    });
  }

  #coversShard({ low, shape, chunks }: TouchedShard): boolean {
    const inside = this.job.subject.layout.grid.map(
      (grid, axis) =>
        grid.chunkAt(Math.min(grid.length, low[axis] + shape[axis]) - 1) - grid.chunkAt(low[axis]) + 1,
    );
    return chunks.length === sizeOf(inside) && chunks.every((chunk) => this.#covers(chunk));
  }

  #writeStoredShard(shard: TouchedShard): Promise<void> {
    const { store } = this.job.subject;
    const name = store.show(shard.key);
    return this.#change(shard.key, shard.chunks, async () => {
      const old = this.#coversShard(shard) ? undefined : await this.job.get(shard.key);
      await this.#store(shard.key, await this.#rewrite(name, 0, shard, old, store.delete !== undefined));
    });
  }

  /** The pieces of a shard with the touched chunks replaced. The others are carried over as they are stored. */
  async #rewrite(
    name: string,
    depth: number,
    shard: TouchedBox,
    old: Uint8Array | undefined,
    dropsEmpty: boolean,
  ): Promise<Uint8Array[] | undefined> {
    const { job } = this;
    const { layout, decoder } = job.subject;
    const format = layout.metadata.shards[depth];
    const shardLayout = new ShardLayout(format, shard.shape);
    const parts = new ShardWriter(shardLayout);
    try {
      if (old)
        parts.startFrom(
          undoStages(format.stages, old, job.boundOf(shard), decoder.decompressors),
          decoder.decompressors,
        );
    } catch (error) {
      throw locate(`Shard ${name}`, error);
    }
    if (depth === layout.metadata.shards.length - 1)
      await job.each(shard.chunks, job.window, async (chunk) => {
        const slot = slotOf(chunk, shard, shardLayout);
        parts.set(slot, await this.#encode(chunk, `${name}, part ${slot}`, parts.get(slot), true));
      });
    else
      await job.each(innerShardsOf(shard, shardLayout), job.window, async (inner) => {
        const { slot } = inner;
        const pieces = await this.#rewrite(`${name}, part ${slot}`, depth + 1, inner, parts.get(slot), true);
        parts.set(slot, pieces && concatenate(pieces));
      });
    return dropsEmpty && parts.isEmpty ? undefined : parts.finish();
  }
}

/** With `dropsEmpty`, a chunk that holds only the fill value is deleted rather than stored. */
export function runWrite(job: Job, dropsEmpty: boolean): Promise<void> {
  return new Writer(job, dropsEmpty).run();
}
