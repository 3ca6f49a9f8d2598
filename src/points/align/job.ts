import type { Call } from "../../engine/arrays/call.ts";
import type { Extent, Level } from "./levels.ts";

/** What every descent of one alignment works with. */
export interface Job {
  readonly call: Call;
  /** The finest first. */
  readonly levels: readonly Level[];
  /** Of the fixed cloud. */
  readonly extent: Extent;
  /** The typical thickness of the noisier cloud. */
  readonly noise: number;
  readonly toPlanes: boolean;
  /** At each level. */
  readonly mostSteps: number;
  /** The only motions that a step may make, if not all. */
  readonly allowed?: number[][];
}
