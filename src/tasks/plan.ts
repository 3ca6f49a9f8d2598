// Work as stages of tasks. Nothing in this folder knows what a task does.
import type { Shape } from "../core/shapes.ts";

/** Tasks that may run in any order, once all those of the stage before are done. */
export interface JobStage {
  /** As a progress bar shows it. */
  readonly name: string;
  /** How many it has. */
  readonly tasks: number;
  /** What one task writes. */
  readonly tile?: Shape;
  /** What a task reads on each side of its tile. */
  readonly halo?: Shape;
  /** By all its tasks, before compression. */
  readonly readBytes: number;
  /** By all its tasks, before compression. */
  readonly writtenBytes: number;
  /** The bytes that a process needs. */
  readonly memory: number;
  /** The tasks that a process has in hand, so that one's reading overlaps another's computing. */
  readonly lanes: number;
}

/** CPUs agree with each other bit for bit, but not with GPUs. */
export type Processor = "cpu" | "gpu";

/** What a plan is made for. */
export interface Budget {
  /** Bytes, for each process. */
  readonly memory: number;
  /** The processes that share the tasks. */
  readonly workers: number;
  readonly processor: Processor;
}

/** What earlier stages found out about the data. */
export type Facts = Readonly<Record<string, unknown>>;

export interface Assignment {
  readonly stage: number;
  readonly task: number;
  readonly facts: Facts;
  readonly signal: AbortSignal | undefined;
  /** Throws if what the task has read may have been removed meanwhile. It comes before each write. */
  fence(): Promise<void>;
}

/** `Tools` are what the executing process brings, such as its device. */
export interface Plan<Tools> {
  readonly stages: readonly JobStage[];
  /** What it returns is stored, and must be small. */
  run(assignment: Assignment, tools: Tools): Promise<unknown>;
  /** Makes facts of a stage's results. */
  close(stage: number, results: AsyncIterable<unknown>, facts: Facts): Promise<Facts | undefined>;
  /** Makes the output appear, if the inputs still have this fingerprint. Doing it twice is harmless. */
  publish(fingerprint: string): Promise<void>;
}
