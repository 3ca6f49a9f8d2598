// The flags that run a command as a job. This loads none of the jobs' code.
import type { Command } from "commander";
import type { DeviceFlags } from "../flags.ts";
import { isZarr, isZarrOutput } from "../zarr/locations.ts";

export interface JobFlags extends DeviceFlags {
  readonly memory?: string;
  readonly dryRun?: boolean;
  readonly cluster?: string;
  readonly work?: string;
  readonly overwrite?: boolean;
  readonly output?: string[];
}

export function addJobFlags(command: Command): Command {
  return command
    .optionsGroup("Larger than memory:")
    .option(
      "--memory <size>",
      "work chunk by chunk within this, such as 512MiB (default: half of what is free)",
    )
    .option("--dry-run", "print the job's tasks, bytes and memory, and do nothing")
    .option("--cluster <url>", "hand the tasks to the workers of redis://HOST:PORT");
}

/** For a command whose result is not written as Zarr. */
export function addWorkFlag(command: Command): Command {
  return command.option(
    "--work <folder>",
    "where the job keeps its record (default: beside the first output)",
  );
}

export function asksForJob({ memory, dryRun, cluster, work }: JobFlags): boolean {
  return [memory, dryRun, cluster, work].some((flag) => flag !== undefined);
}

/** From Zarr to Zarr a command may also be a job because it is large, or was begun as one. */
export function mayBeJob(input: string, flags: JobFlags): boolean {
  return asksForJob(flags) || (isZarr(input) && flags.output?.length === 1 && isZarrOutput(flags.output[0]));
}
