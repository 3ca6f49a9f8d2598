// Stencils, in passes of many steps. A window is stepped as if it were the whole array: what its cut sides get wrong
// moves in by one radius a step, and so stays within the halo.
import { checkFlag, refuse } from "../../core/checks.ts";
import { byteSize, dtypeOf, type TypedArray } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { ceilDiv } from "../../core/numbers.ts";
import { type Shape, sizeOf } from "../../core/shapes.ts";
import type { HostArray, Region } from "../../core/source.ts";
import { checkSteps } from "../../stencil/advance.ts";
import { BOUNDARY_NAMES } from "../../stencil/boundary.ts";
import { stableTimeStep } from "../../stencil/diffuse.ts";
import type { Geometry } from "../../stencil/grid.ts";
import { checkFieldShape, checkGeometry } from "../../stencil/options.ts";
import type { ZarrView } from "../../zarr/view.ts";
import type { AnyView } from "../inputs.ts";
import type { Context, Facts, Findings, StageWork, Work } from "../kind.ts";
import type { Lane } from "../lane.ts";
import { crop, partFor, sampleOf, tileAt, windowAt } from "../tiles.ts";
import { chooseTiling, findTiling, type Sweep, type Tiling, unitOf } from "../tiling.ts";
import { isAllFinite, joinHoles } from "./holes.ts";
import { type Pass, type Rule, ruleOf } from "./rules.ts";

/** Nanoseconds for one step of one cell of one field. */
const STEP_COST = 0.15;
const MOST_PASSES = 10_000;

interface Seen {
  readonly hasHoles: boolean;
  readonly hasDiverged?: boolean;
}

interface Window {
  readonly fields: HostArray[];
  readonly mask: HostArray | undefined;
}

class Stepping {
  readonly geometry: Geometry;
  readonly steps: number;
  readonly findsHoles: boolean;
  /** Those that every kind of stencil takes. */
  readonly shared: Pass["options"];

  constructor(
    readonly context: Context,
    readonly rule: Rule,
    readonly fields: readonly ZarrView[],
    readonly mask: ZarrView | undefined,
  ) {
    const { steps, axes, boundary, dtype, flushBelow, holes } = context.job.options;
    const given = { axes, boundary, dtype, flushBelow } as Pass["options"];
    const described = fields.map(({ shape, dtype }, n) => ({ name: rule.fields[n], shape, dtype }));
    this.geometry = checkGeometry(described, given, BOUNDARY_NAMES);
    if (this.geometry.sides.flat().some(({ halo }) => halo > 0))
      refuse("A job's boundary", "a named rule", boundary);
    for (const [n, field] of described.entries()) checkFieldShape(field, this.geometry, n < rule.updated);
    if (mask) checkFieldShape({ name: "The mask", shape: mask.shape }, this.geometry, false);
    this.steps = checkSteps(steps);
    this.findsHoles = checkFlag("holes", holes);
    this.shared = { ...given, dtype: this.geometry.dtype };
  }

  named(arrays: readonly HostArray[]): Pass["fields"] {
    return Object.fromEntries(arrays.map((array, n) => [this.rule.fields[n], array]));
  }

  async try(): Promise<void> {
    const { geometry, context } = this;
    const options = { ...this.shared, device: context.trial, steps: 1 };
    const window = { start: geometry.shape.map(() => 0), shape: geometry.shape };
    const fields = this.named(this.fields.map(sampleOf));
    for (const result of await this.rule.run({ fields, options, geometry, window, firstStep: 0 }))
      result.dispose();
  }

