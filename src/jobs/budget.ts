// How much memory a job may use.
import { freemem } from "node:os";
import { host } from "#threads";
import { refuse } from "../core/checks.ts";
import { environment } from "../core/runtime.ts";

/** What a plan is made for. */
export interface Budget {
  /** Bytes, for each process. */
  readonly memory: number;
  /** The processes that share the tasks. */
  readonly workers: number;
}

/** A submitter cannot know what its workers have. */
export const USUAL_WORKER_MEMORY = 2 ** 29;

/** Bytes, or text such as `512MiB` or `2GB`. `M` and `G` alone count in 1024s, as batch systems do. */
export function checkMemory(name: string, given: unknown): number {
  const [, amount, prefix = "", suffix = ""] =
    /^(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(i?b|i)?|b)?$/i.exec(String(given).trim()) ?? [];
  const base = suffix.toLowerCase() === "b" ? 1000 : 1024;
  const bytes = Math.floor(Number(amount) * base ** " kmgt".indexOf(prefix.toLowerCase() || " "));
  return bytes >= 1 && Number.isSafeInteger(bytes)
    ? bytes
    : refuse(name, "a size such as 512MiB or 2GB", given);
}

/** `NEARFIELD_MEMORY`, or else half of what is free. */
export function defaultMemory(): number {
  const setting = environment("NEARFIELD_MEMORY");
  if (setting) return checkMemory("NEARFIELD_MEMORY", setting);
  // A container counts its file cache as used, though it gives that up when asked.
  const inContainer = Math.max(
    process.availableMemory?.() ?? 0,
    (host.memory() - process.memoryUsage.rss()) / 2,
  );
  return Math.floor(Math.min(freemem(), inContainer) / 2);
}
