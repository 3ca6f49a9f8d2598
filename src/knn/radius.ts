// Every target within a radius: as lists, counts, pairs and counts of pairs.

import { checkChoice } from "../core/checks.ts";
import { convertData, type FloatType } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import type { ProgressHandler } from "../core/progress.ts";
import { formatShape, sameShape } from "../core/shapes.ts";
import type { ArrayInput } from "../core/source.ts";
import { type Bundle, bundle } from "../engine/arrays/bundle.ts";
import { type Argument, type Call, operation } from "../engine/arrays/call.ts";
import { type NDArray, resultOf } from "../engine/arrays/ndarray.ts";
import { type OutOptions, producing } from "../engine/arrays/results.ts";
import { f } from "../engine/language/functions.ts";
import { run } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { uploadData } from "../engine/memory/transfer.ts";
import { totalsOf } from "../engine/primitives/fold/totals.ts";
import { type Points, SEARCH_OPTIONS, type SearchOptions } from "./options.ts";
import { type Given, Problem } from "./problem.ts";
import { RadiusSearch } from "./radius-search.ts";
import { checkDistance, METRIC_OPTIONS, type MetricOptions } from "./space.ts";

type RadiusMethod = "auto" | "tree" | "brute";

export interface RadiusOptions extends SearchOptions {
  /** Targets at exactly this distance count. An array gives one for each query. It is never squared. */
  readonly radius: number | ArrayInput;
  /** `auto` by default. */
  readonly method?: RadiusMethod;
}

export interface WithinRadiusOptions extends RadiusOptions {
  /** The order within each list: by "index", the default, or by "distance". */
  readonly order?: "index" | "distance";
  /** Give the squares of the distances. It is for p = 2. */
  readonly squared?: boolean;
}

/** A jagged array with a row for each query. The lists of a batch follow each other. */
export type NeighbourLists = Bundle<{
  /** Where each query's list starts, and then the end of the last. */
  offsets: NDArray<"int32">;
  /** The targets' rows within their cloud. */
  content: NDArray<"int32">;
  /** One for each entry of `content`. */
  distances: NDArray<FloatType>;
}>;

/** The targets within `radius` of each query. */
export function withinRadius(
  queries: Points,
  targets: Points,
  options: WithinRadiusOptions,
): Promise<NeighbourLists> {
  const known = [...SEARCH_OPTIONS, "radius", "order", "squared"] as const;
  return operation("withinRadius", options, known, async (call, options) => {
    const problem = Problem.of(call, queries, targets, options);
    const order = checkChoice("order", options.order ?? "index", ["index", "distance"]);
    const radius = await acceptRadius(problem, options.radius);
    const search = await RadiusSearch.start(problem, problem.pairs(options), options);
    const { offsets, indices, distances } = await search.list(radius, order);
    return bundle({
      offsets: resultOf<"int32">(call, offsets),
      content: resultOf<"int32">(call, indices),
      distances: resultOf<FloatType>(call, distances),
    });
  });
}

export interface CountWithinOptions extends RadiusOptions, OutOptions {}

/** The number of targets within `radius` of each query. */
export function countWithin(
  queries: Points,
  targets: Points,
  options: CountWithinOptions,
): Promise<NDArray<"int32">> {
  const product = { name: "countWithin", known: [...SEARCH_OPTIONS, "radius"] } as const;
  return producing(product, [queries, targets], options, async (call, options, place) => {
    const problem = Problem.of(call, queries, targets, options);
    const radius = await acceptRadius(problem, options.radius);
    const search = await RadiusSearch.start(problem, problem.pairs(options), options);
    await search.count(radius, await place(problem.shape, "int32"), search.onProgress);
  });
}

export interface PairsWithinOptions extends MetricOptions {
  /** Pairs at exactly this distance count. It is never squared. */
  readonly radius: number;
  /** Give the squares of the distances. It is for p = 2. */
  readonly squared?: boolean;
  /** `auto` by default. */
  readonly method?: RadiusMethod;
  /** Counts points. */
  readonly onProgress?: ProgressHandler;
}

