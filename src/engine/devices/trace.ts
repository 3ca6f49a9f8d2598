// Shows the machinery: generated code, and the time and bandwidth of each launch.

import { checkOptions } from "../../core/options.ts";
import { environment } from "../../core/runtime.ts";
import type { DeviceName } from "./backend.ts";

export interface TraceEvent {
  readonly kind: "compile" | "launch";
  readonly name: string;
  readonly device: DeviceName;
  /** Milliseconds, on the clock of `performance.now()`. */
  readonly start: number;
  readonly duration: number;
  readonly bytes?: number;
  /** The duration comes from the GPU's own timestamps. */
  readonly gpuClock?: boolean;
}

export interface DebugOptions {
  /** Print each kernel's generated code when it is compiled. */
  readonly code?: boolean;
  /** Print the time and bandwidth of each launch. */
  readonly launches?: boolean;
}

/** The JSON that Chrome's trace viewer and Perfetto open. */
export interface ChromeTrace {
  /** One for each compilation and each launch. */
  readonly traceEvents: readonly object[];
  /** For the viewer. */
  readonly displayTimeUnit: "ms";
}

const requested = environment("NEARFIELD_DEBUG")?.split(",") ?? [];
const switches = { code: requested.includes("code"), launches: requested.includes("launches") };
const recordings = new Set<TraceEvent[]>();

/** Turns diagnostics on or off. They go to the console's error stream. */
export function debug(options: DebugOptions): void {
  checkOptions("debug", options, ["code", "launches"]);
  switches.code = options.code ?? switches.code;
  switches.launches = options.launches ?? switches.launches;
}

export function showCode(name: string, device: DeviceName, code: () => string): void {
  if (switches.code) console.error(`// ${JSON.stringify(name)} on ${device}\n${code()}`);
}

export function showsCode(): boolean {
  return switches.code;
}

export function isTracing(): boolean {
  return switches.launches || recordings.size > 0;
}

let compiling = 0;

/** The time that this process has spent on compiling so far. */
export function compileMilliseconds(): number {
  return compiling;
}

export function trace(event: TraceEvent): void {
  if (event.kind === "compile") compiling += event.duration;
  for (const events of recordings) events.push(event);
  if (!switches.launches) return;
  const rate = event.bytes ? `  ${gigabytesPerSecond(event).toFixed(1)} GB/s` : "";
  console.error(`${event.device}  ${event.kind} ${event.name}  ${event.duration.toFixed(3)} ms${rate}`);
}

function gigabytesPerSecond({ bytes = 0, duration }: TraceEvent): number {
  return duration > 0 ? bytes / duration / 1e6 : 0;
}

/** Runs `work`, recording every compilation and launch in the process meanwhile. */
export async function profile<T>(work: () => Promise<T>): Promise<{ result: T; trace: ChromeTrace }> {
  const events: TraceEvent[] = [];
  recordings.add(events);
  try {
    return { result: await work(), trace: toChromeTrace(events) };
  } finally {
    recordings.delete(events);
  }
}

function toChromeTrace(events: readonly TraceEvent[]): ChromeTrace {
  const trackOf = (event: TraceEvent): string =>
    `${event.device} ${event.gpuClock ? "GPU timestamps" : event.kind}`;
  const tracks = [...new Set(events.map(trackOf))];
  const titles = tracks.map((name, tid) => ({ ph: "M", name: "thread_name", pid: 1, tid, args: { name } }));
  const spans = events.map((event) => ({
    ph: "X",
    name: event.name,
    cat: event.kind,
    pid: 1,
    tid: tracks.indexOf(trackOf(event)),
    ts: event.start * 1000,
    dur: event.duration * 1000,
    args: event.bytes ? { bytes: event.bytes, "GB/s": gigabytesPerSecond(event) } : {},
  }));
  return { traceEvents: [...titles, ...spans], displayTimeUnit: "ms" };
}
