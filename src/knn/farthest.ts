import { type Bundle, bundle } from "../arrays/bundle.ts";
import { operation } from "../arrays/call.ts";
import { load } from "../arrays/elementwise.ts";
import { type NDArray, resultOf } from "../arrays/ndarray.ts";
import { type Bindings, launchOf } from "../arrays/programs.ts";
import { bytesOf } from "../arrays/storage.ts";
import { checkInteger, refuse } from "../core/checks.ts";
import { LIMITS } from "../core/limits.ts";
import { ceilDiv, roundUp } from "../core/numbers.ts";
import { checkProgressHandler, type ProgressHandler } from "../core/progress.ts";
import { checkShape } from "../core/shapes.ts";
import type { ArrayInput, DTypeOf } from "../core/source.ts";
import type { Launch } from "../devices/backend.ts";
import { acceptLengths, type Cloud, readLengths } from "./cloud.ts";
import { gatherRows } from "./gather.ts";
import { choosePick, type FarthestSpec, narrowGaps } from "./kernels/farthest.ts";
import { LEAF } from "./kernels/layout.ts";
import { asTargets, commonAxes } from "./packed.ts";
import { PointIndex } from "./point-index.ts";
import { type Given, type Lengths, Problem } from "./problem.ts";
import { fillLaunch } from "./search.ts";
import { kindOf, METRIC_OPTIONS, type MetricOptions, metricBindings } from "./space.ts";
import { uploadNumbers } from "./totals.ts";

export interface FarthestOptions extends MetricOptions {
  /** How many to pick from every cloud, or from each. */
  readonly k: number | ArrayInput;
  readonly lengths?: Lengths;
  /** The first pick's row in every cloud, or in each; 0 by default. */
  readonly start?: number | ArrayInput;
  readonly onProgress?: ProgressHandler;
}

const CORE_BLOCK = 16_384;
const PICKS_AT_ONCE = 128;

/**
 * Picks points one by one, each the farthest from those before it, and the lowest row among equals. A cloud with too
 * few is padded with index -1 and zeros.
 */
export function farthestPoints<Points extends ArrayInput>(
  points: Points,
  options: FarthestOptions,
): Promise<Bundle<{ indices: NDArray<"int32">; points: NDArray<DTypeOf<Points>> }>> {
  return operation(
    "farthestPoints",
    options,
    [...METRIC_OPTIONS, "k", "lengths", "start", "onProgress"],
    async (call, options) => {
      if (points instanceof PointIndex) refuse("points", "the points themselves, not an index", points);
      const given: Given = ["points", points, "lengths", options.lengths];
      const problem = new Problem(call, given, given, options);
      const cloud = problem.targets as Cloud;
      const { clouds, size } = cloud;
      if (typeof options.k !== "object") checkInteger("k", options.k, 1, LIMITS.points);
      const [counts, firsts] = [
        acceptLengths(call, "k", options.k, cloud),
        acceptLengths(call, "start", options.start ?? 0, cloud),
      ];
      const onProgress = checkProgressHandler(options.onProgress);
      const [wanted, starts] = [
        await readLengths(counts, clouds, LIMITS.points),
        await readLengths(firsts, clouds, size),
      ];
      for (const [n, length] of (await readLengths(cloud.lengths, clouds, size)).entries())
        checkInteger("start", starts[n], 0, Math.max(0, length - 1));
      const picks = wanted.reduce((most, count) => Math.max(most, count), 0);
      const shape = checkShape("The result's shape", [...cloud.shape.slice(0, -2), picks, cloud.columns]);

      await call.open();
      const { space, targets } = await problem.prepare(false);
      const { dtype } = space;
      const spec: FarthestSpec = { ...kindOf(space), fixedAxes: commonAxes(targets.layout) };
      const [narrow, choose] = await Promise.all([
        call.program(`narrow gaps ${Object.values(spec)}`, () => ({
          name: "narrow gaps",
          dtype,
          body: (k) => narrowGaps(k, spec),
        })),
        call.program(`choose pick ${dtype}`, () => ({
          name: "choose pick",
          dtype,
          body: (k) => choosePick(k, dtype),
        })),
      ]);
      const { slots, axes } = targets.layout;
      const blockSize =
        call.backend.target.schedule === "groups" ? roundUp(Math.sqrt(slots), LEAF) : CORE_BLOCK;
      const blocks = ceilDiv(slots, blockSize);
      const [gaps, widest, places, indices, selected] = await call.allocateLike([
        { shape: [clouds, slots], dtype },
        { shape: [clouds, blocks], dtype },
        { shape: [clouds, blocks], dtype: "int32" },
        { shape: shape.slice(0, -1), dtype: "int32" },
        { shape, dtype: cloud.points.dtype },
      ]);
      const bindings: Bindings = {
        ...asTargets(targets),
        ...metricBindings(space),
        gaps: gaps.storage,
        widest: widest.storage,
        places: places.storage,
        indices: indices.storage,
        latest: (await uploadNumbers(call, starts, [clouds], "int32")).storage,
        wanted: (await uploadNumbers(call, wanted, [clouds], "int32")).storage,
        blocks: [blocks, blockSize],
      };
      const cost = 30 + (slots / blocks) * (axes + 4) * (0.3 / narrow.kernel.lanes);
      const narrowing = launchOf(narrow, bindings, {
        size: clouds * blocks,
        cost,
        bytes: bytesOf(targets.points) + 2 * bytesOf(gaps),
      });

      await call.run([await fillLaunch(call, gaps, Infinity), await fillLaunch(call, indices, -1)]);
      for (let done = 0, total = Math.min(picks, size); done < total; ) {
        const launches: Launch[] = [];
        for (const end = Math.min(total, done + PICKS_AT_ONCE); done < end; done++) {
          if (done > 0) launches.push(narrowing);
          bindings.pick = [done, picks];
          launches.push(
            launchOf(choose, bindings, { size: clouds, cost: 10 + blocks, bytes: bytesOf(widest) }),
          );
        }
        await call.run(launches);
        onProgress?.({ done, total });
      }
      await gatherRows(call, cloud, await load(call, cloud.points), indices, selected);
      return bundle({
        indices: resultOf<"int32">(call, indices),
        points: resultOf<DTypeOf<Points>>(call, selected),
      });
    },
  );
}
