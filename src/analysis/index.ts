export { Analysis, analysis, type HistogramOptions } from "./chain.ts";
export type { EventColumn, Events } from "./events.ts";
export type { AnalysisResult, Cut, Yields } from "./results.ts";
export type { RunOptions } from "./run.ts";
export type { EntryOptions, LookupTable } from "./steps.ts";
