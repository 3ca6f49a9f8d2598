import { withoutSecrets } from "./secrets.ts";
/** What went wrong, for programs to branch on. The message says it for people. */
export type ErrorCode =
  | "INVALID_ARGUMENT"
  | "SHAPE_MISMATCH"
  | "UNSUPPORTED_DTYPE"
  | "UNSTABLE"
  | "INVALID_FORMULA"
  | "INVALID_KERNEL"
  | "OUT_OF_BOUNDS"
  | "LIMIT_EXCEEDED"
  | "OUT_OF_MEMORY"
  | "DISPOSED"
  | "ABORTED"
  | "DEVICE_UNAVAILABLE"
  | "DEVICE_FAILED"
  | "INVALID_FILE"
  | "FILE_ACCESS"
  | "MISSING_PACKAGE"
  | "JOB_CONFLICT"
  | "CLUSTER_UNAVAILABLE";

/** Every error that nearfield raises on purpose. */
export class NearfieldError extends Error {
  /** For code that cannot use `instanceof`. */
  override readonly name = "NearfieldError";
  /** What went wrong. */
  readonly code: ErrorCode;

  /** For an `ArraySource` or a store of your own to raise. */
  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(withoutSecrets(message), options);
    this.code = code;
  }
}

export function fail(code: ErrorCode, message: string, cause?: unknown): never {
  throw new NearfieldError(code, message, cause === undefined ? undefined : { cause });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) fail("ABORTED", "The operation was aborted.", signal.reason);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
