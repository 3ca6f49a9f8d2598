import { type Bundle, bundle } from "../arrays/bundle.ts";
import { type Argument, type Call, operation } from "../arrays/call.ts";
import { broadcast, copyLaunch } from "../arrays/elementwise.ts";
import { type NDArray, resultOf } from "../arrays/ndarray.ts";
import { checkChoice, checkFlag, checkInteger, checkOptions, refuse } from "../core/checks.ts";
import type { FloatType } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { checkProgressHandler, type ProgressHandler } from "../core/progress.ts";
import { checkShape } from "../core/shapes.ts";
import type { SceneSpec } from "./kernels/packet.ts";
import { checkMethod, chooseVariant, type Method } from "./methods.ts";
import { LENGTH_OPTIONS, type PairOptions, Problem, type Targets } from "./problem.ts";
import { searchNearest, sizesOf } from "./search.ts";
import { checkDistance, METRIC_OPTIONS, measureOf } from "./space.ts";

export interface SearchOptions extends PairOptions {
  /** Query i does not find target i. Its duplicates still count. */
  readonly excludeSelf?: boolean;
  readonly onProgress?: ProgressHandler;
}

export const SEARCH_OPTIONS: readonly string[] = [
  ...METRIC_OPTIONS,
  ...LENGTH_OPTIONS,
  "excludeSelf",
  "method",
  "onProgress",
];

export interface KnnOptions extends SearchOptions {
  /** Neighbours for each query; 1 by default. */
  readonly k?: number;
  /** Give the squares of the distances, as PyTorch3D does. */
  readonly squared?: boolean;
  /** Only targets strictly nearer than this count. It is never squared. */
  readonly maxDistance?: number;
  /** A missing neighbour is index -1 at Infinity, or with "zero", index 0 at 0 as in PyTorch3D. */
  readonly padding?: "infinity" | "zero";
  /** Every method gives the same answer. */
  readonly method?: Method;
  readonly out?: { readonly indices?: NDArray; readonly distances?: NDArray };
}

/** Each has the queries' shape, with K in place of D. */
export type Neighbours = Bundle<{ indices: NDArray<"int32">; distances: NDArray<FloatType> }>;

const KNN_OPTIONS = [...SEARCH_OPTIONS, "k", "squared", "maxDistance", "padding", "out"];

/** The `k` nearest targets of each query, exactly: nearest first, and the lowest row first among equals. */
export function knn(queries: Targets, targets: Targets, options: KnnOptions = {}): Promise<Neighbours> {
  return operation("knn", options, KNN_OPTIONS, async (call, options) => {
    const problem = Problem.of(call, queries, targets, options);
    const count = checkInteger("k", options.k ?? 1, 1, LIMITS.points);
    const shape = checkShape("The result's shape", [...problem.shape, count]);
    const maxDistance = checkDistance("maxDistance", options.maxDistance ?? Infinity);
    const padding = checkChoice("padding", options.padding ?? "infinity", ["infinity", "zero"]);
    const [method, pairs] = [checkMethod(options.method), checkPairs(problem, options)];
    const onProgress = checkProgressHandler(options.onProgress);
    const out = acceptOuts(call, problem, options.out);

    await call.open();
    const sizes = sizesOf(problem, count);
    const variant = chooseVariant(call.backend, method, sizes);
    const prepared = await problem.prepare(variant.walk === "tree");
    const { space } = prepared;
    const indices = await call.output(out.indices, shape, "int32");
    const distances = await call.output(out.distances, shape, problem.dtype);
    const found = space.dtype === problem.dtype ? distances : await call.allocate(shape, space.dtype);
    const missing = padding === "zero" ? ([0, 0] as const) : undefined;
    const limit = measureOf(space, maxDistance);
    await searchNearest(call, prepared, {
      variant,
      sizes,
      pairs,
      limit,
      missing,
      onProgress,
      indices,
      distances: found,
    });
    if (found !== distances)
      await call.run([await copyLaunch(call, shape, broadcast(found), broadcast(distances))]);
    return bundle({
      indices: resultOf<"int32">(call, indices, out.indices),
      distances: resultOf<FloatType>(call, distances, out.distances),
    });
  });
}

export function checkPairs(
  { queries, targets }: Problem,
  { excludeSelf }: SearchOptions,
): SceneSpec["pairs"] {
  if (!checkFlag("excludeSelf", excludeSelf)) return "all";
  if (queries.size === targets.size) return "others";
  const sizes = `there are ${queries.size} queries and ${targets.size} targets`;
  return fail("SHAPE_MISMATCH", `excludeSelf is for a cloud that is searched against itself, but ${sizes}.`);
}

function acceptOuts(
  call: Call,
  problem: Problem,
  out: KnnOptions["out"],
): { indices?: Argument; distances?: Argument } {
  if (out === undefined) return {};
  checkOptions("out", out, ["indices", "distances"]);
  const [indices, distances] = [
    call.acceptOut("out.indices", out.indices),
    call.acceptOut("out.distances", out.distances),
  ];
  const inputs = [problem.queries, problem.targets].map(({ points }) => points.handle?.storage);
  for (const each of [indices, distances])
    if (each && inputs.includes(each.handle?.storage))
      refuse(each.name, "an array other than the points", each.handle);
  return { indices, distances };
}
