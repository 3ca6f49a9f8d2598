import { bundle } from "../arrays/bundle.ts";
import { type Call, operation } from "../arrays/call.ts";
import { copyOf } from "../arrays/elementwise.ts";
import { resultOf } from "../arrays/ndarray.ts";
import { launchOf } from "../arrays/programs.ts";
import { bytesOf, type Resident } from "../arrays/storage.ts";
import { checkChoice, checkInteger } from "../core/checks.ts";
import type { FloatType } from "../core/dtypes.ts";
import { LIMITS } from "../core/limits.ts";
import { checkProgressHandler } from "../core/progress.ts";
import { checkShape } from "../core/shapes.ts";
import { locateRows, measureFound } from "./kernels/found.ts";
import type { SceneSpec } from "./kernels/packet.ts";
import { checkPairs, type Neighbours, SEARCH_OPTIONS, type SearchOptions } from "./knn.ts";
import { checkMethod, chooseVariant, type Method, type Sizes } from "./methods.ts";
import { asTargets, commonAxes } from "./packed.ts";
import { type Prepared, Problem, type Targets } from "./problem.ts";
import { passLaunches, searchNearest, sizesOf } from "./search.ts";
import { checkDistance, kindOf, measureOf } from "./space.ts";

export interface BallOptions extends SearchOptions {
  /** Only targets strictly nearer than this count. It is never squared. */
  readonly radius: number;
  /** The most targets for each query. */
  readonly k: number;
  readonly squared?: boolean;
  /** A missing neighbour is index -1, at Infinity or, as in PyTorch3D, at "zero". */
  readonly padding?: "infinity" | "zero";
  readonly method?: Method;
}

/** The first `k` targets within `radius` of each query in order of their rows, which are not the nearest `k`. */
export function ballQuery(queries: Targets, targets: Targets, options: BallOptions): Promise<Neighbours> {
  return operation(
    "ballQuery",
    options,
    [...SEARCH_OPTIONS, "radius", "k", "squared", "padding"],
    async (call, options) => {
      const problem = Problem.of(call, queries, targets, options);
      const [radius, count] = [
        checkDistance("radius", options.radius),
        checkInteger("k", options.k, 1, LIMITS.points),
      ];
      const shape = checkShape("The result's shape", [...problem.shape, count]);
      const padding = checkChoice("padding", options.padding ?? "infinity", ["infinity", "zero"]);
      const [method, pairs] = [checkMethod(options.method), checkPairs(problem, options)];
      const onProgress = checkProgressHandler(options.onProgress);

      await call.open();
      const sizes = sizesOf(problem, count);
      const variant = chooseVariant(call.backend, method, sizes);
      const prepared = await problem.prepare(variant.walk === "tree");
      const { space } = prepared;
      const [indices, distances] = await call.allocateLike([
        { shape, dtype: "int32" },
        { shape, dtype: space.dtype },
      ]);
      // PyTorch3D rounds the radius before it squares it, which decides points on the boundary.
      const limit = measureOf(space, space.dtype === "float32" ? Math.fround(radius) : radius);
      const missing = [padding === "zero" ? 0 : Infinity, -1] as const;
      await searchNearest(call, prepared, {
        variant,
        sizes,
        pairs,
        byRow: true,
        limit,
        missing,
        onProgress,
        indices,
        distances,
      });
      await fillDistances(call, prepared, sizes, indices, distances);
      return bundle({
        indices: resultOf<"int32">(call, indices),
        distances: resultOf<FloatType>(
          call,
          space.dtype === problem.dtype ? distances : await copyOf(call, distances, problem.dtype),
        ),
      });
    },
  );
}

async function fillDistances(
  call: Call,
  prepared: Prepared,
  sizes: Sizes,
  indices: Resident,
  distances: Resident,
): Promise<void> {
  const { targets, space } = prepared;
  const { dtype } = space;
  const spec: SceneSpec = { ...kindOf(space), fixedAxes: commonAxes(targets.layout), pairs: "all" };
  const [locate, measure] = await Promise.all([
    call.program(`locate ${dtype}`, () => ({ name: "locate rows", body: (k) => locateRows(k, dtype) })),
    call.program(`found ${Object.values(spec)}`, () => ({
      name: "measure",
      dtype,
      lanes: 1,
      body: (k) => measureFound(k, spec),
    })),
  ]);
  const { clouds, slots } = targets.layout;
  const places = await call.allocate([clouds, slots], "int32");
  const bindings = {
    places: places.storage,
    indices: indices.storage,
    distances: distances.storage,
    count: sizes.count,
  };
  const pass = {
    program: measure,
    walk: "brute",
    sizes: { ...sizes, targets: sizes.count, count: 1 },
    bindings,
    resultBytes: bytesOf(distances),
  } as const;
  await call.run([
    launchOf(
      locate,
      { ...asTargets(targets), ...bindings },
      { size: clouds * slots, cost: 3, bytes: 2 * bytesOf(places) },
    ),
    ...passLaunches(call, prepared, pass),
  ]);
}
