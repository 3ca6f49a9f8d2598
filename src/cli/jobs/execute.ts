// Runs a command's job: the dry run, the progress bar, Ctrl-C and the report.
import { fail, NearfieldError } from "../../core/errors.ts";
import { formatShape } from "../../core/shapes.ts";
import { formatBytes, formatSeconds, plural } from "../../core/text.ts";
import { device as openDevice } from "../../devices/device.ts";
import type { Job, JobKind } from "../../jobs/job.ts";
import type { Watching } from "../../jobs/local.ts";
import type { JobProgress } from "../../jobs/progress.ts";
import { type JobPlan, type JobReport, planJob, runJob } from "../../jobs/run.ts";
import { notice, printResult } from "../terminal.ts";
import { showSource } from "../zarr/locations.ts";
import type { JobFlags } from "./flags.ts";

const BAR_CELLS = 24;
const SHOWN_STAGES = 12;
const SIGNALS = { SIGINT: 130, SIGTERM: 143 } as const;

/** The first signal aborts, and a second ends the process. Gives undefined if the work was stopped. */
export async function watched<T>(
  work: (watching: Watching) => Promise<T>,
  ifStopped: string,
): Promise<T | undefined> {
  const controller = new AbortController();
  const stop = (signal: keyof typeof SIGNALS): void => {
    if (controller.signal.aborted) process.exit(SIGNALS[signal]);
    controller.abort(SIGNALS[signal]);
  };
  let [first, drawn]: [{ time: number; bytes: number } | undefined, number] = [undefined, 0];
  const clear = (): void => {
    if (drawn > 0) process.stderr.write("\r\x1b[K");
  };
  const onProgress = ({ done, total, bytes, totalBytes, stage }: JobProgress): void => {
    const time = performance.now();
    first ??= { time, bytes };
    if (!process.stderr.isTTY || time - drawn < 200 || bytes <= first.bytes) return;
    drawn = time;
    const rate = (1000 * (bytes - first.bytes)) / (time - first.time);
    const bar = "#".repeat(Math.round((BAR_CELLS * bytes) / totalBytes)).padEnd(BAR_CELLS, ".");
    const left = formatSeconds(Math.ceil((totalBytes - bytes) / rate) || 1);
    const line = `${bar} task ${done} of ${total}, ${formatBytes(rate)}/s, ${left} left (${stage})`;
    process.stderr.write(
      `\r${line.replace(/\p{Cc}/gu, " ").slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`,
    );
  };
  const onNotice = (text: string): void => {
    clear();
    notice(text);
  };
  for (const signal of Object.keys(SIGNALS)) process.on(signal, stop);
  try {
    return await work({ signal: controller.signal, onProgress, onNotice }).finally(clear);
  } catch (error) {
    if (!(controller.signal.aborted && error instanceof NearfieldError)) throw error;
    console.error(`nearfield: ${ifStopped}`);
    process.exitCode = controller.signal.reason;
    return undefined;
  } finally {
    for (const signal of Object.keys(SIGNALS)) process.off(signal, stop);
  }
}

function summaryOf({ tasks, tasksDone, readBytes, writtenBytes, memory, budget }: JobPlan): string {
  const earlier = tasksDone > 0 ? `, ${tasksDone} done earlier` : "";
  const bytes = `${formatBytes(readBytes)} read and ${formatBytes(writtenBytes)} written before compression`;
  return `${plural(tasks, "task")}${earlier}; ${bytes}; ${formatBytes(memory)} of memory in a budget of ${formatBytes(budget)}`;
}

function printPlan(plan: JobPlan, flags: JobFlags): void {
  const lines = plan.stages.map(({ name, tasks, tile, halo, readBytes, writtenBytes, memory }, n) => {
    const tiles = tile
      ? ` of ${formatShape(tile)}${halo?.some(Boolean) ? ` with a halo of ${formatShape(halo)}` : ""}`
      : "";
    const bytes = `reads ${formatBytes(readBytes)}, writes ${formatBytes(writtenBytes)}, needs ${formatBytes(memory)}`;
    return `${n + 1}. ${name}: ${plural(tasks, "task")}${tiles}; ${bytes}`;
  });
  if (lines.length > SHOWN_STAGES) lines.splice(SHOWN_STAGES - 1, lines.length - SHOWN_STAGES, "...");
  printResult(flags.json, plan, [...lines, summaryOf(plan), "wrote nothing: this is a dry run"]);
}

/** Undefined after a dry run or a signal, when all is said. */
export async function execute<Kind extends JobKind>(
  job: Job<Kind>,
  flags: JobFlags,
): Promise<JobReport<Kind> | undefined> {
  const { memory, cluster, overwrite, threads } = flags;
  if (cluster !== undefined && threads !== undefined)
    fail("INVALID_ARGUMENT", "On a cluster the threads are each worker's own: nearfield worker --threads N.");
  const options = { memory, cluster, overwrite, device: flags.device };
  if (flags.dryRun) return void printPlan(await planJob(job, options), flags);
  const device = cluster === undefined ? await openDevice(flags.device, { threads }) : flags.device;
  const report = await watched(
    (watching) => runJob(job, { ...options, ...watching, device }),
    "Stopped. Run the same command again to continue.",
  );
  for (const note of report?.notes ?? []) notice(note);
  return report;
}

/** Runs a job whose output is the command's own, and reports on it. */
export async function executeAndReport(
  job: Job,
  flags: JobFlags,
  heading: string,
  facts: object = {},
): Promise<void> {
  const start = performance.now();
  const report = await execute(job, flags);
  if (!report) return;
  const seconds = (performance.now() - start) / 1000;
  const { result, notes: _, job: __, ...plan } = report;
  const outputs = flags.output?.map(showSource) ?? [];
  printResult(flags.json, { ...facts, ...result, seconds, job: plan, outputs }, [
    `${heading}${result && "dt" in result ? `, dt ${result.dt}` : ""}, in ${formatSeconds(seconds)}`,
    summaryOf(report),
    `wrote ${outputs.join(", ")}`,
  ]);
}
