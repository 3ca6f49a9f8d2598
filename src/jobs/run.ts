import type { AnalysisResult } from "../analysis/results.ts";
import { fail, throwIfAborted } from "../core/errors.ts";
import { checkOptions } from "../core/options.ts";
import { type ByteSize, checkByteSize } from "../core/sizes.ts";
import { Device, type DeviceChoice, device, traitsOf } from "../engine/devices/device.ts";
import { isHttp } from "../io/urls.ts";
import { type FollowOptions, runHere } from "../tasks/local.ts";
import type { JobStage } from "../tasks/plan.ts";
import { progressAt } from "../tasks/progress.ts";
import { defaultMemory, USUAL_WORKER_MEMORY } from "./budget.ts";
import { checkJob, type Job, type JobKind } from "./job.ts";
import { Workbench } from "./lane.ts";
import { memoryOf, type Prepared, prepare, type Wishes } from "./start.ts";

export interface JobOptions extends FollowOptions {
  /** For each process. The default is half of what is free, or 512 MiB on a cluster. */
  readonly memory?: ByteSize;
  /** A `redis://` or `rediss://` URL, whose workers then run the tasks. */
  readonly cluster?: string;
  /** On a cluster it only chooses between the workers on CPUs and those on GPUs. */
  readonly device?: Device | DeviceChoice;
  /** Replaces a finished output, or an unfinished job that is not this one. */
  readonly overwrite?: boolean;
}

/** The work of a job, as its metadata shows it. */
export interface JobPlan {
  /** In its longest form, without passwords or signatures. */
  readonly job: Job;
  /** Each needs all the tasks of the one before. */
  readonly stages: readonly JobStage[];
  /** Of all stages. */
  readonly tasks: number;
  /** Those that an earlier run has done. */
  readonly tasksDone: number;
  /** Before compression. */
  readonly readBytes: number;
  /** Before compression. */
  readonly writtenBytes: number;
  /** The bytes that a process needs. */
  readonly memory: number;
  /** The bytes that a process was allowed. */
  readonly budget: number;
}

/** A job that is done. */
export interface JobReport<Kind extends JobKind = JobKind> extends JobPlan {
  /** An analysis's yields, or the time step that diffusion used. */
  readonly result: Kind extends "analysis"
    ? AnalysisResult
    : Kind extends "diffuse"
      ? { dt: number }
      : undefined;
  /** Harmless remarks, such as that the field has holes. */
  readonly notes: readonly string[];
}

function wishesOf(options: JobOptions): Wishes {
  checkOptions("A job", options, [
    "memory",
    "cluster",
    "device",
    "overwrite",
    "signal",
    "onProgress",
    "onNotice",
  ]);
  throwIfAborted(options.signal);
  const { memory, cluster } = options;
  const { processor } = traitsOf(options.device);
  const usual = cluster === undefined ? defaultMemory : () => USUAL_WORKER_MEMORY;
  return {
    budget: {
      memory: memory === undefined ? usual() : checkByteSize("memory", memory),
      workers: 1,
      processor,
    },
    isStrict: memory !== undefined,
    overwrite: options.overwrite === true,
  };
}

async function planOf({ session, record }: Prepared): Promise<JobPlan> {
  const { job, stages, budget } = record;
  const { stage, left } = await session.position();
  const { done, total } = progressAt(stages, stage, left.length);
  const sum = (field: "readBytes" | "writtenBytes"): number =>
    stages.reduce((all, each) => all + each[field], 0);
  const bytes = { readBytes: sum("readBytes"), writtenBytes: sum("writtenBytes") };
  return {
    job,
    stages,
    tasks: total,
    tasksDone: done,
    ...bytes,
    memory: memoryOf(session),
    budget: budget.memory,
  };
}

/** What `runJob` would do. It reads only metadata, writes nothing, and connects to no cluster. */
export async function planJob(job: Job, options: JobOptions = {}): Promise<JobPlan> {
  return planOf(await prepare(checkJob(job), wishesOf(options)));
}

/**
 * Runs a job within a memory budget, or continues it where it stopped.
 *
 * @example await runJob({ kind: "diffuse", inputs: { field: "big.zarr" }, options: { steps: 64 }, output: "out.zarr" })
 */
export async function runJob<Kind extends JobKind>(
  given: Job<Kind>,
  options: JobOptions = {},
): Promise<JobReport<Kind>> {
  const [job, wishes] = [checkJob(given), wishesOf(options)];
  const report = async (prepared: Prepared, execute: () => Promise<void>): Promise<JobReport<Kind>> => {
    const plan = await planOf(prepared);
    await prepared.begin();
    await execute();
    const { result, notes = [] } = await prepared.session.collect();
    return { ...plan, result, notes } as JobReport<Kind>;
  };
  if (options.cluster === undefined) {
    const bench = new Workbench(
      options.device instanceof Device ? options.device : await device(options.device),
    );
    const prepared = await prepare(job, wishes);
    const { session, record } = prepared;
    return report(prepared, () =>
      runHere(session, record.fingerprint, bench, options).finally(() => bench.close()),
    );
  }
  const fetched = Object.values(job.inputs).find(({ location }) => isHttp(location));
  if (fetched)
    fail(
      "INVALID_ARGUMENT",
      `Workers read from a shared folder or from S3, but an input is ${fetched.location}.`,
    );
  const { Submitter } = await import("../tasks/cluster/submitter.ts");
  const submitter = await Submitter.connect(options.cluster, wishes.budget.processor, options);
  try {
    const workers = await submitter.awaitWorkers();
    const prepared = await prepare(job, { ...wishes, budget: { ...wishes.budget, workers } });
    return await report(prepared, () => submitter.submit(prepared.session, prepared.record));
  } finally {
    await submitter.close();
  }
}
