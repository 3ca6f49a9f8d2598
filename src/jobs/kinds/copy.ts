// Rechunking and converting.

import { checkOptions } from "../../core/options.ts";
import { grainOf } from "../../zarr/copy.ts";
import type { DataTypeName } from "../../zarr/metadata/data-types.ts";
import { usualChunks } from "../../zarr/metadata/define.ts";
import type { AnyView } from "../../zarr/variables.ts";
import type { Context, StageWork, Work } from "../kind.ts";
import { tileAt } from "../tiles.ts";
import { bytesPerCell, chooseTiling, findTiling, type Sweep, unitOf } from "../tiling.ts";

export function copying(name: string, view: AnyView, target: AnyView): Sweep {
  const deviceBytes = view.type.name === target.type.name ? 0 : 3 * bytesPerCell(target);
  return { name, shape: view.shape, unit: unitOf(target), reads: [{ view }], writes: [target], deviceBytes };
}

export function copyStage(sweep: Sweep, budget: Context["budget"]): StageWork {
  const { stage, laneBytes } = chooseTiling(sweep, budget);
  return {
    stage,
    laneBytes,
    async run(task, lane) {
      const box = tileAt(sweep.shape, stage.tile, task);
      await lane.write(sweep.writes[0], box, (await lane.read(sweep.reads[0].view, box)).data);
    },
  };
}

/**
 * Where a sweep's tiles cut across its input's chunks, each chunk would be decoded many times. If it pays, this adds a
 * stage that stores the input once in pieces that suit both, and gives the sweep that reads those.
 */
export async function regrouped(
  context: Context,
  sweep: Sweep,
  stages: StageWork[],
  budget = context.budget,
): Promise<Sweep> {
  const [{ view }] = sweep.reads;
  const { shape, type } = view;
  const direct = findTiling(sweep, budget);
  const wanted = findTiling({ ...sweep, reads: [{ view, isRegrouped: true }] }, budget);
  const offered = findTiling({ name: "", shape, unit: grainOf(view), reads: [{ view }], writes: [] }, budget);
  if (!direct || !wanted || !offered || !type.carrier || direct.stage.readBytes < 3 * wanted.stage.readBytes)
    return sweep;

  const common = shape.map((_, axis) => Math.min(wanted.stage.tile[axis], offered.stage.tile[axis]));
  const chunks = usualChunks(common, type);
  const pieces = await context.scratch({
    stage: stages.length,
    name: "pieces",
    shape,
    dtype: type.name,
    chunks,
  });
  const [first, second] = [
    copying(`regroup for ${sweep.name}`, view, pieces),
    { ...sweep, reads: [{ view: pieces }] },
  ];
  const cost = [first, second].reduce((sum, each) => sum + (findTiling(each, budget)?.cost ?? Infinity), 0);
  if (cost >= direct.cost) return sweep;
  stages.push(copyStage(first, budget));
  return second;
}

export async function plan(context: Context): Promise<Work> {
  const { job, inputs, output, budget } = context;
  checkOptions("copy", job.options, ["dtype"]);
  const dtype = job.options.dtype as DataTypeName | undefined;
  const views: AnyView[] = [];
  for (const name of inputs.names) views.push(await inputs.view(name));
  const targets = await output.define(
    views.map((like, n) => ({ name: inputs.names[n], shape: like.shape, dtype, like, isCopy: true })),
  );
  const stages: StageWork[] = [];
  for (const [n, view] of views.entries()) {
    const sweep = await regrouped(context, copying(`copy ${inputs.names[n]}`, view, targets[n]), stages);
    stages.push(copyStage(sweep, budget));
  }
  return { stages };
}
