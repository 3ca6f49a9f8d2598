// How far apart two clouds are: the Chamfer and Hausdorff distances.
import { type Bundle, bundle } from "../arrays/bundle.ts";
import { type Call, operation } from "../arrays/call.ts";
import { type NDArray, resultOf } from "../arrays/ndarray.ts";
import type { Resident } from "../arrays/storage.ts";
import type { FloatType } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { formatShape } from "../core/shapes.ts";
import { checkMethod, chooseVariant, type Method } from "./methods.ts";
import { type Lengths, Problem, type Targets } from "./problem.ts";
import { searchNearest, sizesOf } from "./search.ts";
import { METRIC_OPTIONS, type MetricOptions, type Space } from "./space.ts";
import { totalsOf, uploadNumbers } from "./totals.ts";

export interface CompareOptions extends MetricOptions {
  readonly xLengths?: Lengths;
  readonly yLengths?: Lengths;
  readonly squared?: boolean;
  readonly method?: Method;
}

export const COMPARE_OPTIONS: readonly string[] = [
  ...METRIC_OPTIONS,
  "xLengths",
  "yLengths",
  "squared",
  "method",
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
  method: unknown,
  oneWay: boolean,
): Promise<{ space: Space; directions: Direction[] }> {
  const { call } = problem;
  const chosen = checkMethod(method);
  await call.open();
  const sizes = sizesOf(problem, 1);
  const variant = chooseVariant(call.backend, chosen, sizes);
  const there = await problem.prepare(variant.walk === "tree", !oneWay);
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
    await searchNearest(call, prepared, { variant, sizes: oriented, missing: [0, -1], indices, distances });
    const [own, other] = [queries, targets].map(
      ({ counts, size }) => counts ?? new Int32Array(sizes.clouds).fill(size),
    );
    directions.push({ indices, distances, own, other });
  }
  return { space: there.space, directions };
}

/**
 * The farthest that a point of either cloud lies from the other: one number, or `[N]` for a batch. `directed` has a
 * last axis of two, from x to y and from y to x. From no points the distance is 0, and to none it is Infinity.
 */
export function hausdorff(
  x: Targets,
  y: Targets,
  options: CompareOptions = {},
): Promise<Bundle<{ distance: NDArray<FloatType>; directed: NDArray<FloatType> }>> {
  return operation("hausdorff", options, COMPARE_OPTIONS, async (call, options) => {
    const problem = problemOf(call, x, y, options);
    const { directions } = await nearestBothWays(problem, options.method, false);
    const directed = new Float64Array(2 * problem.queries.clouds);
    for (const [side, { distances, own, other }] of directions.entries()) {
      for (const [cloud, most] of (await totalsOf(call, distances, "max")).entries())
        directed[2 * cloud + side] = own[cloud] > 0 && other[cloud] === 0 ? Infinity : most;
    }
    const larger = Float64Array.from({ length: directed.length / 2 }, (_, n) =>
      Math.max(directed[2 * n], directed[2 * n + 1]),
    );
    const batch = problem.shape.slice(0, -1);
    return bundle({
      distance: resultOf<FloatType>(call, await uploadNumbers(call, larger, batch, problem.dtype)),
      directed: resultOf<FloatType>(call, await uploadNumbers(call, directed, [...batch, 2], problem.dtype)),
    });
  });
}
