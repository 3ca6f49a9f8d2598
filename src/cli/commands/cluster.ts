import { Argument, type Command } from "commander";
import { addDeviceFlags, number, repeated } from "../flags.ts";

const CLUSTER = ["--cluster <url>", "redis://HOST:PORT, or rediss://HOST:PORT for TLS"] as const;

const WORKER_EXAMPLES = `
A password goes in the URL or in NEARFIELD_CLUSTER_PASSWORD, and S3's keys in the usual AWS_ variables.

Examples:
  nearfield worker --cluster redis://head:6379 --root /shared/data
  nearfield worker --cluster rediss://head:6380 --root s3://bucket/runs --device webgpu`;

const JOBS_EXAMPLES = `
Examples:
  nearfield jobs --cluster redis://head:6379
  nearfield jobs follow 3f9a1c07b2e4 --cluster redis://head:6379
  nearfield jobs cancel 3f9a1c07b2e4 --cluster redis://head:6379`;

export function addWorker(program: Command): void {
  const command = program
    .command("worker")
    .description("run the tasks of a cluster's jobs, until stopped")
    .requiredOption(...CLUSTER)
    .requiredOption(
      "--root <path|url>",
      "a folder or s3:// prefix that tasks may touch; may be repeated",
      repeated,
    )
    .option("--memory <size>", "refuse jobs that need more than this")
    .option("--lease <seconds>", "the silence after which its tasks go to others (default: 10)", number);
  addDeviceFlags(command)
    .addHelpText("after", WORKER_EXAMPLES)
    .action(async (flags) => (await import("../jobs/cluster.ts")).runWorker(flags));
}

export function addJobs(program: Command): void {
  program
    .command("jobs")
    .description("list, follow or cancel a cluster's jobs")
    .addArgument(new Argument("[action]").choices(["list", "follow", "cancel"]).default("list"))
    .argument("[id]", "a job, as the list shows it")
    .requiredOption(...CLUSTER)
    .option("--json", "print the result as JSON")
    .addHelpText("after", JOBS_EXAMPLES)
    .action(async (action, id, flags) => (await import("../jobs/cluster.ts")).runJobs(action, id, flags));
}
