// What commands say: results on stdout, notices and progress on stderr.

import type { Progress } from "../core/progress.ts";
import { formatSeconds } from "../core/text.ts";
import type { DeviceInfo } from "../devices/backend.ts";

/** Text from files and arguments cannot add lines or steer the terminal. */
export function oneLine(text: string): string {
  return text.replace(/\s*\p{Cc}[\s\p{Cc}]*/gu, " ").trim();
}

export function notice(text: string): void {
  console.error(`note: ${oneLine(text)}`);
}

export function printResult(json: boolean | undefined, result: object, lines: readonly string[]): void {
  console.log(
    json
      ? JSON.stringify(result, (_, value) => (typeof value === "bigint" ? String(value) : value), 2)
      : lines.map((line) => line.replace(/\p{Cc}/gu, " ")).join("\n"),
  );
}

export function describeDevice({ name, description, threads }: DeviceInfo): string {
  return `${name} (${description}${threads > 0 ? `, ${threads} thread${threads === 1 ? "" : "s"}` : ""})`;
}

export function formatNumber(value: number): string {
  const rounded = Number(value.toPrecision(8));
  if (Math.abs(value) >= 1e15) return rounded.toExponential();
  return String(Number.isInteger(value) ? value : rounded);
}

const BAR_CELLS = 30;

/** Runs `work`, with a progress bar if stderr is a terminal and the work lasts. */
export async function withProgress<T>(
  work: (onProgress: (progress: Progress) => void) => Promise<T>,
  unit = "step",
): Promise<T> {
  const start = performance.now();
  let drawn = start;
  const draw = ({ done, total }: Progress): void => {
    const now = performance.now();
    if (!process.stderr.isTTY || now - drawn < 200) return;
    drawn = now;
    const bar = "#".repeat(Math.round((BAR_CELLS * done) / total)).padEnd(BAR_CELLS, ".");
    const left = formatSeconds(Math.ceil((((now - start) / 1000) * (total - done)) / done) || 1);
    process.stderr.write(`\r${bar} ${unit} ${done} of ${total}, ${left} left\x1b[K`);
  };
  try {
    return await work(draw);
  } finally {
    if (drawn > start) process.stderr.write("\r\x1b[K");
  }
}
