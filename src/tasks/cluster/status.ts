import type { ErrorCode } from "../../core/errors.ts";
import type { Processor } from "../plan.ts";
import type { JobProgress } from "../progress.ts";

export interface RunStatus extends JobProgress {
  /** What `followJob` and `cancelJob` take. */
  readonly id: string;
  /** What it does. */
  readonly kind: string;
  /** Where it writes. */
  readonly output: string;
  /** Which workers run it. */
  readonly processor: Processor;
  /** One that failed or was cancelled can be continued. */
  readonly state: "running" | "done" | "failed" | "cancelled";
  /** As an ISO date. */
  readonly submitted: string;
  /** Why it failed. */
  readonly error?: { readonly code: ErrorCode; readonly message: string };
}
