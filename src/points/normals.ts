import { checkInteger, checkPositive, refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import type { ProgressHandler } from "../core/progress.ts";
import { sizeOf } from "../core/shapes.ts";
import { operation } from "../engine/arrays/call.ts";
import { fillThrough } from "../engine/memory/transfer.ts";
import { roomFor } from "../formats/points/assemble.ts";
import type { PointCloud } from "../formats/points/cloud.ts";
import { type Cloud, namedRows, noteSkipped, withAttributes, withNotes } from "./cloud.ts";
import { PLANE } from "./kernels/planes.ts";
import { checkProjected, measure } from "./lengths.ts";
import { plant } from "./neighbours.ts";
import { fitPlanes } from "./planes.ts";
import { openCloud, type StepOptions } from "./step.ts";

/** The options of `normals`. */
export interface NormalsOptions extends StepOptions {
  /** The nearest points that a plane is fitted to, the point included, and the lowest rows among equals: 16 by default. */
  readonly k?: number;
  /** Fits all the points within this distance instead. Those at exactly this distance count. */
  readonly radius?: number;
  /** The x, y and z toward which normals are turned, such as the scanner's. The default is +z. */
  readonly viewpoint?: readonly number[];
  /** Counts points. */
  readonly onProgress?: ProgressHandler;
}

const ADDED = PLANE.slice(0, 4);

/**
 * The cloud with the float32 attributes `nx`, `ny`, `nz` and `curvature`, from the covariance of each point's neighbours.
 * The curvature is the least eigenvalue over the sum of the three. All are NaN where the neighbours are fewer than three,
 * or lie on a line.
 */
export function normals(cloud: Cloud, options: NormalsOptions = {}): Promise<PointCloud> {
  return operation(
    "normals",
    options,
    ["k", "radius", "viewpoint", "where", "onProgress"],
    async (call, options) => {
      const { k, radius, onProgress } = options;
      if (k !== undefined && radius !== undefined) fail("INVALID_ARGUMENT", "Give k or radius, not both.");
      if (k !== undefined) checkInteger("k", k, 3, LIMITS.surfaceNeighbours);
      if (radius !== undefined) checkPositive("radius", radius);
      const place = options.viewpoint && [...options.viewpoint];
      if (place && !(place.length === 3 && place.every(Number.isFinite)))
        refuse("viewpoint", "x, y and z", place);

      const given = await openCloud(call, cloud, options.where, [3]);
      checkProjected("normals", "the cloud", given);
      const { clouds, scales, origin, rounding, notes } = await measure(call, { "the cloud": given });
      const viewpoint = place?.map((value, axis) => value * scales[0][axis] - origin[axis]);
      const tree = await plant(call, clouds[0]);
      const shape = [ADDED.length, given.shape[0]];
      const data = roomFor("float32", sizeOf(shape));
      const fit = { k, radius, viewpoint, rounding, onProgress, wanted: ADDED.length };
      await fillThrough(call, data, shape, (into) => fitPlanes(call, tree, tree, { ...fit, into }));
      const skipped = noteSkipped(given.shape[0] - tree.count, "given no normal");
      return withNotes(withAttributes(given, namedRows({ data, shape }, ADDED)), [...notes, ...skipped]);
    },
  );
}
