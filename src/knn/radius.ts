// Every target within a radius: as lists, counts, pairs and counts of pairs.
import { type Bundle, bundle } from "../arrays/bundle.ts";
import { type Argument, operation } from "../arrays/call.ts";
import { run } from "../arrays/launch.ts";
import { type NDArray, resultOf } from "../arrays/ndarray.ts";
import { checkChoice } from "../core/checks.ts";
import { convertData, type FloatType } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import type { ProgressHandler } from "../core/progress.ts";
import { formatShape, sameShape } from "../core/shapes.ts";
import type { ArrayInput } from "../core/source.ts";
import { f } from "../language/functions.ts";
import { checkPairs, SEARCH_OPTIONS, type SearchOptions } from "./knn.ts";
import { type Given, Problem, type Targets } from "./problem.ts";
import { RadiusSearch } from "./radius-search.ts";
import { checkDistance, METRIC_OPTIONS, type MetricOptions } from "./space.ts";
import { totalsOf, uploadNumbers } from "./totals.ts";

type RadiusMethod = "auto" | "tree" | "brute";

export interface CountOptions extends SearchOptions {
  /** Targets at exactly this distance count. An array gives one for each query. */
  readonly radius: number | ArrayInput;
  readonly method?: RadiusMethod;
}

export interface RadiusOptions extends CountOptions {
  /** The order within each list: by "index", the default, or by "distance". */
  readonly order?: "index" | "distance";
  readonly squared?: boolean;
}

/** A jagged array of the targets' rows, with a row for each query. `distances` goes beside `content`. */
export type NeighbourLists = Bundle<{
  offsets: NDArray<"int32">;
  content: NDArray<"int32">;
  distances: NDArray<FloatType>;
}>;

/** The targets within `radius` of each query. The lists of a batch follow each other. */
export function withinRadius(
  queries: Targets,
  targets: Targets,
  options: RadiusOptions,
): Promise<NeighbourLists> {
  return operation(
    "withinRadius",
    options,
    [...SEARCH_OPTIONS, "radius", "order", "squared"],
    async (call, options) => {
      const problem = Problem.of(call, queries, targets, options);
      const order = checkChoice("order", options.order ?? "index", ["index", "distance"]);
      const radius = await acceptRadius(problem, options.radius);
      const search = await RadiusSearch.start(problem, checkPairs(problem, options), options);
      const { offsets, indices, distances } = await search.list(await search.limitOf(radius), order);
      return bundle({
        offsets: resultOf<"int32">(call, offsets),
        content: resultOf<"int32">(call, indices),
        distances: resultOf<FloatType>(call, distances),
      });
    },
  );
}

/** The number of targets within `radius` of each query. */
export function countWithin(
  queries: Targets,
  targets: Targets,
  options: CountOptions,
): Promise<NDArray<"int32">> {
  return operation("countWithin", options, [...SEARCH_OPTIONS, "radius"], async (call, options) => {
    const problem = Problem.of(call, queries, targets, options);
    const radius = await acceptRadius(problem, options.radius);
    const search = await RadiusSearch.start(problem, checkPairs(problem, options), options);
    const counts = await search.count(await search.limitOf(radius), search.onProgress);
    return resultOf(call, { ...counts, shape: problem.shape });
  });
}

export interface PairsOptions extends MetricOptions {
  readonly radius: number;
  readonly method?: RadiusMethod;
  readonly onProgress?: ProgressHandler;
}

/** The pairs of rows i < j of one cloud that lie within `radius`, as `[M, 2]` in lexical order, and their distances. */
export function pairsWithin(
  points: Targets,
  options: PairsOptions,
): Promise<Bundle<{ pairs: NDArray<"int32">; distances: NDArray<FloatType> }>> {
  return operation(
    "pairsWithin",
    options,
    [...METRIC_OPTIONS, "radius", "method", "onProgress"],
    async (call, options) => {
      const given: Given = ["points", points];
      const problem = new Problem(call, given, given, options);
      const radius = checkDistance("radius", options.radius);
      if (problem.targets.clouds !== 1)
        fail(
          "SHAPE_MISMATCH",
          `pairsWithin takes one cloud, but points has shape ${formatShape(problem.targets.shape)}.`,
        );
      const search = await RadiusSearch.start(problem, "later", options);
      const { offsets, indices, distances } = await search.list(await search.limitOf(radius), "index");
      const pairs = await call.allocate([indices.shape[0], 2], "int32");
      await run(call, {
        name: "pairs",
        inputs: { offsets, indices },
        outputs: { pairs },
        size: problem.targets.size,
        cost: 2 + indices.shape[0] / problem.targets.size,
        body: (k, { offsets, indices, pairs }) =>
          k.items((row) =>
            k.for(f`index(${offsets.load(row)})`, offsets.load(f`${row} + 1`), (at) => {
              pairs.store(f`2 * ${at}`, row);
              pairs.store(f`2 * ${at} + 1`, indices.load(at));
            }),
          ),
      });
      return bundle({
        pairs: resultOf<"int32">(call, pairs),
        distances: resultOf<FloatType>(call, distances),
      });
    },
  );
}

export interface PairCountOptions extends SearchOptions {
  readonly radii: ArrayInput;
  readonly method?: RadiusMethod;
}

/** For each of `radii`, the number of (query, target) pairs within it: `[R]`, or `[N, R]` for a batch. */
export function countPairs(
  queries: Targets,
  targets: Targets,
  options: PairCountOptions,
): Promise<NDArray<"float64">> {
  return operation("countPairs", options, [...SEARCH_OPTIONS, "radii"], async (call, options) => {
    const problem = Problem.of(call, queries, targets, options);
    const given = call.accept("radii", options.radii);
    if (given.shape.length !== 1)
      fail("SHAPE_MISMATCH", `radii must be a list, but has shape ${formatShape(given.shape)}.`);
    const pairs = checkPairs(problem, options);
    const radii = await readRadii(given);
    const search = await RadiusSearch.start(problem, pairs, options);
    const { clouds, size } = problem.queries;
    const totals = new Float64Array(clouds * radii.length);
    for (const [n, radius] of radii.entries()) {
      const counts = await search.count(await search.limitOf(radius));
      for (const [cloud, total] of (
        await totalsOf(call, { ...counts, shape: [clouds, size] }, "sum")
      ).entries())
        totals[cloud * radii.length + n] = total;
      call.drop(counts);
      search.onProgress?.({ done: n + 1, total: radii.length });
    }
    return resultOf(
      call,
      await uploadNumbers(call, totals, [...problem.shape.slice(0, -1), radii.length], "float64"),
    );
  });
}

function acceptRadius({ call, shape }: Problem, given: unknown): number | Promise<Float64Array> {
  if (typeof given !== "object") return checkDistance("radius", given);
  const radii = call.accept("radius", given);
  if (sameShape(radii.shape, shape)) return readRadii(radii);
  const expected = `a number, or an array of shape ${formatShape(shape)} with one for each query`;
  return fail("SHAPE_MISMATCH", `radius must be ${expected}, but has shape ${formatShape(radii.shape)}.`);
}

async function readRadii({ name, fetch }: Argument): Promise<Float64Array> {
  const radii = convertData(await fetch(), "float64") as Float64Array;
  const bad = radii.findIndex((radius) => !(radius >= 0));
  if (bad >= 0) checkDistance(`${name}[${bad}]`, radii[bad]);
  return radii;
}
