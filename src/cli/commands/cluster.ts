import { Argument, type Command } from "commander";
import { number, repeated } from "../parsers.ts";
import { deviceFlags, finish, jsonFlag } from "./shared.ts";

const CLUSTER = ["--cluster <url>", "redis://HOST:PORT, or rediss://HOST:PORT for TLS"] as const;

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
    .option("--lease <seconds>", "the silence after which its tasks go to others (default: 10)", number)
    .action(async (flags) => (await import("../jobs/cluster.ts")).runWorker(flags));
  finish(
    command,
    [deviceFlags],
    [
      "worker --cluster redis://head:6379 --root /shared/data",
      "worker --cluster rediss://head:6380 --root s3://bucket/runs --device webgpu",
    ],
    "A password goes in the URL or in NEARFIELD_CLUSTER_PASSWORD, and S3's keys in the usual AWS_ variables.",
  );
}

export function addJobs(program: Command): void {
  const command = program
    .command("jobs")
    .description("list, follow or cancel a cluster's jobs")
    .addArgument(new Argument("[action]", "what to do (default: list)").choices(["list", "follow", "cancel"]))
    .argument("[id]", "a job, as the list shows it")
    .requiredOption(...CLUSTER)
    .action(async (action = "list", id, flags) =>
      (await import("../jobs/cluster.ts")).runJobs(action, id, flags),
    );
  finish(
    command,
    [jsonFlag],
    [
      "jobs --cluster redis://head:6379",
      "jobs follow 3f9a1c07b2e4 --cluster redis://head:6379",
      "jobs cancel 3f9a1c07b2e4 --cluster redis://head:6379",
    ],
  );
}
