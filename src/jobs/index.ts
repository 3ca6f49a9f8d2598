export type { FollowOptions } from "../tasks/local.ts";
export type { JobStage } from "../tasks/plan.ts";
export type { JobProgress } from "../tasks/progress.ts";
export type { Job, JobInput, JobKind, JobLayout, JobOutput } from "./job.ts";
export type { JobStatus } from "./manage.ts";
export { cancelJob, followJob, listJobs } from "./manage.ts";
export { type JobOptions, type JobPlan, type JobReport, planJob, runJob } from "./run.ts";
export { type JobWorker, startWorker, type WorkerOptions } from "./worker.ts";
