import type { ErrorCode } from "../../core/errors.ts";
import type { Processor } from "../budget.ts";
import type { JobKind } from "../job.ts";
import type { JobProgress } from "../progress.ts";

/** What a cluster knows of a job. It forgets one a week after its last change. */
export interface JobStatus extends JobProgress {
  readonly id: string;
  readonly kind: JobKind;
  readonly output: string;
  readonly processor: Processor;
  readonly state: "running" | "done" | "failed" | "cancelled";
  /** As an ISO date. */
  readonly submitted: string;
  /** Why it failed. */
  readonly error?: { readonly code: ErrorCode; readonly message: string };
}
