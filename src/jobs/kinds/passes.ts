import { dtypeOf, type TypedArray } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { type Shape, sizeOf } from "../../core/shapes.ts";
import { stableTimeStep } from "../../stencil/diffuse.ts";
import type { Facts } from "../../tasks/plan.ts";
import type { AnyView } from "../../zarr/variables.ts";
import type { Findings, StageWork } from "../kind.ts";
import type { Lane } from "../lane.ts";
import { crop, sampleOf, tileAt, windowAt } from "../tiles.ts";
import { chooseTiling, type Sweep, type Tiling } from "../tiling.ts";
import { isAllFinite, joinHoles } from "./holes.ts";

import type { Stepping } from "./windows.ts";

interface Seen {
  readonly hasHoles: boolean;
  readonly hasDiverged?: boolean;
}

/** The stable time step depends on the largest diffusivity anywhere. */
export function survey(stepping: Stepping, unit: Shape): StageWork<number> {
  const { context, geometry, shared } = stepping;
  const { stage, laneBytes } = chooseTiling(
    stepping.sweep("time step", 0, stepping.fields, [], unit),
    context.budget,
  );
  const { spacing, dt } = context.job.options as { spacing?: number; dt?: number };
  return {
    stage,
    laneBytes,
    run: async (task, lane) => {
      const box = tileAt(geometry.shape, stage.tile, task);
      const { fields, mask } = await stepping.read(lane, box, stepping.fields);
      return lane.compute(box.shape, async () => {
        const holes = await stepping.findHoles(lane, { fields, mask });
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
export function pass(
  stepping: Stepping,
  { stage, laneBytes }: Tiling,
  sweep: Sweep,
  firstStep: number,
  steps: number,
  holes?: AnyView,
): StageWork<Seen> {
  const { geometry, rule } = stepping;
  const { shape, spatialAxes, sides, dtype } = geometry;
  const wraps = shape.map((_, axis) => sides[spatialAxes.indexOf(axis)]?.[0].edge === "wrap");
  const sources = sweep.reads.slice(0, stepping.fields.length).map(({ view }) => view);
  const run = async (task: number, lane: Lane, facts: Facts): Promise<Seen> => {
    const box = tileAt(shape, stage.tile, task);
    const window = windowAt(shape, stage.tile, box, stage.halo, wraps);
    const { fields, mask } = await stepping.read(lane, window, sources);
    const known = holes && facts.hasHoles ? await lane.read(holes, window) : undefined;
    const rooms = fields
      .slice(0, rule.updated)
      .map(({ data }) => (dtypeOf(data) === dtype ? data : lane.take(dtype, sizeOf(window.shape))));
    const found = await lane.compute(window.shape, async () => {
      const found = firstStep === 0 ? await stepping.findHoles(lane, { fields, mask }) : undefined;
      const joined =
        known && mask ? await joinHoles([known, mask], [], window.shape, lane) : (found ?? known ?? mask);
      const options = { ...stepping.shared, ...lane.call, steps, mask: joined };
      const dt = facts.dt as number | undefined;
      const outs = rooms.map((data) => lane.share({ data, shape: window.shape }));
      const results = await rule.run({
        fields: stepping.named(fields.map((field, n) => (field.data === rooms[n] && outs[n]) || field)),
        outs,
        options,
        geometry,
        window,
        firstStep,
        dt,
      });
      for (const [n, result] of results.entries())
        if (!outs[n]) await result.read({ into: rooms[n] }).finally(() => result.dispose());
      return found;
    });
    const tiles: TypedArray[] = rooms.map((room) => crop(room, window, box));
    let hasDiverged = false;
    if (stepping.findsHoles && !found && !facts.hasHoles && firstStep + steps === stepping.steps)
      for (const data of rooms)
        hasDiverged ||= !(await lane.compute(window.shape, () =>
          isAllFinite({ data: (data as Float32Array).fill(0, sizeOf(box.shape)), shape: window.shape }, lane),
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

export async function finish(stepping: Stepping, facts: Facts): Promise<Findings> {
  const notes = [
    ...(facts.hasHoles
      ? ["Cells that are NaN or infinite are holes: they keep their values and do not spread."]
      : []),
    ...(facts.hasDiverged ? ["Some cells became NaN or infinite. Is the scheme stable?"] : []),
  ];
  const { job, trial } = stepping.context;
  if (job.kind !== "diffuse") return { notes };
  const { dt = facts.dt, diffusivity, spacing } = job.options;
  const own: object = { diffusivity, spacing };
  const limit =
    dt ?? (await stableTimeStep(sampleOf(stepping.fields[0]), { ...stepping.shared, ...own, device: trial }));
  return { notes, result: { dt: limit === Infinity ? 1 : limit } };
}
