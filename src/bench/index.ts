export { type GaussianDemo, gaussianDemo } from "./gaussian.ts";
export { type BenchOptions, type BenchReport, bench } from "./run.ts";
export type { Timing } from "./timing.ts";
