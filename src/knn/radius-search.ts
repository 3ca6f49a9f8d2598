// Passes over one pair of prepared clouds that count or list what lies within a radius.

import type { ProgressHandler } from "../core/progress.ts";
import { sizeOf } from "../core/shapes.ts";
import { copyOf } from "../engine/arrays/elementwise.ts";
import { fill } from "../engine/arrays/fill.ts";
import type { Bindings } from "../engine/memory/programs.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { uploadData } from "../engine/memory/transfer.ts";
import { offsetsOf } from "../engine/primitives/scan.ts";
import { locatingLaunch } from "./by-row.ts";
import type { SceneSpec } from "./kernels/packet.ts";
import { discountOwnRows, findWithin, type WithinSpec } from "./kernels/within.ts";
import { checkMethod, type Sizes } from "./methods.ts";
import type { Prepared, Problem } from "./problem.ts";
import { closedRadius } from "./radii.ts";
import { runPass } from "./search.ts";
import { kindOf } from "./space.ts";
import type { Pending } from "./tree.ts";

/** For all queries, or for each. */
type Radius = number | Float64Array;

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
    await this.#count(await this.#ballOf(radius), counts, false, onProgress);
  }

  async list(
    radius: Radius,
    order: "index" | "distance",
  ): Promise<Record<"offsets" | "indices" | "distances", Resident>> {
    const { call, dtype, shape } = this.problem;
    const [ball, counts] = [await this.#ballOf(radius), await call.allocate([sizeOf(shape)], "int32")];
    await this.#count(ball, counts, true);
    const { offsets, total } = await offsetsOf(call, counts);
    const indices = await call.allocate([total], "int32");
    const found = await call.allocate([total], this.scene.dtype);
    const bindings = { offsets: offsets.storage, indices: indices.storage, distances: found.storage };
    const spec = { ...this.scene, perQuery: "radii" in ball, order, givesUp: false };
    await this.#pass(spec, { ...ball, ...bindings }, this.onProgress);
    return { offsets, indices, distances: found.dtype === dtype ? found : await copyOf(call, found, dtype) };
  }

  async #ballOf(radius: Radius): Promise<Bindings> {
    const { call, dtype: reported } = this.problem;
    const precisions = { searched: this.scene.dtype, reported };
    if (typeof radius === "number") return { radius: closedRadius(radius, precisions) };
    const radii = radius.map((each) => closedRadius(each, precisions));
    return { radii: (await uploadData(call, radii, [radii.length], this.scene.dtype)).storage };
  }

  async #count(
    ball: Bindings,
    counts: Resident,
    givesUp: boolean,
    onProgress?: ProgressHandler,
  ): Promise<void> {
    const { call } = this.problem;
    if (this.prepared.queries.counts) await fill(call, counts, 0);
    const bindings: Bindings = { ...ball, counts: counts.storage };
    if (givesUp) bindings.tally = (await call.allocateZeros([1], "int32")).storage;
    // A tree takes crowded nodes whole only if all their points count.
    const discounts = this.scene.pairs === "others" && this.scene.walk === "tree";
    const pairs = discounts ? "all" : this.scene.pairs;
    const spec: WithinSpec = { ...this.scene, pairs, perQuery: "radii" in ball, order: undefined, givesUp };
    await this.#pass(spec, bindings, onProgress);
    if (discounts) await this.#discountOwnRows({ ...spec, givesUp: false }, bindings);
  }

  async #discountOwnRows(spec: WithinSpec, given: Bindings): Promise<void> {
    const [{ call }, { targets }] = [this.problem, this.prepared];
    const places = await call.allocate([targets.layout.clouds, targets.size], "int32");
    if (targets.counts) await fill(call, places, -1);
    const program = await call.program(`discount ${Object.values(spec)}`, () => ({
      name: "discount own rows",
      dtype: spec.dtype,
      lanes: 1,
      body: (k) => discountOwnRows(k, spec),
    }));
    const [sizes, bindings] = [
      { ...this.sizes, targets: 1, count: 1 },
      { ...given, places: places.storage },
    ];
    const pass = { program, walk: "brute", sizes, bindings, resultBytes: 0 } as const;
    const launches = [await locatingLaunch(call, targets, places)];
    await runPass(call, this.prepared, pass, { launches, spares: [places] });
  }

  async #pass(spec: WithinSpec, given: Bindings, onProgress?: ProgressHandler): Promise<void> {
    const { call } = this.problem;
    const program = await call.program(`within ${Object.values(spec)}`, () => ({
      name: spec.order ? "list within" : "count within",
      dtype: spec.dtype,
      body: (k) => findWithin(k, spec),
    }));
    const bindings = { ...given, reach: 0 };
    const pass = { program, walk: spec.walk, sizes: this.sizes, bindings, resultBytes: 0, onProgress };
    await runPass(call, this.prepared, pass, this.#pending);
    this.#pending = { launches: [], spares: [] };
  }
}
