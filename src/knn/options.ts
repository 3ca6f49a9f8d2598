// The options that several searches share.

import { checkInteger } from "../core/checks.ts";
import { checkOptions, type OptionNames } from "../core/options.ts";
import type { ProgressHandler } from "../core/progress.ts";
import type { ArrayInput } from "../core/source.ts";
import type { PointIndex } from "./point-index.ts";
import { METRIC_OPTIONS, type MetricOptions } from "./space.ts";

/** Points of shape `[P, D]` or `[N, P, D]`, or an index that was built over them. */
export type Points = ArrayInput | PointIndex;

/** How many rows of every cloud in a batch are points, or of each. The rest are never looked at. */
export type Lengths = number | ArrayInput;

export interface SearchOptions extends MetricOptions {
  /** How many rows of each cloud of queries are points. */
  readonly queryLengths?: Lengths;
  /** How many rows of each cloud of targets are points. */
  readonly targetLengths?: Lengths;
  /** Query i does not find target i. Its duplicates still count. */
  readonly excludeSelf?: boolean;
  /** Counts queries. */
  readonly onProgress?: ProgressHandler;
}

export const LENGTH_OPTIONS: OptionNames = ["queryLengths", "targetLengths"];
export const SEARCH_OPTIONS: OptionNames = [
  ...METRIC_OPTIONS,
  ...LENGTH_OPTIONS,
  "excludeSelf",
  "method",
  "onProgress",
];

/** What stands in the place of a missing neighbour. */
export interface NeighbourFill {
  /** -1 by default. */
  readonly index?: number;
  /** Infinity by default. */
  readonly distance?: number;
}

export function checkFill(fill: NeighbourFill = {}): Required<NeighbourFill> {
  checkOptions("fill", fill, ["index", "distance"]);
  const { index = -1, distance = Infinity } = fill;
  return { index: checkInteger("fill.index", index, -(2 ** 31), 2 ** 31 - 1), distance };
}
