import { refuse } from "./checks.ts";

/** How far a call has come, in a unit of its own such as steps or chunks. */
export interface Progress {
  /** So far. */
  readonly done: number;
  /** In all. */
  readonly total: number;
}

/** What `onProgress` takes. */
export type ProgressHandler = (progress: Progress) => void;

export function checkProgressHandler(given: unknown): ProgressHandler | undefined {
  if (given === undefined || typeof given === "function") return given as ProgressHandler | undefined;
  return refuse("onProgress", "a function", given);
}
