// Takes tasks from a cluster's queue, and runs them.

import { hostname } from "node:os";
import type * as Bull from "bullmq";
import { checkInteger } from "../../core/checks.ts";
import { messageOf, NearfieldError } from "../../core/errors.ts";
import { Forbidden } from "../../io/stores/requests.ts";
import type { Processor } from "../plan.ts";
import type { JobRecord } from "../record.ts";
import type { Run } from "../run.ts";
import { ATTEMPTS, Board, checkTask, type Task } from "./board.ts";
import { Connection, within } from "./connection.ts";
import { enlist } from "./roster.ts";

export interface Opened<Tools> {
  readonly run: Run<Tools>;
  readonly record: JobRecord;
}

export interface Service<Tools> {
  readonly processor: Processor;
  readonly tools: Tools;
  /** The milliseconds of silence after which its tasks go to others. */
  readonly lease: number;
  /** Makes the plan of a task's job. */
  open(task: Task): Promise<Opened<Tools>>;
  notice(text: string): void;
}

const OPEN_JOBS = 4;
/** A task whose workers die this often is taken to be the cause. */
const MOST_STALLS = 3;

function mayPass(error: unknown): boolean {
  if (!(error instanceof NearfieldError)) return true;
  return !(error instanceof Forbidden) && ["FILE_ACCESS", "DEVICE_FAILED"].includes(error.code);
}

class Server<Tools> {
  readonly #opened = new Map<string, Promise<Opened<Tools>>>();

  constructor(
    readonly board: Board,
    readonly service: Service<Tools>,
  ) {}

  #openedFor(task: Task): Promise<Opened<Tools>> {
    const key = `${task.job} ${task.output}`;
    const opened = this.#opened.get(key) ?? this.service.open(task);
    this.#opened.set(key, opened);
    opened.catch(() => this.#opened.delete(key));
    for (const oldest of this.#opened.keys()) if (this.#opened.size > OPEN_JOBS) this.#opened.delete(oldest);
    return opened;
  }

  async run(data: unknown): Promise<void> {
    const task = checkTask(data);
    const posting = await this.board.get(task.job);
    if (posting?.state !== "running" || posting.flow !== task.flow) return;
    const { run, record } = await this.#openedFor(task);
    if (task.index === undefined)
      return this.board.enqueue(record, await run.advance(record.fingerprint), task.flow);
    const { tasks, readBytes, writtenBytes } =
      run.stages[checkInteger("A task's stage", task.stage, 0, run.stages.length - 1)];
    await run.run(task.stage, checkInteger("A task's index", task.index, 0, tasks - 1), this.service.tools);
    await this.board.update(task.job, task.flow, {}, 1, Math.round((readBytes + writtenBytes) / tasks));
  }

  /** The first cause to arrive is the one that the job keeps. */
  async end(data: Partial<Task> | undefined, error: unknown, attempts: number): Promise<void> {
    const code = error instanceof NearfieldError ? error.code : "DEVICE_FAILED";
    const tries = attempts > 1 ? ` ${attempts} times, last` : "";
    const message = `A task failed${tries} on ${hostname()}: ${messageOf(error)}`;
    await this.board.update(String(data?.job), String(data?.flow), {
      state: "failed",
      error: { code, message },
    });
  }
}

/** Gives the call that finishes the tasks in hand, and takes no more. */
export async function serveCluster<Tools>(
  cluster: string,
  service: Service<Tools>,
): Promise<() => Promise<void>> {
  const { processor, lease, notice } = service;
  const connection = await Connection.open(cluster);
  const server = new Server(new Board(connection), service);
  const serve = async ({ data, attemptsMade }: Bull.Job): Promise<void> => {
    try {
      await server.run(data);
    } catch (error) {
      notice(`a task failed: ${messageOf(error)}`);
      if (mayPass(error) && attemptsMade + 1 < ATTEMPTS) throw error;
      await server.end(data, error, attemptsMade + 1);
      throw new connection.bull.UnrecoverableError(messageOf(error));
    }
  };
  const worker = new connection.bull.Worker(processor, serve, {
    ...connection.settings,
    concurrency: 2,
    lockDuration: lease,
    stalledInterval: Math.ceil(lease / 4),
    maxStalledCount: MOST_STALLS,
    runRetryDelay: 500,
  });
  let lastFault = "";
  const report = (error: unknown): void => {
    if (messageOf(error) !== lastFault) notice(`${connection.shown}: ${messageOf(error)}`);
    lastFault = messageOf(error);
  };
  worker.on("error", report);
  // BullMQ fails a task that stalls too often without running it.
  worker.on("failed", (job, error) => {
    if (/stalled/.test(error.message))
      server
        .end(job?.data, `its workers died or hung ${MOST_STALLS + 1} times, perhaps for lack of memory.`, 1)
        .catch(() => undefined);
  });
  const close = async (): Promise<void> => {
    if (connection.redis.status === "ready") await worker.close();
    else await within(1, worker.close(true));
    await connection.close();
  };
  const leave = await worker
    .waitUntilReady()
    .then(() => enlist(connection, processor, lease, report))
    .catch((error) => close().then(() => connection.refused(error)));
  return () => leave().then(close);
}
