// Hands the tasks of one call to the pool, in batches that are worth a message.
import { host } from "#zarr-host";
import { isShared } from "../../core/bytes.ts";
import { nextTurn } from "../../core/runtime.ts";
import type { Batch, BatchResult, Sent } from "./batches.ts";
import type { ReadTask, StoreStats } from "./tasks.ts";

interface Pending {
  /** Held until the worker is done, since its bytes may be lent. */
  readonly task: ReadTask;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Copying less than this is cheaper than lending it. */
const LEAST_LENT_BYTES = 2 ** 15;

/** A message would copy the whole buffer behind a part of one. */
function sendable(task: ReadTask): Sent<ReadTask> {
  const { source } = task;
  if (!(source instanceof Uint8Array) || isShared(source.buffer)) return task;
  const lent = source.length >= LEAST_LENT_BYTES && host.lend(source);
  return { ...task, source: lent || (source.length === source.buffer.byteLength ? source : source.slice()) };
}

function isPlain({ source, placement }: Sent<ReadTask>): boolean {
  return !(source instanceof Uint8Array) && !placement?.loops.some(({ offsets }) => offsets);
}

export class Crew {
  #pending: Pending[] = [];
  #taken = 0;
  #isDue = false;

  constructor(
    readonly common: Omit<Batch, "tasks">,
    readonly threads: number,
    readonly batchSize: number,
    readonly stats: StoreStats,
  ) {}

  run<Result>(task: ReadTask): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#pending.push({ task, resolve, reject });
      if (++this.#taken % this.batchSize === 0) void this.#send();
      else if (!this.#isDue) void this.#sendSoon();
    });
  }

  async #sendSoon(): Promise<void> {
    this.#isDue = true;
    await nextTurn();
    this.#isDue = false;
    if (this.#pending.length > 0) await this.#send();
  }

  async #send(): Promise<void> {
    const pending = this.#pending;
    this.#pending = [];
    try {
      const tasks = pending.map(({ task }) => sendable(task));
      const input: Batch = { ...this.common, tasks: tasks.every(isPlain) ? JSON.stringify(tasks) : tasks };
      const { results, stats } = (await host.runBatch(input, this.threads)) as BatchResult<unknown>;
      for (const name of Object.keys(stats) as (keyof StoreStats)[]) this.stats[name] += stats[name];
      for (const [n, { resolve }] of pending.entries()) resolve(results[n]);
    } catch (error) {
      for (const { reject } of pending) reject(error);
    }
  }
}
