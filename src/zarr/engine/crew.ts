// Hands the tasks of one call to the pool, in batches that are worth a message.
import { host } from "#zarr-host";
import { isShared } from "../../core/bytes.ts";
import { nextTurn } from "../../core/runtime.ts";
import { keepVigil, turnstile } from "../../engine/threads/vigil.ts";
import { type Batch, type BatchResult, isLent, type Sent } from "./batches.ts";
import { BATCHES, FEW_BATCHES, REVOKED } from "./loan.ts";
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
  // It may be empty because the store's owner has transferred it, and then no message can carry it.
  if (source.length === 0) return { ...task, source: new Uint8Array(0) };
  const lent = source.length >= LEAST_LENT_BYTES && host.lend(source);
  return { ...task, source: lent || (source.length === source.buffer.byteLength ? source : source.slice()) };
}

function isPlain({ source, placement }: Sent<ReadTask>): boolean {
  return !(source instanceof Uint8Array) && !placement?.loops.some(({ offsets }) => offsets);
}

/** What the caller could take away while workers have its address. */
export interface Exposure {
  readonly array: Uint8Array | Uint16Array | Int32Array | undefined;
  readonly hasSources: boolean;
  readonly isBrief: boolean;
  readonly taskCount: number;
}

export class Crew {
  #loanFlags: Int32Array | undefined;
  #pending: Pending[] = [];
  #taken = 0;
  #isDue = false;

  constructor(
    readonly common: Omit<Batch, "tasks">,
    readonly threads: number,
    readonly batchSize: number,
    readonly stats: StoreStats,
    readonly exposure: Exposure,
    readonly checkArray: () => void,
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
      this.checkArray();
      const tasks = pending.map(({ task }) => sendable(task));
      const input: Batch = { ...this.common, tasks: tasks.every(isPlain) ? JSON.stringify(tasks) : tasks };
      const lent = pending
        .filter((_, n) => this.exposure.hasSources && isLent(tasks[n].source))
        .map(({ task }) => task.source as Uint8Array);
      const { results, stats } = (await this.#runBatch(input, lent)) as BatchResult<unknown>;
      for (const name of Object.keys(stats) as (keyof StoreStats)[]) this.stats[name] += stats[name];
      for (const [n, { resolve }] of pending.entries()) resolve(results[n]);
    } catch (error) {
      for (const { reject } of pending) reject(error);
    }
  }

  #runBatch(batch: Batch, sources: readonly Uint8Array[]): Promise<unknown> {
    const { array, isBrief, taskCount } = this.exposure;
    if (!array && sources.length === 0) return host.runBatch(batch, this.threads);
    this.#loanFlags ??= new Int32Array(new SharedArrayBuffer(12));
    const flags = this.#loanFlags;
    Atomics.add(flags, BATCHES, 1);
    Atomics.store(flags, FEW_BATCHES, this.#taken < taskCount ? 2 * this.threads : 0);
    const loan = {
      turnstile: turnstile(),
      flags,
      isBrief,
      coversArray: !!array,
      coversSources: sources.length > 0,
    };
    const views = array ? [array, ...sources] : sources;
    const inspect = (): void => {
      if (views.some(({ length }) => length === 0)) Atomics.store(flags, REVOKED, 1);
    };
    return keepVigil(inspect, () => host.runBatch({ ...batch, loan }, this.threads));
  }
}