  /** A field that is only read may lack the batch axes. */
  #axesOf({ shape }: AnyView): number[] {
    const { shape: whole, spatialAxes } = this.geometry;
    return [...whole.keys()].filter((axis) => shape.length === whole.length || spatialAxes.includes(axis));
  }

  sweep(
    name: string,
    steps: number,
    sources: readonly AnyView[],
    writes: readonly AnyView[],
    unit: Shape,
  ): Sweep {
    const { shape, spatialAxes, dtype } = this.geometry;
    const [radius, width, { updated }] = [this.rule.radius(this.geometry), byteSize(dtype), this.rule];
    const converted = this.fields.filter((field) => field.dtype !== dtype).length;
    const hasMask = this.mask !== undefined || this.findsHoles;
    return {
      name,
      shape,
      unit,
      halo: shape.map((_, axis) => steps * (radius[spatialAxes.indexOf(axis)] ?? 0)),
      reads: [...sources, ...(this.mask ? [this.mask] : [])].map((view) => ({
        view,
        axes: this.#axesOf(view),
      })),
      writes,
      extraBytes: converted * width + (this.findsHoles ? 2 : 0),
      // A copy of each field where a device cannot borrow it, and two of each updated one to step between.
      deviceBytes: (this.fields.length + 2 * updated + 2 * converted) * width + (hasMask ? 2 : 0),
      work: steps * STEP_COST * this.fields.length,
    };
  }

  async read(lane: Lane, window: Region, sources: readonly AnyView[]): Promise<Window> {
    const read = async (view: AnyView): Promise<HostArray> => {
      const axes = this.#axesOf(view);
      const { data, shape } = await lane.read(view, partFor(view.shape, window, axes));
      return { data, shape: window.shape.map((_, axis) => shape[axes.indexOf(axis)] ?? 1) };
    };
    const fields: HostArray[] = [];
    for (const view of sources) fields.push(await read(view));
    return { fields, mask: this.mask && (await read(this.mask)) };
  }

  /** The given mask joined with the cells that are not finite, if there are any. */
  async findHoles(lane: Lane, { fields, mask }: Window): Promise<HostArray | undefined> {
    const gappy: HostArray[] = [];
    for (const field of this.findsHoles ? fields : [])
      if (!(await isAllFinite(field, lane))) gappy.push(field);
    return gappy.length > 0 ? joinHoles(mask ? [mask] : [], gappy, fields[0].shape, lane) : undefined;
  }

  /** The stable time step depends on the largest diffusivity anywhere. */
  survey(unit: Shape): StageWork<number> {
    const { context, geometry, shared } = this;
    const { stage, laneBytes } = chooseTiling(
      this.sweep("time step", 0, this.fields, [], unit),
      context.budget,
    );
    const { spacing, dt } = context.job.options as { spacing?: number; dt?: number };
    return {
      stage,
      laneBytes,
      run: async (task, lane) => {
        const box = tileAt(geometry.shape, stage.tile, task);
        const { fields, mask } = await this.read(lane, box, this.fields);
        return lane.compute(box.shape, async () => {
          const holes = await this.findHoles(lane, { fields, mask });
          const options = { ...shared, ...lane.call, spacing, diffusivity: fields[1], mask: holes ?? mask };
          return stableTimeStep(fields[0], options);
        });
      },
      async close(results) {
        let limit = Infinity;
        for await (const each of results) limit = Math.min(limit, each);
        if (dt !== undefined && dt > limit * (1 + 2 ** -23))
          fail("UNSTABLE", `dt = ${dt} is unstable: the limit is ${limit}. Leave dt out to use the limit.`);
        return { dt: dt ?? (limit === Infinity ? 1 : limit) };
      },
    };
  }

  /** `holes` keeps what the first pass finds for the later ones, since a cell that becomes NaN is no hole. */
  pass(
    { stage, laneBytes }: Tiling,
    sweep: Sweep,
    firstStep: number,
    steps: number,
    holes?: AnyView,
  ): StageWork<Seen> {
    const { geometry, rule } = this;
    const { shape, spatialAxes, sides, dtype } = geometry;
    const wraps = shape.map((_, axis) => sides[spatialAxes.indexOf(axis)]?.[0].edge === "wrap");
    const sources = sweep.reads.slice(0, this.fields.length).map(({ view }) => view);
    const run = async (task: number, lane: Lane, facts: Facts): Promise<Seen> => {
      const box = tileAt(shape, stage.tile, task);
      const window = windowAt(shape, stage.tile, box, stage.halo, wraps);
      const { fields, mask } = await this.read(lane, window, sources);
      const known = holes && facts.hasHoles ? await lane.read(holes, window) : undefined;
      const rooms = fields
        .slice(0, rule.updated)
        .map(({ data }) => (dtypeOf(data) === dtype ? data : lane.take(dtype, sizeOf(window.shape))));
      const found = await lane.compute(window.shape, async () => {
        const found = firstStep === 0 ? await this.findHoles(lane, { fields, mask }) : undefined;
        const joined =
          known && mask ? await joinHoles([known, mask], [], window.shape, lane) : (found ?? known ?? mask);
        const options = { ...this.shared, ...lane.call, steps, mask: joined };
        const dt = facts.dt as number | undefined;
        const results = await rule.run({
          fields: this.named(fields),
          options,
          geometry,
          window,
          firstStep,
          dt,
        });
        for (const [n, result] of results.entries())
          await result.read({ into: rooms[n] }).finally(() => result.dispose());
        return found;
      });
      const tiles: TypedArray[] = rooms.map((room) => crop(room, window, box));
      let hasDiverged = false;
      if (this.findsHoles && !found && !facts.hasHoles && firstStep + steps === this.steps)
        for (const data of rooms)
          hasDiverged ||= !(await lane.compute(window.shape, () =>
            isAllFinite(
              { data: (data as Float32Array).fill(0, sizeOf(box.shape)), shape: window.shape },
              lane,
            ),
          ));
      for (const [n, data] of tiles.entries()) await lane.write(sweep.writes[n], box, data);
      if (holes && found) await lane.write(holes, box, crop(found.data, window, box));
      return { hasHoles: found !== undefined, hasDiverged };
    };
    const close = async (results: AsyncIterable<Seen>, facts: Facts): Promise<Facts> => {
      let [hasHoles, hasDiverged] = [facts.hasHoles === true, false];
      for await (const seen of results) {
        hasHoles ||= seen.hasHoles;
        hasDiverged ||= seen.hasDiverged === true;
      }
      return { hasHoles, hasDiverged };
    };
    return { stage: { ...stage, name: sweep.name }, laneBytes, run, close };
  }

  async finish(facts: Facts): Promise<Findings> {
    const notes = [
      ...(facts.hasHoles
        ? ["Cells that are NaN or infinite are holes: they keep their values and do not spread."]
        : []),
      ...(facts.hasDiverged ? ["Some cells became NaN or infinite. Is the scheme stable?"] : []),
    ];
    const { job, trial } = this.context;
    if (job.kind !== "diffuse") return { notes };
    const { dt = facts.dt, diffusivity, spacing } = job.options;
    const own: object = { diffusivity, spacing };
    const limit =
      dt ?? (await stableTimeStep(sampleOf(this.fields[0]), { ...this.shared, ...own, device: trial }));
    return { notes, result: { dt: limit === Infinity ? 1 : limit } };
  }
}

