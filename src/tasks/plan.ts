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
