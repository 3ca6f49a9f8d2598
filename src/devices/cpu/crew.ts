// The main thread's side of running launches on the pool, one job at a time. Workers linger briefly after a job, so
// in a loop the next reaches them through shared memory, without the cost of messages.
import { throwIfAborted } from "../../core/errors.ts";
import { runOnWorker } from "../../threads/pool.ts";
import { ASSIGNED, AWAY, Board, DOORBELL, type Job, LINGERING, POSTED, STOP } from "./board.ts";
import type { Shift } from "./shift.ts";

/** How a device's workers load and run its programs. */
export interface Runner {
  /** The module whose `runShift` workers call. */
  readonly module: string;
  readonly context: unknown;
  /** Changes whenever workers must be sent `context` again. */
  revision(): unknown;
}

/** Without `waitAsync`, only a worker's reply can wake the main thread, so it must not linger. */
const canWaitAsync = typeof Atomics.waitAsync === "function";
const LINGER_MILLISECONDS = canWaitAsync ? 2 : 0;
/** Programs that lingering workers hold ready. */
const READY_PROGRAMS = 8;

export class Crew {
  readonly #board: Board;
  #programs: readonly unknown[] = [];
  #revision: unknown;
  /** For each worker, the programs that its shift began with. */
  readonly #sent: (readonly unknown[])[] = [];
  #failure: unknown;
  #wake: (() => void) | undefined;

  constructor(
    readonly runner: Runner,
    threads: number,
  ) {
    this.#board = new Board(threads);
  }

  /** Makes these programs ready, and returns the list that a job's steps index. */
  prepare(handles: readonly unknown[]): readonly unknown[] {
    const revision = this.runner.revision();
    if (revision !== this.#revision || !handles.every((handle) => this.#programs.includes(handle))) {
      const wanted = new Set(handles);
      this.#programs = [...new Set([...wanted, ...this.#programs])].slice(
        0,
        Math.max(wanted.size, READY_PROGRAMS),
      );
      this.#revision = revision;
    }
    return this.#programs;
  }

  /** Settles once every worker has let go. */
  async run(job: Job, signal: AbortSignal | undefined): Promise<void> {
    const board = this.#board;
    const { flags } = board;
    this.#failure = undefined;
    board.write(job);
    signal?.addEventListener("abort", this.#stop);
    for (let worker = 0; worker < job.workers; worker++) {
      const state = board.stateAt(worker);
      const isReady = this.#sent[worker] === this.#programs;
      if (!isReady || Atomics.compareExchange(flags, state, LINGERING, ASSIGNED) !== LINGERING)
        this.#post(worker);
    }
    for (let worker = 0; worker < job.workers; worker++) Atomics.notify(flags, board.stateAt(worker));

    for (let rings = Atomics.load(flags, DOORBELL); board.anyBusy(); rings = Atomics.load(flags, DOORBELL)) {
      await new Promise<unknown>((resolve) => {
        this.#wake = () => resolve(undefined);
        if (canWaitAsync) Promise.resolve(Atomics.waitAsync(flags, DOORBELL, rings).value).then(resolve);
      });
    }
    signal?.removeEventListener("abort", this.#stop);
    if (this.#failure) throw this.#failure;
    throwIfAborted(signal);
  }

  readonly #stop = (): void => void Atomics.store(this.#board.flags, STOP, 1);

  /** The pending task keeps the process alive, which a pending `waitAsync` does not. */
  #post(worker: number): void {
    const board = this.#board;
    const { module, context } = this.runner;
    const programs = this.#programs;
    const input: Shift<unknown, unknown> = {
      context,
      programs,
      worker,
      board: board.memory,
      threads: board.threads,
      lingerMilliseconds: LINGER_MILLISECONDS,
    };
    Atomics.store(board.flags, board.stateAt(worker), POSTED);
    this.#sent[worker] = programs;
    const onFailure = (error: unknown): void => {
      if (board.isBusy(worker)) {
        this.#failure ??= error;
        this.#stop();
      }
      Atomics.store(board.flags, board.stateAt(worker), AWAY);
    };
    runOnWorker(worker, { module, name: "runShift", input })
      .catch(onFailure)
      .then(() => this.#wake?.());
  }
}
