// Passes over one pair of prepared clouds that count or list what lies within a radius.

import type { ProgressHandler } from "../core/progress.ts";
import { sizeOf } from "../core/shapes.ts";
import { copyOf } from "../engine/arrays/elementwise.ts";
import { fill } from "../engine/arrays/fill.ts";
import { offsetsOf } from "../engine/arrays/scan.ts";
import { uploadData } from "../engine/arrays/upload.ts";
import type { Bindings } from "../engine/memory/programs.ts";
import type { Resident } from "../engine/memory/storage.ts";
import type { SceneSpec } from "./kernels/packet.ts";
import { findWithin, type WithinSpec } from "./kernels/within.ts";
import { checkMethod, type Sizes } from "./methods.ts";
import type { Prepared, Problem } from "./problem.ts";
import { runPass } from "./search.ts";
import { kindOf, measureOf } from "./space.ts";
import type { Pending } from "./tree.ts";

/** For all queries, or for each. */
type Radius = number | Float64Array;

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
    options: { readonly method?: unknown; readonly onProgress?: ProgressHandler },
  ): Promise<RadiusSearch> {
    const method = checkMethod(options.method, ["auto", "tree", "brute"]);
    const { onProgress } = options;
    const {
      variant: { walk, fixedAxes },
      sizes,
      prepared,
    } = await problem.plan(method, TYPICAL_COUNT);
    const scene = {
      ...kindOf(prepared.space),
      fixedAxes,
      pairs,
      walk: walk === "tree" ? walk : "brute",
    } as const;
    return new RadiusSearch(problem, prepared, scene, sizes, onProgress);
  }

  async count(radius: Radius, counts: Resident, onProgress?: ProgressHandler): Promise<void> {
    if (this.prepared.queries.counts) await fill(this.problem.call, counts, 0);
    await this.#pass(radius, undefined, { counts: counts.storage }, onProgress);
  }

  async list(
    radius: Radius,
    order: "index" | "distance",
  ): Promise<Record<"offsets" | "indices" | "distances", Resident>> {
    const { call, dtype, shape } = this.problem;
    const counts = await call.allocate([sizeOf(shape)], "int32");
    await this.count(radius, counts);
    const { offsets, total } = await offsetsOf(call, counts);
    const indices = await call.allocate([total], "int32");
    const found = await call.allocate([total], this.scene.dtype);
    const bindings = { offsets: offsets.storage, indices: indices.storage, distances: found.storage };
    await this.#pass(radius, order, bindings, this.onProgress);
    return { offsets, indices, distances: found.dtype === dtype ? found : await copyOf(call, found, dtype) };
  }

  async #pass(
    radius: Radius,
    order: WithinSpec["order"],
    results: Bindings,
    onProgress?: ProgressHandler,
  ): Promise<void> {
    const { call } = this.problem;
    const { space } = this.prepared;
    const limitOf = (each: number): number => Math.min(measureOf(space, each), LARGEST[space.dtype]);
    const perQuery = typeof radius !== "number";
    const spec: WithinSpec = { ...this.scene, perQuery, order };
    const program = await call.program(`within ${Object.values(spec)}`, () => ({
      name: order ? "list within" : "count within",
      dtype: spec.dtype,
      body: (k) => findWithin(k, spec),
    }));
    const bindings: Bindings = {
      ...results,
      reach: 0,
      limit: perQuery ? 0 : limitOf(radius),
    };
    if (perQuery)
      bindings.limits = (await uploadData(call, radius.map(limitOf), [radius.length], space.dtype)).storage;
    const pass = { program, walk: spec.walk, sizes: this.sizes, bindings, resultBytes: 0, onProgress };
    await runPass(call, this.prepared, pass, this.#pending);
    this.#pending = { launches: [], spares: [] };
  }
}
