import { byteSize } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { checkOptions } from "../../core/options.ts";
import { broadcastShapes, formatShape, sameShape, sizeOf } from "../../core/shapes.ts";
import type { HostArray } from "../../core/source.ts";
import { map } from "../../engine/arrays/map.ts";
import type { ZarrView } from "../../zarr/view.ts";
import type { Context, Work } from "../kind.ts";
import type { Lane } from "../lane.ts";
import { partFor, sampleOf, tileAt } from "../tiles.ts";
import { bytesPerCell, chooseTiling, unitOf } from "../tiling.ts";

export async function plan({ job, inputs, output, budget, trial }: Context): Promise<Work> {
  checkOptions("map", job.options, ["formula", "params", "dtype"]);
  const { formula, ...options } = job.options as { formula: string };
  const views: ZarrView[] = [];
  for (const name of inputs.names) views.push(await inputs.numbers(name));
  const named = (arrays: readonly HostArray[]): Record<string, HostArray> =>
    Object.fromEntries(inputs.names.map((name, n) => [name, arrays[n]]));
  const shapes = views.map(({ shape }, n) => `${inputs.names[n]} ${formatShape(shape)}`).join(", ");
  const shape =
    broadcastShapes(views.map((view) => view.shape)) ??
    fail("SHAPE_MISMATCH", `These shapes do not broadcast together: ${shapes}.`);
  using tried = await map(named(views.map(sampleOf)), formula, { ...options, device: trial });
  const { dtype } = tried;

  const like = views.find((view) => sameShape(view.shape, shape));
  const [target] = await output.define([{ name: "data", shape, dtype, like }]);
  const { stage, laneBytes } = chooseTiling(
    {
      name: "map",
      shape,
      unit: unitOf(target),
      reads: views.map((view) => ({ view })),
      writes: [target],
      extraBytes: byteSize(dtype),
      deviceBytes: views.reduce((sum, view) => sum + bytesPerCell(view), byteSize(dtype)),
    },
    budget,
  );
  const run = async (task: number, lane: Lane): Promise<void> => {
    const box = tileAt(shape, stage.tile, task);
    const arrays: HostArray[] = [];
    for (const view of views) arrays.push(await lane.read(view, partFor(view.shape, box)));
    const into = lane.take(dtype, sizeOf(box.shape));
    await lane.compute(box.shape, async () => {
      using result = await map(named(arrays), formula, { ...options, ...lane.call });
      await result.read({ into });
    });
    await lane.write(target, box, into);
  };
  return { stages: [{ stage, laneBytes, run }] };
}
