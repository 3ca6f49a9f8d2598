// Passes over one pair of prepared clouds that count or list what lies within a radius.
import { copyOf } from "../arrays/elementwise.ts";
import type { Bindings } from "../arrays/programs.ts";
import type { Resident } from "../arrays/storage.ts";
import { checkProgressHandler, type ProgressHandler } from "../core/progress.ts";
import { sizeOf } from "../core/shapes.ts";
import { offsetsOf } from "../jagged/scan.ts";
import type { SceneSpec } from "./kernels/packet.ts";
import { findWithin, type WithinSpec } from "./kernels/within.ts";
import { checkMethod, chooseVariant, type Sizes, type Variant } from "./methods.ts";
import type { Prepared, Problem } from "./problem.ts";
import { fillLaunch, runPass, sizesOf } from "./search.ts";
import { kindOf, measureOf } from "./space.ts";
import { uploadNumbers } from "./totals.ts";
import type { Pending } from "./tree.ts";

/** The greatest measure that counts, for all queries or for each. */
type Limit = number | Resident;

/** Infinity stands for no target, so no limit may reach it. */
const LARGEST = { float32: 3.4e38, float64: Number.MAX_VALUE };

/** Stands for K in the model of costs, since the size of the lists is not known yet. */
const TYPICAL_COUNT = 8;

export class RadiusSearch {
  #pending: Pending;

  private constructor(
    readonly problem: Problem,
    readonly prepared: Prepared,
    readonly scene: SceneSpec & Pick<WithinSpec, "walk">,
    readonly sizes: Sizes,
    readonly onProgress: ProgressHandler | undefined,
  ) {
    this.#pending = prepared;
  }

  static async start(
    problem: Problem,
    pairs: SceneSpec["pairs"],
    options: { readonly method?: unknown; readonly onProgress?: unknown },
  ): Promise<RadiusSearch> {
    const method = checkMethod(options.method, ["auto", "tree", "brute"]);
    const onProgress = checkProgressHandler(options.onProgress);
    await problem.call.open();
    const sizes = sizesOf(problem, TYPICAL_COUNT);
    const { walk, fixedAxes }: Variant = chooseVariant(problem.call.backend, method, sizes);
    const prepared = await problem.prepare(walk === "tree");
    const scene = {
      ...kindOf(prepared.space),
      fixedAxes,
      pairs,
      walk: walk === "tree" ? walk : "brute",
    } as const;
    return new RadiusSearch(problem, prepared, scene, sizes, onProgress);
  }

  limitOf(radius: number | Float64Array): number | Promise<Resident> {
    const { space } = this.prepared;
    const limit = (each: number): number => Math.min(measureOf(space, each), LARGEST[space.dtype]);
    if (typeof radius === "number") return limit(radius);
    return uploadNumbers(this.problem.call, radius.map(limit), [radius.length], space.dtype);
  }

  async count(limit: Limit, onProgress?: ProgressHandler): Promise<Resident> {
    const { call, shape } = this.problem;
    const counts = await call.allocate([sizeOf(shape)], "int32");
    if (this.prepared.queries.counts) await call.run([await fillLaunch(call, counts, 0)]);
    await this.#pass(limit, undefined, { counts: counts.storage }, onProgress);
    return counts;
  }

  async list(
    limit: Limit,
    order: "index" | "distance",
  ): Promise<Record<"offsets" | "indices" | "distances", Resident>> {
    const { call, dtype } = this.problem;
    const { offsets, total } = await offsetsOf(call, await this.count(limit));
    const indices = await call.allocate([total], "int32");
    const found = await call.allocate([total], this.scene.dtype);
    const bindings = { offsets: offsets.storage, indices: indices.storage, distances: found.storage };
    await this.#pass(limit, order, bindings, this.onProgress);
    return { offsets, indices, distances: found.dtype === dtype ? found : await copyOf(call, found, dtype) };
  }

  async #pass(
    limit: Limit,
    order: WithinSpec["order"],
    results: Bindings,
    onProgress?: ProgressHandler,
  ): Promise<void> {
    const { call } = this.problem;
    const perQuery = typeof limit !== "number";
    const spec: WithinSpec = { ...this.scene, perQuery, order };
    const program = await call.program(`within ${Object.values(spec)}`, () => ({
      name: order ? "list within" : "count within",
      dtype: spec.dtype,
      body: (k) => findWithin(k, spec),
    }));
    const bindings: Bindings = {
      ...results,
      reach: 0,
      ...(perQuery ? { limit: 0, limits: limit.storage } : { limit }),
    };
    const pass = { program, walk: spec.walk, sizes: this.sizes, bindings, resultBytes: 0, onProgress };
    await runPass(call, this.prepared, pass, this.#pending);
    this.#pending = { launches: [], spares: [] };
  }
}
