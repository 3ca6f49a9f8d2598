// One opened array: its metadata, and what all its views share.
import { host } from "#zarr-host";
import { newTypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import type { Eventually } from "../core/eventually.ts";
import { stridesForWriting } from "../core/indexing/axes.ts";
import { planTransform, type Target } from "../core/indexing/plan.ts";
import type { Transform } from "../core/indexing/transform.ts";
import { LIMITS } from "../core/limits.ts";
import { formatShape, type Shape, sizeOf, stridesOf } from "../core/shapes.ts";
import { formatBytes } from "../core/text.ts";
import { type Decompressors, decompressors } from "../io/compression/decompress.ts";
import type { Store } from "../io/stores/store.ts";
import { ChunkDecoder } from "./codecs/decode.ts";
import { checkWritable } from "./documents.ts";
import type { ChunkCache } from "./engine/cache.ts";
import { Job, type JobOptions, type Subject, type TransferOptions } from "./engine/job.ts";
import { Layout } from "./engine/layout.ts";
import { runRead } from "./engine/read.ts";
import { newStats } from "./engine/tasks.ts";
import { runWrite } from "./engine/write.ts";
import type { Place } from "./location.ts";
import { cellBytesOf, type DataType } from "./metadata/data-types.ts";
import type { Cell } from "./metadata/fill.ts";
import { type ArrayMetadata, mayHoldZstd } from "./metadata/model.ts";
import type { AcceptedValue } from "./values.ts";

export function targetOf(transform: Transform): Target {
  return { shape: transform.shape, plan: (grid) => planTransform(transform, grid) };
}

/** Room for the cells of a selection. */
export function allocateCells(type: DataType, shape: Shape): Cell {
  const size = sizeOf(shape);
  if (size * type.parts > (type.carrier ? LIMITS.elements : 2 ** 25))
    fail(
      "LIMIT_EXCEEDED",
      `A selection of shape ${formatShape(shape)} is too large to read at once. Read a part of it.`,
    );
  if (!type.carrier) return new Array<string>(size).fill("");
  try {
    const data = newTypedArray(type.carrier, size * type.parts);
    host.prepare(data);
    return data;
  } catch (error) {
    return fail(
      "OUT_OF_MEMORY",
      `There is no room for the ${formatBytes(size * cellBytesOf(type))} of shape ${formatShape(shape)}.`,
      error,
    );
  }
}

export class StoredArray implements Subject {
  readonly store: Store;
  readonly cache: ChunkCache | undefined;
  readonly decoder: ChunkDecoder;
  readonly stats = newStats();
  layout: Layout;
  /** False for another kind of file, whose chunks are only the slabs that it is read in. */
  hasOwnChunks = true;
  readonly #writes = new Set<Promise<unknown>>();
  #resizing: Promise<unknown> | undefined;

  static async open(place: Place, metadata: ArrayMetadata): Promise<StoredArray> {
    const stages = [metadata.chunk, ...metadata.shards].flatMap((level) => level.stages);
    return new StoredArray(place, metadata, await decompressors(mayHoldZstd(stages)));
  }

  private constructor(
    readonly place: Place,
    metadata: ArrayMetadata,
    codecs: Decompressors,
  ) {
    this.store = place.store;
    this.cache = place.cache;
    this.decoder = new ChunkDecoder(metadata.chunk, codecs);
    this.layout = new Layout(metadata, place.path);
  }

  get metadata(): ArrayMetadata {
    return this.layout.metadata;
  }

  get shown(): string {
    return this.store.show(this.place.path);
  }

  /** A read keeps to the layout that it was planned on, even if the array is resized meanwhile. */
  #subject(layout: Layout): Subject {
    return { store: this.store, cache: this.cache, decoder: this.decoder, stats: this.stats, layout };
  }

  read(target: Target, data: Cell, options: JobOptions): Eventually<void> {
    const plan = target.plan(this.layout.grid);
    if (plan.chunkCount === 0) return undefined;
    return runRead(new Job(this.#subject(this.layout), plan, data, stridesOf(plan.shape), options, false));
  }

  /** Checks everything, and fetches the whole value, before any chunk is stored. */
  async writeOn(
    layout: Layout,
    target: Target,
    value: AcceptedValue,
    options: TransferOptions,
    dropsEmpty = layout.metadata.chunk.hasFill,
  ): Promise<void> {
    const strides = stridesForWriting(value.shape, target.shape);
    checkWritable(this.store);
    const plan = target.plan(layout.grid);
    if (plan.chunkCount > 0)
      await runWrite(
        new Job(this.#subject(layout), plan, await value.fetch(), strides, options, true),
        dropsEmpty,
      );
  }

  /** Whether a write covers an edge chunk depends on the shape, so writes and changes of shape do not overlap. */
  async write(target: Target, value: AcceptedValue, options: TransferOptions): Promise<void> {
    while (this.#resizing) await this.#resizing;
    const writing = this.writeOn(this.layout, target, value, options);
    this.#writes.add(writing);
    await writing.finally(() => this.#writes.delete(writing));
  }

  async withoutWrites(work: () => Promise<void>): Promise<void> {
    while (this.#resizing) await this.#resizing;
    const done = Promise.allSettled(this.#writes).then(work);
    const release = (): void => {
      this.#resizing = undefined;
    };
    this.#resizing = done.then(release, release);
    return done;
  }
}
