import { refuse } from "./checks.ts";

export interface Progress {
  readonly done: number;
  readonly total: number;
}

export type ProgressHandler = (progress: Progress) => void;

export function checkProgressHandler(given: unknown): ProgressHandler | undefined {
  if (given === undefined || typeof given === "function") return given as ProgressHandler | undefined;
  return refuse("onProgress", "a function", given);
}
