// What the two schedules of a transposition have in common.

import type { Builder } from "../../language/builder.ts";
import type { Span } from "../../language/control.ts";
import type { Value } from "../../language/ir.ts";
import type { KernelArray } from "../../language/memory.ts";
import type { Axes, TileShape } from "./axes.ts";

export interface Move {
  readonly axes: Axes<Value>;
  readonly tile: TileShape<Value>;
  readonly valueAt: (positions: Span) => Value;
  readonly target: KernelArray;
}

export interface Schedule {
  readonly key: string;
  readonly tile: TileShape;
  readonly lanes: number;
  /** The items of a launch that share one tile. */
  readonly members: number;
  /** Nanoseconds for an element, on one core. */
  readonly cost: number;
  readonly body: (k: Builder, move: Move) => void;
}
