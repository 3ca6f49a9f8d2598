// Passes over one pair of prepared clouds that count or list what lies within a radius.

import type { ProgressHandler } from "../core/progress.ts";
import { sizeOf } from "../core/shapes.ts";
import { copyOf } from "../engine/arrays/elementwise.ts";
import { fill } from "../engine/arrays/fill.ts";
import { type Arguments, typed } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { uploadData } from "../engine/memory/transfer.ts";
import { offsetsOf } from "../engine/primitives/scan.ts";
import type { Pending } from "../engine/primitives/sort/sort.ts";
import { locatingLaunch } from "./by-row.ts";
import type { SceneSpec } from "./kernels/packet.ts";
import { type Ball, counting, discountOwnRows, findWithin, listing } from "./kernels/within.ts";
import { checkMethod, type Sizes } from "./methods.ts";
import type { Prepared, Problem } from "./problem.ts";
import { closedRadius } from "./radii.ts";
import { type Pass, runPass } from "./search.ts";
import { kindOf } from "./space.ts";

/** For all queries, or for each. */
type Radius = number | Float64Array;

/** Stands for K in the model of costs, since the size of the lists is not known yet. */
const TYPICAL_COUNT = 8;

export class RadiusSearch {
  #pending: Pending;

  private constructor(
    readonly problem: Problem,
    readonly prepared: Prepared,
    readonly scene: SceneSpec & { readonly walk: "tree" | "brute" },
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
    const spec = { ...this.scene, order };
    await this.#pass({
      name: "list within",
      spec,
      inputs: { ball, offsets },
      outputs: { indices, distances: found },
      onProgress: this.onProgress,
      body: (scene, args) => findWithin(scene, spec.walk, args.ball, listing(scene, order, args)),
    });
    return { offsets, indices, distances: found.dtype === dtype ? found : await copyOf(call, found, dtype) };
  }

  async #ballOf(radius: Radius): Promise<Ball> {
    const { call, dtype: reported } = this.problem;
    const precisions = { searched: this.scene.dtype, reported };
    if (typeof radius === "number")
      return { radius: typed(this.scene.dtype, closedRadius(radius, precisions)) };
    const radii = radius.map((each) => closedRadius(each, precisions));
    return { radii: await uploadData(call, radii, [radii.length], this.scene.dtype) };
  }

  async #count(ball: Ball, counts: Resident, givesUp: boolean, onProgress?: ProgressHandler): Promise<void> {
    const { call } = this.problem;
    if (this.prepared.queries.counts) await fill(call, counts, 0);
    const tally = givesUp ? await call.allocateZeros([1], "int32") : undefined;
    // A tree takes crowded nodes whole only if all their points count.
    const discounts = this.scene.pairs === "others" && this.scene.walk === "tree";
    const spec = { ...this.scene, pairs: discounts ? "all" : this.scene.pairs } as const;
    await this.#pass({
      name: "count within",
      spec,
      inputs: { ball },
      outputs: { counts, tally },
      onProgress,
      body: (scene, { ball, counts, tally }) =>
        findWithin(scene, spec.walk, ball, counting(scene, counts, tally)),
    });
    if (discounts) await this.#discountOwnRows(spec, ball, counts);
  }

  async #discountOwnRows(spec: SceneSpec, ball: Ball, counts: Resident): Promise<void> {
    const [{ call }, { targets }] = [this.problem, this.prepared];
    const places = await call.allocate([targets.layout.clouds, targets.size], "int32");
    if (targets.counts) await fill(call, places, -1);
    await runPass(
      call,
      this.prepared,
      {
        name: "discount own rows",
        spec,
        lanes: 1,
        walk: "brute",
        sizes: { ...this.sizes, targets: 1, count: 1 },
        inputs: { ball, places },
        outputs: { counts },
        resultBytes: 0,
        body: (scene, { ball, places, counts }) => discountOwnRows(scene, ball, places, counts),
      },
      { launches: [await locatingLaunch(call, targets, places)], spares: [places] },
    );
  }

  async #pass<Inputs extends Arguments, Outputs extends Arguments>(
    kernel: Omit<Pass<Inputs, Outputs>, "walk" | "sizes" | "resultBytes">,
  ): Promise<void> {
    const pass = { ...kernel, walk: this.scene.walk, sizes: this.sizes, resultBytes: 0 };
    await runPass(this.problem.call, this.prepared, pass, this.#pending);
    this.#pending = { launches: [], spares: [] };
  }
}
