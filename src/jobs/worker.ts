// Serves a cluster. Neither the queue nor a job's record is trusted: a worker makes the plan again for itself.
import { hostname } from "node:os";
import type * as Bull from "bullmq";
import { checkInteger, checkPositive } from "../core/checks.ts";
import { fail, messageOf, NearfieldError } from "../core/errors.ts";
import { checkOptions } from "../core/options.ts";
import { type ByteSize, checkByteSize } from "../core/sizes.ts";
import { formatBytes } from "../core/text.ts";
import { Device, type DeviceChoice, device } from "../engine/devices/device.ts";
import { Forbidden } from "../io/stores/requests.ts";
import { ATTEMPTS, Board, checkTask, type Task } from "../tasks/cluster/board.ts";
import { Connection, within } from "../tasks/cluster/connection.ts";
import { enlist } from "../tasks/cluster/roster.ts";
import { toJson } from "../tasks/json.ts";
import { type JobRecord, readRecord } from "../tasks/record.ts";
import type { Processor } from "./budget.ts";
import { checkJob, checkLocation } from "./job.ts";
import { Workbench } from "./lane.ts";
import { Roots } from "./roots.ts";
import { Session } from "./session.ts";
import { memoryOf } from "./start.ts";

export interface WorkerOptions {
  /** The folders and `s3://` prefixes that tasks may read and write. */
  readonly roots: readonly string[];
  /** On `webgpu` it serves the jobs for GPUs, and otherwise those for CPUs. */
  readonly device?: Device | DeviceChoice;
  /** It refuses a job whose tasks need more. */
  readonly memory?: ByteSize;
  /** The seconds of silence after which its tasks go to other workers; 10 by default. */
  readonly lease?: number;
  /** Hears of each job that it takes up, and of each fault. */
  readonly onNotice?: (text: string) => void;
}

/** A worker that is serving a cluster. */
export interface JobWorker {
  /** Finishes the tasks in hand, and takes no more. */
  close(): Promise<void>;
}

interface Opened {
  readonly session: Session;
  readonly record: JobRecord;
}

const OPEN_JOBS = 4;
/** A task whose workers die this often is taken to be the cause. */
const MOST_STALLS = 3;

function mayPass(error: unknown): boolean {
  if (!(error instanceof NearfieldError)) return true;
  return !(error instanceof Forbidden) && ["FILE_ACCESS", "DEVICE_FAILED"].includes(error.code);
}

class Server {
  readonly processor: Processor;
  readonly #opened = new Map<string, Promise<Opened>>();

  constructor(
    readonly board: Board,
    readonly bench: Workbench,
    readonly roots: Roots,
    readonly memory: number,
    readonly notice: (text: string) => void,
  ) {
    this.processor = bench.device.name === "webgpu" ? "gpu" : "cpu";
  }

  async #open({ job: id, output }: Task): Promise<Opened> {
    const record = await readRecord(await this.roots.find(checkLocation("A task's output", output)));
    if (record?.id !== id)
      fail(
        "FILE_ACCESS",
        `The job's record is not in ${output}. A shared folder needs the same path on every machine.`,
      );
    const job = checkJob(record.job);
    if (job.output.location !== output || record.budget.processor !== this.processor)
      fail("JOB_CONFLICT", `The record in ${output} is for another output or another kind of device.`);
    const session = await Session.open(job, record, this.roots);
    if (toJson(session.stages) !== toJson(record.stages))
      fail("JOB_CONFLICT", `The inputs, as seen here, do not give the plan in ${output}.`);
    if (memoryOf(session) > this.memory)
      fail(
        "OUT_OF_MEMORY",
        `The job needs ${formatBytes(memoryOf(session))}, but this worker has ${formatBytes(this.memory)}.`,
      );
    this.notice(`job ${id}: ${job.kind} to ${output}`);
    return { session, record };
  }

  #sessionFor(task: Task): Promise<Opened> {
    const key = `${task.job} ${task.output}`;
    const opened = this.#opened.get(key) ?? this.#open(task);
    this.#opened.set(key, opened);
    opened.catch(() => this.#opened.delete(key));
    for (const oldest of this.#opened.keys()) if (this.#opened.size > OPEN_JOBS) this.#opened.delete(oldest);
    return opened;
  }

  async run(data: unknown): Promise<void> {
    const task = checkTask(data);
    const posting = await this.board.get(task.job);
    if (posting?.state !== "running" || posting.flow !== task.flow) return;
    const { session, record } = await this.#sessionFor(task);
    if (task.index === undefined)
      return this.board.enqueue(record, await session.advance(record.fingerprint), task.flow);
    const { tasks, readBytes, writtenBytes } =
      session.stages[checkInteger("A task's stage", task.stage, 0, session.stages.length - 1)];
    await session.run(task.stage, checkInteger("A task's index", task.index, 0, tasks - 1), this.bench);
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

/** Takes tasks from a cluster until it is closed. On `webgpu` it serves the jobs for GPUs, and otherwise those for CPUs. */
export async function startWorker(cluster: string, options: WorkerOptions): Promise<JobWorker> {
  checkOptions("startWorker", options, ["roots", "device", "memory", "lease", "onNotice"]);
  const roots = Roots.of(options.roots);
  const memory = options.memory === undefined ? Infinity : checkByteSize("memory", options.memory);
  const lease = Math.ceil(1000 * checkPositive("lease", options.lease ?? 10));
  const { onNotice: notice = () => undefined } = options;
  const bench = new Workbench(
    options.device instanceof Device ? options.device : await device(options.device),
  );
  const connection = await Connection.open(cluster);
  const server = new Server(new Board(connection), bench, roots, memory, notice);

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
  const worker = new connection.bull.Worker(server.processor, serve, {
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
    bench.close();
  };
  const leave = await worker
    .waitUntilReady()
    .then(() => enlist(connection, server.processor, lease, report))
    .catch((error) => close().then(() => connection.refused(error)));
  return { close: () => leave().then(close) };
}
