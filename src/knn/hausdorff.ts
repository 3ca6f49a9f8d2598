import type { FloatType } from "../core/dtypes.ts";
import { type Bundle, bundle } from "../engine/arrays/bundle.ts";
import { operation } from "../engine/arrays/call.ts";
import { type NDArray, resultOf } from "../engine/arrays/ndarray.ts";
import { uploadData } from "../engine/memory/transfer.ts";
import { totalsOf } from "../engine/primitives/fold/totals.ts";
import { COMPARE_OPTIONS, type CompareOptions, nearestBothWays, problemOf } from "./compare.ts";
import type { Points } from "./options.ts";
/** What `hausdorff` gives. */
export type Hausdorff = Bundle<{
  /** The larger of the two directions: one number, or `[N]` for a batch. */
  distance: NDArray<FloatType>;
  /** It has a last axis of two: from x to y, and from y to x. */
  directed: NDArray<FloatType>;
}>;

/** The farthest that a point of either cloud lies from the other. From no points it is 0, and to none Infinity. */
export function hausdorff(x: Points, y: Points, options: CompareOptions = {}): Promise<Hausdorff> {
  return operation("hausdorff", options, COMPARE_OPTIONS, async (call, options) => {
    const problem = problemOf(call, x, y, options);
    const { directions } = await nearestBothWays(problem, options, false);
    const directed = new Float64Array(2 * problem.queries.clouds);
    for (const [side, { distances, own, other }] of directions.entries()) {
      for (const [cloud, most] of (await totalsOf(call, distances, "max", [1])).entries())
        directed[2 * cloud + side] = own[cloud] > 0 && other[cloud] === 0 ? Infinity : most;
    }
    const larger = Float64Array.from({ length: directed.length / 2 }, (_, n) =>
      Math.max(directed[2 * n], directed[2 * n + 1]),
    );
    const batch = problem.shape.slice(0, -1);
    return bundle({
      distance: resultOf<FloatType>(call, await uploadData(call, larger, batch, problem.dtype)),
      directed: resultOf<FloatType>(call, await uploadData(call, directed, [...batch, 2], problem.dtype)),
    });
  });
}
