// A stencil's fields and options, and the reading of a window of them.
import { refuse } from "../../core/checks.ts";
import { byteSize } from "../../core/dtypes.ts";
import type { Shape } from "../../core/shapes.ts";
import type { ArrayInput, HostArray, Region } from "../../core/source.ts";
import { checkSteps } from "../../stencil/advance.ts";
import { BOUNDARY_NAMES } from "../../stencil/boundary.ts";
import type { Geometry } from "../../stencil/grid.ts";
import { checkFieldShape, checkGeometry } from "../../stencil/options.ts";
import type { AnyView } from "../../zarr/variables.ts";
import type { ZarrView } from "../../zarr/view.ts";
import type { Context } from "../kind.ts";
import type { Lane } from "../lane.ts";
import { partFor, sampleOf } from "../tiles.ts";
import type { Sweep } from "../tiling.ts";
import { isAllFinite, joinHoles } from "./holes.ts";
import type { Pass, Rule } from "./rules.ts";

/** Nanoseconds for one step of one cell of one field. */
const STEP_COST = 0.15;

interface Window {
  readonly fields: HostArray[];
  readonly mask: HostArray | undefined;
}

export class Stepping {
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
    this.findsHoles = holes === true;
    this.shared = { ...given, dtype: this.geometry.dtype };
  }

  named(arrays: readonly ArrayInput[]): Pass["fields"] {
    return Object.fromEntries(arrays.map((array, n) => [this.rule.fields[n], array]));
  }

  async try(): Promise<void> {
    const { geometry, context } = this;
    const options = { ...this.shared, device: context.trial, steps: 1 };
    const window = { start: geometry.shape.map(() => 0), shape: geometry.shape };
    const fields = this.named(this.fields.map(sampleOf));
    for (const result of await this.rule.run({ fields, options, geometry, window, firstStep: 0, outs: [] }))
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
    // A CPU steps between the lane's own memory and a spare. A GPU has a copy of each field, and two to step between.
    const copies = this.context.budget.processor === "cpu" ? updated : this.fields.length + 2 * updated;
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
      deviceBytes: (copies + 2 * converted) * width + (hasMask ? 2 : 0),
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
}
