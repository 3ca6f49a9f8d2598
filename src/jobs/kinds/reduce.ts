// Reductions. A tile holds all the values of its results, so each is folded just as in memory.

import { checkChoice } from "../../core/checks.ts";
import { byteSize, type DType } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { slice } from "../../core/indexing/terms.ts";
import { checkOptions } from "../../core/options.ts";
import { checkAxes, type Shape, sizeOf } from "../../core/shapes.ts";
import type { HostArray, Region } from "../../core/source.ts";
import type { NDArray } from "../../engine/arrays/ndarray.ts";
import { max, mean, min, std, sum } from "../../engine/arrays/reduce.ts";
import type { StdOptions } from "../../engine/arrays/reduction.ts";
import { usualChunks } from "../../zarr/metadata/define.ts";
import { StoredArray } from "../../zarr/stored.ts";
import type { AnyView } from "../../zarr/variables.ts";
import { ZarrView } from "../../zarr/view.ts";
import type { Context, StageWork, Work } from "../kind.ts";
import type { Lane } from "../lane.ts";
import { crop, sampleOf, tileAt, windowAt } from "../tiles.ts";
import { bytesPerCell, chooseTiling, findTiling, type Sweep } from "../tiling.ts";
import { copying, copyStage, regrouped } from "./copy.ts";
import { inBlocks } from "./reduce-blocks.ts";

export const REDUCERS: Readonly<
  Record<string, (source: HostArray, options: StdOptions) => Promise<NDArray>>
> = {
  sum,
  mean,
  std,
  min,
  max,
};

/** What is left of a view's names and coordinates. Those along the reduced axes no longer apply. */
export async function withoutAxes(
  view: AnyView,
  axes: readonly number[],
  keepsThem: boolean,
): Promise<AnyView> {
  const { place, metadata } = view.stored;
  const gone = axes.map((axis) => view.transform.origins[axis]);
  const dimensionNames = metadata.dimensionNames.map((name, axis) => (gone.includes(axis) ? null : name));
  const stored = await StoredArray.open(place, { ...metadata, dimensionNames });
  const terms = view.shape.map((_, axis) => (!axes.includes(axis) ? null : keepsThem ? slice(0, 1) : 0));
  return new ZarrView(stored, view.transform, view.decoding).view(terms);
}

export async function plan(context: Context): Promise<Work> {
  const { job, inputs, output, trial } = context;
  checkOptions("reduce", job.options, ["reduction", "axes", "keepDims", "skipNaN", "ddof"]);
  const { reduction: given, ...options } = job.options as StdOptions & { reduction?: unknown };
  const reduction = checkChoice("reduction", given, Object.keys(REDUCERS));
  if (inputs.names.length > 1)
    fail("INVALID_ARGUMENT", `reduce takes one input, but got ${inputs.names.join(", ")}.`);
  const view = await inputs.numbers(inputs.names[0]);
  const { shape } = view;
  using tried = await REDUCERS[reduction](sampleOf(view), { ...options, device: trial });
  const dtype: DType = tried.dtype;
  const axes = checkAxes(options.axes ?? [...shape.keys()], shape.length);
  const keepsAxes = options.keepDims === true;
  const count = sizeOf(axes.map((axis) => shape[axis]));
  if (count === 0) fail("SHAPE_MISMATCH", "A job cannot reduce an axis that has no values.");
  const kept = (list: Shape, otherwise: number): number[] =>
    list.flatMap((each, axis) => (!axes.includes(axis) ? [each] : keepsAxes ? [otherwise] : []));
  const resultBox = (box: Region): Region => ({ start: kept(box.start, 0), shape: kept(box.shape, 1) });
  const like = await withoutAxes(view, axes, keepsAxes);
  const [target] = await output.define([{ name: reduction, shape: like.shape, dtype, like }]);

  const whole: Sweep = {
    name: reduction,
    shape,
    // An axis of one cell would change which axis is the contiguous one, and with it the order of the additions.
    unit: shape.map((extent, axis) => (axes.includes(axis) ? extent : 2)),
    reads: [{ view }],
    writes: [],
    extraBytes: byteSize(dtype) / count,
    deviceBytes: bytesPerCell(view) + 1 + 32 / count,
  };
  // Lanes keep the memory that any stage has touched, so no stage may fill the budget by itself.
  const budget = { ...context.budget, memory: 0.7 * context.budget.memory };
  const blocks = findTiling(whole, budget)
    ? undefined
    : inBlocks(context, { view, axes, reduction, options, target });
  if (blocks) return { stages: blocks };
  chooseTiling(whole, budget, "the values of one result: a tile");

  const stages: StageWork[] = [];
  const sweep = await regrouped(context, whole, stages, budget);
  const { stage, laneBytes } = chooseTiling(sweep, budget);
  // A chunk of the output may need far more input than a task can hold, so results wait in smaller pieces.
  const chunks = usualChunks(kept(stage.tile, 1), target.type, true);
  const pieces = await context.scratch({
    stage: stages.length,
    name: "results",
    shape: like.shape,
    dtype,
    chunks,
  });
  const run = async (task: number, lane: Lane): Promise<void> => {
    const box = tileAt(shape, stage.tile, task);
    const window = windowAt(shape, stage.tile, box);
    const values = await lane.read(sweep.reads[0].view, window);
    const into = lane.take(dtype, sizeOf(window.shape) / count);
    await lane.compute(window.shape, async () => {
      using result = await REDUCERS[reduction](values, { ...options, ...lane.call });
      await result.read({ into });
    });
    await lane.write(pieces, resultBox(box), crop(into, resultBox(window), resultBox(box)));
  };
  stages.push({ stage: { ...stage, writtenBytes: target.size * byteSize(dtype) }, laneBytes, run });
  return { stages: [...stages, copyStage(copying("store", pieces, target), budget)] };
}
