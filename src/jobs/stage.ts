import type { Shape } from "../core/shapes.ts";

/** Tasks that may run in any order, once all those of the stage before are done. */
export interface Stage {
  readonly name: string;
  readonly tasks: number;
  /** What one task writes, and what it reads around that. */
  readonly tile?: Shape;
  readonly halo?: Shape;
  /** By all its tasks, before compression. */
  readonly readBytes: number;
  readonly writtenBytes: number;
  /** The bytes that a process needs. */
  readonly memory: number;
  /** The tasks that a process has in hand, so that one's reading overlaps another's computing. */
  readonly lanes: number;
}
