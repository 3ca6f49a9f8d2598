// Jobs as Redis sees them. Each stage is one BullMQ flow: its tasks, and a parent that closes the stage and adds the
// next, so a job goes on without its submitter. Redis holds nothing that the output's record could not give again.

import { randomBytes } from "node:crypto";
import { checkInteger, isRecord, refuse } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import { checkKeys } from "../../core/options.ts";
import { describe } from "../../core/text.ts";
import { progressAt } from "../progress.ts";
import { type JobRecord, VERSION } from "../record.ts";
import type { Position } from "../run.ts";
import { type Connection, PREFIX } from "./connection.ts";
import type { RunStatus } from "./status.ts";

/** All that travels through the queue. The rest is in the record at `output`. */
export interface Task {
  readonly nearfield_task: 1;
  readonly version: string;
  readonly job: string;
  /** The flow that it came in. A task of any but the job's current flow is dropped. */
  readonly flow: string;
  readonly output: string;
  readonly stage: number;
  /** Absent from the task that closes the stage. */
  readonly index?: number;
}

export type Posting = RunStatus & { readonly flow: string };

export const ATTEMPTS = 3;
const KEPT_SECONDS = 7 * 24 * 3600;
const INDEX = `${PREFIX}:jobs`;

/** Merges a change into a job's posting, and adds to its counts, unless the job has ended or has another flow. */
const UPDATE = `
local text = redis.call("GET", KEYS[1])
if not text then return 0 end
local job = cjson.decode(text)
if job.state ~= "running" or (ARGV[1] ~= "" and job.flow ~= ARGV[1]) then return 0 end
for name, value in pairs(cjson.decode(ARGV[2])) do job[name] = value end
job.done = math.min(job.total, job.done + ARGV[3])
job.bytes = math.min(job.totalBytes, job.bytes + ARGV[4])
redis.call("SET", KEYS[1], cjson.encode(job), "EX", ${KEPT_SECONDS})
return 1`;

export function checkTask(given: unknown): Task {
  const task = isRecord(given) ? given : refuse("A task", "an object", given);
  if (task.nearfield_task !== 1 || task.version !== VERSION)
    fail(
      "JOB_CONFLICT",
      `The task comes from nearfield ${describe(task.version)} in format ${describe(task.nearfield_task)}, but this worker is ${VERSION} and reads format 1.`,
    );
  checkKeys("A task", task, ["nearfield_task", "version", "job", "flow", "output", "stage", "index"]);
  for (const name of ["job", "flow", "output"])
    if (typeof task[name] !== "string") refuse(`A task's ${name}`, "text", task[name]);
  checkInteger("A task's stage", task.stage);
  checkInteger("A task's index", task.index ?? 0);
  return task as unknown as Task;
}

export class Board {
  constructor(readonly connection: Connection) {}

  async get(id: string): Promise<Posting | undefined> {
    const text = await this.connection.redis.get(`${PREFIX}:job:${id}`);
    return text === null ? undefined : JSON.parse(text);
  }

  /** Oldest first. */
  async list(): Promise<Posting[]> {
    const { redis } = this.connection;
    const ids = await redis.smembers(INDEX);
    const postings = await Promise.all(ids.map((id) => this.get(id)));
    for (const [n, id] of ids.entries()) if (!postings[n]) await redis.srem(INDEX, id);
    return postings
      .filter((posting) => posting !== undefined)
      .sort((a, b) => a.submitted.localeCompare(b.submitted));
  }

  /** An empty `flow` stands for any. */
  async update(id: string, flow: string, change: Partial<Posting>, tasks = 0, bytes = 0): Promise<boolean> {
    const key = `${PREFIX}:job:${id}`;
    return (
      (await this.connection.redis.eval(UPDATE, 1, key, flow, JSON.stringify(change), tasks, bytes)) === 1
    );
  }

  /** Queues what is left of the current stage. With `after`, only if that is still the job's flow. */
  async enqueue(record: JobRecord, { stage, left }: Position, after?: string): Promise<void> {
    const { id, job, stages } = record;
    const { processor } = record.budget;
    const [flow, output] = [`${id}-${randomBytes(6).toString("hex")}`, job.output.location];
    const state = stage < stages.length ? "running" : "done";
    const change = { ...progressAt(stages, stage, left.length), flow, state } as const;
    if (after === undefined) {
      const posting: Posting = {
        id,
        kind: job.kind,
        output,
        processor,
        submitted: new Date().toISOString(),
        ...change,
      };
      await this.connection.redis
        .multi()
        .set(`${PREFIX}:job:${id}`, JSON.stringify(posting), "EX", KEPT_SECONDS)
        .sadd(INDEX, id)
        .exec();
    } else if (!(await this.update(id, after, change))) return;
    if (state === "done") return;

    const data: Task = { nearfield_task: 1, version: VERSION, job: id, flow, output, stage };
    const opts = {
      attempts: ATTEMPTS,
      backoff: { type: "exponential", delay: 500 },
      removeOnComplete: true,
      removeOnFail: { age: 3600 },
    };
    await this.connection.flows.add({
      name: "close",
      queueName: processor,
      data,
      opts: { ...opts, jobId: flow },
      children: left.map((index) => ({
        name: "task",
        queueName: processor,
        data: { ...data, index },
        opts: { ...opts, failParentOnFailure: true },
      })),
    });
  }

  /** Tasks that are under way end by themselves, and workers drop any that stay in the queue. */
  async cancel(id: string): Promise<boolean> {
    const wasRunning = await this.update(id, "", { state: "cancelled" });
    const posting = wasRunning ? await this.get(id) : undefined;
    if (posting) await this.connection.queue(posting.processor).remove(posting.flow);
    return wasRunning;
  }
}
