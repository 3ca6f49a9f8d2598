// What each kind of job provides: stages of tasks, planned from metadata alone.

import type { Shape } from "../core/shapes.ts";
import type { Device } from "../engine/devices/device.ts";
import type { Budget, Facts, JobStage } from "../tasks/plan.ts";
import type { DataTypeName } from "../zarr/metadata/data-types.ts";
import type { AnyView } from "../zarr/variables.ts";
import type { Inputs } from "./inputs.ts";
import type { CheckedJob } from "./job.ts";
import type { Lane } from "./lane.ts";
import type { Output } from "./output.ts";

export interface StageWork<Result = unknown> {
  readonly stage: JobStage;
  /** The bytes that one task takes from its lane. */
  readonly laneBytes: number;
  /** What it returns is stored, and must be small. */
  run(task: number, lane: Lane, facts: Facts): Promise<Result>;
  /** Makes facts of the tasks' results. */
  close?(results: AsyncIterable<Result>, facts: Facts): Promise<Facts>;
}

export interface Work {
  readonly stages: readonly StageWork[];
  /** What the job's caller gets, from the results of the last stage. */
  finish?(facts: Facts, results: AsyncIterable<never>): Promise<Findings>;
}

export interface Findings {
  readonly result?: unknown;
  readonly notes?: readonly string[];
}

export interface Scratch {
  /** The stage that writes it, for the next alone to read. Without one it lasts to the end. */
  readonly stage?: number;
  readonly name: string;
  readonly shape: Shape;
  readonly dtype: DataTypeName;
  readonly chunks: Shape;
}

export interface Context {
  readonly job: CheckedJob;
  readonly budget: Budget;
  readonly inputs: Inputs;
  readonly output: Output;
  /** Trying the operation on a few cells here checks every option, before anything is written. */
  readonly trial: Device;
  scratch(array: Scratch): Promise<AnyView>;
}

export type Planner = (context: Context) => Promise<Work>;
