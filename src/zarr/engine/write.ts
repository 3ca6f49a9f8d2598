// Stores the caller's values in the chunks that a plan touches. Changes to one stored key take turns.
import { disk } from "#disk";
import { concatenate } from "../../core/bytes.ts";
import type { Eventually } from "../../core/eventually.ts";
import { exclusively, locate } from "../../core/eventually.ts";
import { covers, type Piece } from "../../core/indexing/plan.ts";
import { sizeOf } from "../../core/shapes.ts";
import type { Care, Change } from "../../io/stores/store.ts";
import { joinKey } from "../../io/stores/store.ts";
import { updateKey } from "../../io/stores/update.ts";
import { undoStages } from "../codecs/decode.ts";
import { ShardLayout } from "../codecs/shard.ts";
import { ShardWriter } from "../codecs/shard-writer.ts";
import type { Job } from "./job.ts";
import { innerShardsOf, slotOf, type Touched, type TouchedBox, type TouchedShard } from "./layout.ts";
import type { Source } from "./tasks.ts";
import { type WriteTask, writeChunk } from "./write-task.ts";

export interface Manner {
  /** A chunk that holds only the fill value is deleted rather than stored. */
  readonly dropsEmpty: boolean;
  readonly isDurable: boolean;
  /** Throws if the array is no longer what the write was planned on. */
  guard(isAtEdge: boolean): Eventually<void>;
}

/** So many chunks may wait for the disk while later ones are encoded, and so be flushed together. */
const MOST_WAITING = { chunks: 256, bytes: 2 ** 26 };

class Writer {
  readonly #waiting = new Set<Promise<void>>();
  #lateFailure: { readonly error: unknown } | undefined;
  readonly #coverage = new Map<Piece, boolean>();

  constructor(
    readonly job: Job,
    readonly manner: Manner,
  ) {}

  async run(): Promise<void> {
    await this.#writeAll().finally(() => Promise.all(this.#waiting));
    if (this.#lateFailure) throw this.#lateFailure.error;
  }

  #writeAll(): Promise<void> {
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
    temporary?: string,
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
      temporary,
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

  #count(pieces: readonly Uint8Array[] | undefined): void {
    const { stats } = this.job.subject;
    stats[pieces ? "sets" : "deletes"]++;
    for (const { length } of pieces ?? []) stats.bytesWritten += length;
  }

  #careOf(isAtEdge: boolean, onStaged?: () => void): Care {
    return { isDurable: this.manner.isDurable, guard: () => this.manner.guard(isAtEdge), onStaged };
  }

  /** Stores what `encode` makes of the old object, which is read only if some of it must stay. */
  async #store(key: string, isCovered: boolean, care: Care, encode: Change): Promise<void> {
    const { job } = this;
    const [{ store }, { signal }] = [job.subject, job.options];
    const counting: Change = async (old) => {
      if (!isCovered) job.counted(old);
      const pieces = await encode(old);
      this.#count(pieces);
      return pieces;
    };
    if (!isCovered) return updateKey(store, key, counting, signal, care);
    const pieces = await counting(undefined);
    if (!pieces || !store.adopt) await care.guard?.();
    await (pieces ? store.set?.(key, pieces, signal, care) : store.delete?.(key, signal));
  }

  /** The thread that encodes a local file writes it too. */
  async #storeFile(key: string, chunk: Touched, path: string, temporary: string, care: Care): Promise<void> {
    const { store } = this.job.subject;
    const staged = await this.#encode(chunk, path, undefined, this.manner.dropsEmpty, temporary).catch(
      (error) => {
        disk?.discard(temporary);
        throw error;
      },
    );
    this.#count(staged && []);
    if (staged) return store.adopt?.(key, temporary, care);
    await care.guard?.();
    await store.delete?.(key);
  }

  /** It ends once only the wait for the disk is left. */
  #writeStoredChunk(chunk: Touched): Promise<void> {
    if (this.#lateFailure) throw this.#lateFailure.error;
    const { store, layout, decoder } = this.job.subject;
    const [key, isCovered] = [layout.keyOf(chunk.spans), this.#covers(chunk)];
    const path = store.pathOf?.(key);
    const dropsEmpty = this.manner.dropsEmpty && store.delete !== undefined;
    const most = Math.min(MOST_WAITING.chunks, MOST_WAITING.bytes / (layout.usual.cells * decoder.cellBytes));
    return new Promise((resolve, reject) => {
      const onStaged = (): void => {
        if (this.#waiting.size + 1 > most) return;
        const waiting: Promise<void> = done
          .catch((error) => {
            this.#lateFailure ??= { error };
          })
          .finally(() => this.#waiting.delete(waiting));
        this.#waiting.add(waiting);
        resolve();
      };
      const care = this.#careOf(
        chunk.spans.some(({ inside, extent }) => inside < extent),
        onStaged,
      );
      const done = this.#change(key, [chunk], () => {
        if (path !== undefined && disk && isCovered)
          return this.#storeFile(key, chunk, path, disk.temporaryBeside(path), care);
        return this.#store(key, isCovered, care, async (old) => {
          const encoded = await this.#encode(chunk, path ?? store.show(key), old, dropsEmpty);
          return encoded && [encoded];
        });
      });
      done.then(resolve, reject);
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
    const { grid } = this.job.subject.layout;
    const care = this.#careOf(grid.some(({ length }, axis) => shard.low[axis] + shard.shape[axis] > length));
    return this.#change(shard.key, shard.chunks, () =>
      this.#store(shard.key, this.#coversShard(shard), care, (old) =>
        this.#rewrite(name, 0, shard, old, store.delete !== undefined),
      ),
    );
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

export function runWrite(job: Job, manner: Manner): Promise<void> {
  return new Writer(job, manner).run();
}
