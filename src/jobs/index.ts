export { cancelJob, followJob, listJobs } from "./cluster/manage.ts";
export type { JobStatus } from "./cluster/status.ts";
export { type JobWorker, startWorker, type WorkerOptions } from "./cluster/worker.ts";
export type { Job, JobInput, JobKind, JobLayout, JobOutput } from "./job.ts";
export type { FollowOptions } from "./local.ts";
export type { JobProgress } from "./progress.ts";
export { type JobOptions, type JobPlan, type JobReport, planJob, runJob } from "./run.ts";
export type { JobStage } from "./stage.ts";
