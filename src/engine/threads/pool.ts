// The pool of workers. They start on first use, are replaced when they die, and cost nothing while idle.
import { host } from "#threads";
import { type ErrorCode, messageOf, NearfieldError } from "../../core/errors.ts";
import type { Reply, Task, ThreadHost, WorkerHandle } from "./protocol.ts";

interface Waiter {
  resolve(output: unknown): void;
  reject(error: NearfieldError): void;
  onWanted?(): void;
}

class PoolWorker {
  readonly waiting = new Map<number, Waiter>();
  dead = false;
  #lastId = 0;
  readonly #handle: WorkerHandle;

  constructor(spawn: ThreadHost["spawn"]) {
    this.#handle = spawn({ onReply: (reply) => this.#settle(reply), onDeath: (cause) => this.#bury(cause) });
    this.#handle.setBusy(false);
  }

  run(task: Task, onWanted?: () => void): Promise<unknown> {
    for (const waiter of this.waiting.values()) waiter.onWanted?.();
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId;
      try {
        this.#handle.send({ ...task, id });
        this.waiting.set(id, { resolve, reject, onWanted });
      } finally {
        this.#handle.setBusy(this.waiting.size > 0);
      }
    });
  }

  #settle(reply: Reply): void {
    const waiter = this.waiting.get(reply.id);
    this.waiting.delete(reply.id);
    this.#handle.setBusy(this.waiting.size > 0);
    if ("output" in reply) waiter?.resolve(reply.output);
    else
      waiter?.reject(
        new NearfieldError((reply.failure.code as ErrorCode) ?? "DEVICE_FAILED", reply.failure.message),
      );
  }

  #bury(cause: unknown): void {
    this.dead = true;
    const message = `A worker thread died during the job: ${messageOf(cause)}. The next job starts a new one.`;
    for (const waiter of this.waiting.values())
      waiter.reject(new NearfieldError("DEVICE_FAILED", message, { cause }));
    this.waiting.clear();
  }
}

/** Workers that all run one script. */
export class Pool {
  readonly #workers: PoolWorker[] = [];

  constructor(readonly spawn: ThreadHost["spawn"]) {}

  async runOnWorker(slot: number, task: Task, onWanted?: () => void): Promise<unknown> {
    return this.workerAt(slot).run(task, onWanted);
  }

  workerAt(slot: number): PoolWorker {
    const workers = this.#workers;
    if (!workers[slot] || workers[slot].dead) workers[slot] = new PoolWorker(this.spawn);
    return workers[slot];
  }

  runTask(task: Task, threads: number): Promise<unknown> {
    const loads = Array.from({ length: threads }, (_, slot) => this.#workers[slot]?.waiting.size ?? 0);
    return this.runOnWorker(loads.indexOf(Math.min(...loads)), task);
  }
}

const common = new Pool(host.spawn);

export function startWorkers(count: number): void {
  for (let slot = 0; slot < count; slot++) common.workerAt(slot);
}

/** Runs a task on the worker with this number. `onWanted` hears when another task is queued behind it. */
export function runOnWorker(slot: number, task: Task, onWanted?: () => void): Promise<unknown> {
  return common.runOnWorker(slot, task, onWanted);
}

/** Runs a task on the least busy of the first `threads` workers. */
export function runTask(task: Task, threads = host.cores()): Promise<unknown> {
  return common.runTask(task, threads);
}
