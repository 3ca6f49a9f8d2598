// What a command prints on stdout when it is done: lines for people, or one JSON object whose shared keys are these.

import { formatSeconds, plural } from "../core/text.ts";
import type { DeviceInfo } from "../engine/devices/backend.ts";
import { compileMilliseconds } from "../engine/devices/trace.ts";
import { notice, notices, printJson, printLine } from "./terminal.ts";

export interface Report {
  /** The keys of the JSON that are the command's own, and the lines that say the same. */
  readonly facts: object;
  readonly lines: readonly string[];
  readonly device?: DeviceInfo;
  readonly seconds?: number;
  /** Follows the time. */
  readonly rate?: string;
  readonly outputs?: readonly string[];
  /** Whether the result is of little use without a file. */
  readonly needsOutput?: boolean;
}

export function report({ json }: { readonly json?: boolean }, result: Report): void {
  const { facts, lines, device, seconds, rate, outputs, needsOutput } = result;
  for (const note of device?.notes ?? []) notice(note);
  if (json) {
    printJson({ ...facts, device, seconds, outputs, notes: notices });
    return;
  }
  const all = [...lines];
  if (seconds !== undefined)
    all.push(
      `${formatSeconds(seconds)}${device ? ` on ${describeDevice(device)}` : ""}${rate ? `: ${rate}` : ""}`,
    );
  if (outputs?.length) all.push(`wrote ${outputs.join(", ")}`);
  else if (needsOutput) all.push("wrote nothing; name a file with -o");
  for (const line of all) printLine(line);
}

export function describeDevice({ name, description, threads }: DeviceInfo): string {
  return `${name} (${description}${threads > 0 ? `, ${plural(threads, "thread")}` : ""})`;
}

/** Measures seconds, less those spent compiling. */
export function stopwatch(): () => number {
  const clock = (): number => (performance.now() - compileMilliseconds()) / 1000;
  const start = clock();
  return () => clock() - start;
}
