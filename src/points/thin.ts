import { checkPositive } from "../core/checks.ts";
import { convertData } from "../core/dtypes.ts";
import { operation } from "../engine/arrays/call.ts";
import type { PointBatches } from "../formats/points/batches.ts";
import type { PointCloud } from "../formats/points/cloud.ts";
import { type Cloud, noteSkipped, withNotes } from "./cloud.ts";
import { checkProjected, frameFor } from "./lengths.ts";
import { Pile } from "./rows.ts";
import { openBatches, type StepOptions } from "./step.ts";
import { Voxels } from "./voxels.ts";

/** The options of `thin`. */
export interface ThinOptions extends StepOptions {
  /** The side of a voxel, in the unit of x. A point is in voxel `floor(coordinate / voxel)`. */
  readonly voxel: number;
  /** Moves each point that is kept to the mean of its voxel's points. It keeps its attributes. */
  readonly centroid?: boolean;
}

/**
 * From each voxel, the point nearest its centre, and the lowest row among equals. They keep their order and every attribute.
 * Batches, as from `openPoints`, take memory in proportion to the result.
 */
export function thin(cloud: Cloud | PointBatches, options: ThinOptions): Promise<PointCloud> {
  return operation(
    "thin",
    options,
    ["voxel", "centroid", "where"],
    async (call, { voxel, centroid = false, where }) => {
      checkPositive("voxel", voxel);
      let notes: readonly string[] = [];
      let pile!: Pile;
      let voxels!: Voxels;
      for await (const batch of openBatches(call, cloud, where, [3, 2])) {
        if (!voxels) {
          checkProjected("thin", "the cloud", batch);
          const frame = frameFor({ "the cloud": batch });
          [voxels, pile, notes] = [
            new Voxels(voxel, frame.scales[0], centroid),
            new Pile(batch),
            frame.notes,
          ];
        }
        const first = voxels.listed;
        voxels.add(batch.data);
        pile.add(batch, voxels.closeUp(first));
        // In a file without order, later batches displace most of the earlier points.
        if (voxels.listed > 2 * voxels.count) pile.keep(voxels.closeUp(0));
      }
      if (voxels.listed > voxels.count) pile.keep(voxels.closeUp(0));
      const thinned = pile.cloud;
      const data = centroid ? (convertData(voxels.centroids(), thinned.dtype) as Float64Array) : thinned.data;
      return withNotes({ ...thinned, data }, [...notes, ...noteSkipped(voxels.skipped)]);
    },
  );
}
