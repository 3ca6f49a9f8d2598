// A worker's side of a call: batches of tasks.

import { Copier, type RowCopy, type Words, wordsOf, wordsPerCell } from "../../core/indexing/copy.ts";
import type { Decompressors } from "../../io/compression/decompress.ts";
import { ChunkDecoder } from "../codecs/decode.ts";
import type { WorkerContext } from "../host.ts";
import type { ChunkFormat } from "../metadata/model.ts";
import { endBatch, type Loan, touching } from "./loan.ts";
import { type Bench, type Lent, newStats, type ReadTask, type Source, type StoreStats } from "./tasks.ts";

export type Sent<Task> = Omit<Task, "source"> & { readonly source: Source | Lent | undefined };

export interface Batch<Task extends ReadTask = ReadTask> {
  readonly context: WorkerContext | undefined;
  readonly format: ChunkFormat;
  /** The caller's array: lent, in shared memory, or out of reach. */
  readonly array: Lent | Words | undefined;
  readonly isWrite: boolean;
  /** Present if the caller could take lent memory away. */
  readonly loan?: Loan;
  /** As JSON where that can hold them, which is several times faster to send. */
  readonly tasks: readonly Sent<Task>[] | string;
}

export interface BatchResult<Result> {
  readonly results: readonly Result[];
  readonly stats: StoreStats;
}

/** What a platform gives its workers. */
export interface Reach extends Partial<Pick<Bench, "disk" | "unshuffle">> {
  readonly decompressors: Decompressors;
  readonly copyRows?: RowCopy;
  borrow?(lent: Lent): Uint8Array;
}

export function isLent(value: unknown): value is Lent {
  return typeof value === "object" && value !== null && "address" in value;
}

export async function runBatch<Task extends ReadTask, Result>(
  { format, array, isWrite, loan, tasks }: Batch<Task>,
  { decompressors, disk, borrow, unshuffle, copyRows }: Reach,
  run: (bench: Bench, task: Task) => Result | Promise<Result>,
): Promise<BatchResult<Result>> {
  const decoder = new ChunkDecoder(format, decompressors);
  const words = isLent(array) ? borrow && wordsOf(borrow(array), decoder.cellBytes) : array;
  const copier = words && new Copier(words, wordsPerCell(decoder.cellBytes), isWrite, copyRows);
  // Encoding may wait for a codec, which a touch must not.
  const isOneTouch = loan?.isBrief && (!isWrite || format.stages.length === 0);
  const bench: Bench = {
    decoder,
    disk,
    unshuffle,
    stats: newStats(),
    copier:
      copier && loan?.coversArray && !isOneTouch
        ? { copy: (...how) => touching(loan, () => copier.copy(...how)) }
        : copier,
  };
  const start = (task: Sent<Task>): Result | Promise<Result> => {
    const lent = isLent(task.source) ? borrow?.(task.source) : undefined;
    const isCopied = lent && loan?.coversSources && !isOneTouch;
    const own = (
      lent ? { ...task, source: isCopied ? touching(loan, () => lent.slice()) : lent } : task
    ) as Task;
    return isOneTouch ? touching(loan, () => run(bench, own)) : run(bench, own);
  };
  const results: Result[] = [];
  try {
    for (const task of typeof tasks === "string" ? (JSON.parse(tasks) as Sent<Task>[]) : tasks) {
      const result = start(task);
      results.push(result instanceof Promise ? await result : result);
    }
  } finally {
    if (loan) endBatch(loan);
  }
  return { results, stats: bench.stats };
}
