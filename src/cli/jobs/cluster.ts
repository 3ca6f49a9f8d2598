// `nearfield worker` and `nearfield jobs`.

import { once } from "node:events";
import { fail } from "../../core/errors.ts";
import { publicLocation } from "../../core/secrets.ts";
import type { JobStatus } from "../../jobs/manage.ts";
import { cancelJob, followJob, listJobs } from "../../jobs/manage.ts";
import { startWorker } from "../../jobs/worker.ts";
import type { DeviceFlags } from "../flags.ts";
import { openDevice } from "../flags.ts";
import { describeDevice, report } from "../report.ts";
import { notice } from "../terminal.ts";
import { watched } from "./execute.ts";

interface WorkerFlags extends DeviceFlags {
  readonly cluster: string;
  readonly root: string[];
  readonly memory?: string;
  readonly lease?: number;
}

export async function runWorker(flags: WorkerFlags): Promise<void> {
  const { cluster, root: roots, memory, lease } = flags;
  const device = await openDevice(flags);
  await watched(async ({ signal }) => {
    const worker = await startWorker(cluster, { roots, device, memory, lease, onNotice: notice });
    const shown = publicLocation(cluster);
    const line = `serving ${shown} on ${describeDevice(device.info)}, within ${roots.join(", ")}`;
    report(flags, { facts: { cluster: shown, roots }, lines: [line], device: device.info });
    if (!signal?.aborted) await once(signal as AbortSignal, "abort");
    await worker.close();
  }, "Stopped.");
}

function linesOf({ id, state, kind, done, total, processor, submitted, output, error }: JobStatus): string[] {
  const cells = [
    id,
    state.padEnd(9),
    kind.padEnd(9),
    `${done} of ${total}`.padStart(14),
    processor,
    submitted.replace(/\.\d+/, ""),
    output,
  ];
  return [cells.join("  "), ...(error ? [`  ${error.message}`] : [])];
}

export async function runJobs(
  action: string,
  id: string | undefined,
  { cluster, json }: { cluster: string; json?: boolean },
): Promise<void> {
  if (action === "list") {
    const jobs = (await listJobs(cluster)).filter((job) => id === undefined || job.id === id);
    return report(
      { json },
      { facts: { jobs }, lines: jobs.length > 0 ? jobs.flatMap(linesOf) : ["no jobs"] },
    );
  }
  if (id === undefined) fail("INVALID_ARGUMENT", `Say which job, as in: nearfield jobs ${action} ID`);
  const status =
    action === "cancel"
      ? await cancelJob(cluster, id)
      : await watched((watching) => followJob(cluster, id, watching), "Stopped following. The job goes on.");
  if (!status) return;
  report({ json }, { facts: { jobs: [status] }, lines: linesOf(status) });
  if (action === "follow" && status.state !== "done") process.exitCode = 1;
}
