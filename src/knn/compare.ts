// What the Chamfer and Hausdorff distances share: each point's nearest in the other cloud.

import { fail } from "../core/errors.ts";
import type { OptionNames } from "../core/options.ts";
import type { Progress, ProgressHandler } from "../core/progress.ts";
import { formatShape } from "../core/shapes.ts";
import type { Call } from "../engine/arrays/call.ts";
import type { Resident } from "../engine/memory/storage.ts";
import type { SearchMethod } from "./method-names.ts";
import { checkMethod } from "./methods.ts";
import type { Lengths } from "./options.ts";
import { Problem } from "./problem.ts";
import { searchNearest } from "./search.ts";
import { METRIC_OPTIONS, type MetricOptions, type Space } from "./space.ts";

export interface CompareOptions extends MetricOptions {
  /** How many rows of each cloud of x are points. */
  readonly xLengths?: Lengths;
  /** How many rows of each cloud of y are points. */
  readonly yLengths?: Lengths;
  /** Use the squares of the distances, as PyTorch3D does. It is for p = 2. */
  readonly squared?: boolean;
  /** `auto` by default. */
  readonly method?: SearchMethod;
  /** Counts the points of x, and then those of y. */
  readonly onProgress?: ProgressHandler;
}

export const COMPARE_OPTIONS: OptionNames = [
  ...METRIC_OPTIONS,
  "xLengths",
  "yLengths",
  "squared",
  "method",
  "onProgress",
];

export function problemOf(call: Call, x: unknown, y: unknown, options: CompareOptions): Problem {
  const problem = new Problem(
    call,
    ["x", x, "xLengths", options.xLengths],
    ["y", y, "yLengths", options.yLengths],
    options,
  );
  const { shape } = problem.queries;
  if (shape.length === 1)
    fail("SHAPE_MISMATCH", `x must have shape [P, D] or [N, P, D], but has ${formatShape(shape)}.`);
  return problem;
}

/** Each point's nearest in the other cloud, as `[N, P]`. Without one it is index -1 at 0. */
export interface Direction {
  readonly indices: Resident;
  readonly distances: Resident;
  /** The number of points in each cloud, at this end and at the other. */
  readonly own: Int32Array;
  readonly other: Int32Array;
}

/** From x to y and, unless `oneWay`, back. Each tree serves both. */
export async function nearestBothWays(
  problem: Problem,
  options: CompareOptions,
  oneWay: boolean,
): Promise<{ space: Space; directions: Direction[] }> {
  const { call } = problem;
  const report = options.onProgress;
  const { variant, sizes, prepared: there } = await problem.plan(checkMethod(options.method), 1, !oneWay);
  const total = sizes.clouds * (sizes.queries + (oneWay ? 0 : sizes.targets));
  const back = { ...there, queries: there.targets, targets: there.queries, launches: [], spares: [] };
  const directions: Direction[] = [];
  for (const prepared of oneWay ? [there] : [there, back]) {
    const { queries, targets, space } = prepared;
    const shape = [sizes.clouds, queries.size];
    const [indices, distances] = await call.allocateLike([
      { shape, dtype: "int32" },
      { shape, dtype: space.dtype },
    ]);
    const oriented = { ...sizes, queries: queries.size, targets: targets.size };
    const before = prepared === there ? 0 : sizes.clouds * sizes.queries;
    const onProgress = report && (({ done }: Progress): void => report({ done: before + done, total }));
    const job = { fill: { index: -1, distance: 0 }, indices, distances, onProgress };
    await searchNearest(call, { variant, sizes: oriented, prepared }, job);
    const [own, other] = [queries, targets].map(
      ({ counts, size }) => counts ?? new Int32Array(sizes.clouds).fill(size),
    );
    directions.push({ indices, distances, own, other });
  }
  return { space: there.space, directions };
}