/** More steps in a pass mean fewer trips through storage, but wider halos. */
function stepsPerPass(stepping: Stepping, targets: readonly AnyView[], unit: Shape): number {
  const { steps, fields, context } = stepping;
  let best = { each: ceilDiv(steps, Math.min(steps, MOST_PASSES) || 1), cost: Infinity };
  for (let passes = 1; passes <= Math.min(steps, MOST_PASSES); passes = Math.ceil(1.3 * passes)) {
    const each = ceilDiv(steps, passes);
    const tiling = findTiling(stepping.sweep("", each, fields, targets, unit), context.budget);
    const cost = ceilDiv(steps, each) * (tiling?.cost ?? Infinity);
    if (cost < best.cost) best = { each, cost };
  }
  return best.each;
}

export async function plan(context: Context): Promise<Work> {
  const { job, inputs, budget } = context;
  const rule = ruleOf(job);
  const fields: ZarrView[] = [];
  for (const name of rule.fields) fields.push(await inputs.numbers(name));
  const mask = job.options.mask === undefined ? undefined : await inputs.numbers(job.options.mask as string);
  const stepping = new Stepping(context, rule, fields, mask);
  await stepping.try();
  const { steps, geometry } = stepping;
  const { shape, dtype } = geometry;
  const updated = fields.slice(0, rule.updated);
  const targets = await context.output.define(
    updated.map((like, n) => ({ name: rule.fields[n], shape, dtype, like })),
  );
  const unit = unitOf(targets[0]);
  if (targets.some((target) => String(unitOf(target)) !== String(unit)))
    fail("INVALID_ARGUMENT", "The updated fields of a job must all have the same chunks.");

  const stages: StageWork[] = job.kind === "diffuse" && fields.length > 1 ? [stepping.survey(unit)] : [];
  const each = stepsPerPass(stepping, targets, unit);
  const passes = steps === 0 ? 1 : ceilDiv(steps, each);
  const chunks = targets[0].stored.layout.grid.map(({ largestExtent }) => largestExtent);
  const keepsHoles = stepping.findsHoles && passes > 1;
  const holes = keepsHoles
    ? await context.scratch({ name: "holes", shape, dtype: "uint8", chunks })
    : undefined;
  // Every pass has the same tiles, and so reuses the same memory.
  const tiling = chooseTiling(stepping.sweep("", each, fields, targets, unit), budget);
  let sources: readonly AnyView[] = fields;
  for (let pass = 0; pass < passes; pass++) {
    const [first, last] = [pass * each, Math.min(steps, (pass + 1) * each)];
    const scratch = (_: unknown, n: number): Promise<AnyView> =>
      context.scratch({ stage: stages.length, name: `${n}`, shape, dtype, chunks });
    const writes = pass === passes - 1 ? targets : await Promise.all(updated.map(scratch));
    const sweep = stepping.sweep(
      `steps ${Math.min(first + 1, last)} to ${last}`,
      each,
      sources,
      writes,
      unit,
    );
    stages.push(stepping.pass(tiling, sweep, first, last - first, holes));
    sources = [...writes, ...fields.slice(rule.updated)];
  }
  return { stages, finish: (facts) => stepping.finish(facts) };
}
