// The `points` commands that turn one cloud into another.

import { plural } from "../../core/text.ts";
import type { Device } from "../../engine/devices/device.ts";
import type { PointCloud } from "../../formats/points/cloud.ts";
import { clean } from "../../points/clean.ts";
import { cluster } from "../../points/cluster.ts";
import { normals } from "../../points/normals.ts";
import { giveUp } from "../../points/rows.ts";
import { select } from "../../points/select.ts";
import { thin } from "../../points/thin.ts";
import { openDevice } from "../flags.ts";
import { withProgress } from "../progress.ts";
import { type Report, report, stopwatch } from "../report.ts";
import { asMeasured, asStated, eachBatch, readInBatches, readWhole, type StepFlags } from "./step-inputs.ts";
import { type CloudOutputs, type Colouring, planCloudOutputs } from "./step-outputs.ts";

interface Flags extends StepFlags {
  readonly voxel: number;
  readonly centroid?: boolean;
  readonly neighbours?: number;
  readonly sigma?: number;
  readonly radius?: number;
  readonly viewpoint?: number[];
  readonly minPoints?: number;
}

interface Setting {
  readonly source: string;
  readonly flags: Flags;
  /** What every step takes. */
  readonly options: { readonly device: Device; readonly where?: string };
  readonly outputs: CloudOutputs;
}

/** The points that were read, those of the result, and what else the step has to say. */
type Done = { readonly points: number; readonly kept: number } & Partial<Pick<Report, "facts" | "lines">>;

function command(step: (setting: Setting) => Promise<Done>): (source: string, flags: Flags) => Promise<void> {
  return async (source, flags) => {
    const [outputs, device] = [await planCloudOutputs([source], flags), await openDevice(flags)];
    const stop = stopwatch();
    const {
      points,
      kept,
      facts,
      lines = [],
    } = await step({ source, flags, options: { device, where: flags.where }, outputs });
    report(flags, {
      facts: { points, kept, ...facts },
      lines: [
        kept === points ? plural(points, "point") : `kept ${kept} of ${plural(points, "point")}`,
        ...lines,
      ],
      device: device.info,
      seconds: stop(),
      outputs: outputs.paths,
      needsOutput: true,
    });
  };
}

/** For a step that needs every point at once. */
async function inMemory(
  { source, flags, outputs }: Setting,
  step: (cloud: PointCloud) => Promise<PointCloud>,
  colouring?: Colouring,
): Promise<Done & Pick<PointCloud, "attributes">> {
  const cloud = await readWhole(source, flags);
  const result = asStated(await step(giveUp(asMeasured(cloud, flags))), cloud);
  await outputs.write(result, colouring);
  return { points: cloud.shape[0], kept: result.shape[0], attributes: result.attributes };
}

/** Neighbouring clusters have near numbers, and need colours that are far apart. */
const BY_CLUSTER: Colouring = {
  label: "a colour for each cluster",
  colormap: "turbo",
  values: ({ attributes }) =>
    Float32Array.from(attributes.cluster as Int32Array, (label) =>
      label < 0 ? Number.NaN : (0.3 + label * 0.618034) % 1,
    ),
};

export const STEPS = {
  select: command(async ({ source, flags, options: { device, where }, outputs }) => {
    const file = await readInBatches(source, flags);
    let kept = 0;
    const batches = async function* (): AsyncGenerator<PointCloud> {
      kept = 0;
      for await (const batch of file) {
        const chosen = where === undefined ? batch : await select(batch, where, { device });
        kept += chosen.shape[0];
        yield chosen;
      }
    };
    if (outputs.paths.length > 0)
      await outputs.write({ extent: file.extent, [Symbol.asyncIterator]: batches });
    else for await (const _ of batches());
    return { points: file.count, kept };
  }),

  thin: command(async ({ source, flags, options, outputs }) => {
    const [file, { voxel, centroid }] = [await readInBatches(source, flags), flags];
    const thinned = await thin(
      eachBatch(file, (batch) => asMeasured(batch, flags)),
      { ...options, voxel, centroid },
    );
    await outputs.write(asStated(thinned, file.empty));
    return { points: file.count, kept: thinned.shape[0] };
  }),

  clean: command((setting) => {
    const { neighbours: k, sigma } = setting.flags;
    return inMemory(setting, (cloud) =>
      withProgress((onProgress) => clean(cloud, { ...setting.options, k, sigma, onProgress }), "point"),
    );
  }),

  normals: command(async (setting) => {
    const { neighbours: k, radius, viewpoint } = setting.flags;
    const { attributes, ...done } = await inMemory(
      setting,
      (cloud) =>
        withProgress(
          (onProgress) => normals(cloud, { ...setting.options, k, radius, viewpoint, onProgress }),
          "point",
        ),
      { label: "nz", values: ({ attributes }) => attributes.nz },
    );
    let missing = 0;
    for (let row = 0; row < done.kept; row++) if (Number.isNaN(attributes.nz[row])) missing++;
    return {
      ...done,
      facts: { missing },
      lines: missing > 0 ? [`${missing} without a plane, and so with NaN`] : [],
    };
  }),

  cluster: command(async (setting) => {
    const { radius, minPoints } = setting.flags;
    const options = { ...setting.options, radius: radius as number, minPoints };
    const { attributes, ...done } = await inMemory(setting, (cloud) => cluster(cloud, options), BY_CLUSTER);
    let [clusters, noise] = [0, 0];
    for (const label of attributes.cluster as Int32Array) {
      clusters = Math.max(clusters, label + 1);
      if (label < 0) noise++;
    }
    return {
      ...done,
      facts: { clusters, noise },
      lines: [`${plural(clusters, "cluster")}, and ${plural(noise, "point")} of noise`],
    };
  }),
};