/** Pairs of points of one cloud. */
export type PointPairs = Bundle<{
  /** The rows i < j, as `[M, 2]` in lexical order. */
  pairs: NDArray<"int32">;
  /** One for each pair. */
  distances: NDArray<FloatType>;
}>;

/** The pairs of points of one cloud that lie within `radius` of each other. */
export function pairsWithin(points: Points, options: PairsWithinOptions): Promise<PointPairs> {
  const known = [...METRIC_OPTIONS, "radius", "squared", "method", "onProgress"] as const;
  return operation("pairsWithin", options, known, async (call, options) => {
    const given: Given = ["points", points];
    const problem = new Problem(call, given, given, options);
    const [radius, { clouds, shape }] = [checkDistance("radius", options.radius), problem.targets];
    if (clouds !== 1)
      fail("SHAPE_MISMATCH", `pairsWithin takes one cloud, but points has shape ${formatShape(shape)}.`);
    const search = await RadiusSearch.start(problem, "later", options);
    const { offsets, indices, distances } = await search.list(radius, "index");
    return bundle({
      pairs: resultOf<"int32">(call, await pairsOf(call, offsets, indices)),
      distances: resultOf<FloatType>(call, distances),
    });
  });
}

/** Puts each entry of the lists beside the number of its list. */
async function pairsOf(call: Call, offsets: Resident, indices: Resident): Promise<Resident> {
  const [rows, [total]] = [offsets.shape[0] - 1, indices.shape];
  const pairs = await call.allocate([total, 2], "int32");
  await run(call, {
    name: "pairs",
    inputs: { offsets, indices },
    outputs: { pairs },
    size: rows,
    cost: 2 + total / rows,
    body: (k, { offsets, indices, pairs }) =>
      k.items((row) =>
        k.for(f`index(${offsets.load(row)})`, offsets.load(f`${row} + 1`), (at) => {
          pairs.store(f`2 * ${at}`, row);
          pairs.store(f`2 * ${at} + 1`, indices.load(at));
        }),
      ),
  });
  return pairs;
}

export interface CountPairsOptions extends SearchOptions {
  /** A list, in any order. Pairs at exactly a radius count. */
  readonly radii: ArrayInput;
  /** `auto` by default. */
  readonly method?: RadiusMethod;
  /** Counts radii. */
  readonly onProgress?: ProgressHandler;
}

/** For each of `radii`, the number of (query, target) pairs within it: `[R]`, or `[N, R]` for a batch. */
export function countPairs(
  queries: Points,
  targets: Points,
  options: CountPairsOptions,
): Promise<NDArray<"float64">> {
  return operation("countPairs", options, [...SEARCH_OPTIONS, "radii"], async (call, options) => {
    const problem = Problem.of(call, queries, targets, options);
    const given = call.accept("radii", options.radii);
    if (given.shape.length !== 1)
      fail("SHAPE_MISMATCH", `radii must be a list, but has shape ${formatShape(given.shape)}.`);
    const radii = await readRadii(given);
    const search = await RadiusSearch.start(problem, problem.pairs(options), options);
    const { clouds, size } = problem.queries;
    const [counts, totals] = [
      await call.allocate([clouds, size], "int32"),
      new Float64Array(clouds * radii.length),
    ];
    for (const [n, radius] of radii.entries()) {
      await search.count(radius, counts);
      const perCloud = await totalsOf(call, counts, "sum", [1]);
      for (const [cloud, total] of perCloud.entries()) totals[cloud * radii.length + n] = total;
      search.onProgress?.({ done: n + 1, total: radii.length });
    }
    return resultOf(call, await uploadData(call, totals, [...problem.shape.slice(0, -1), radii.length]));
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
