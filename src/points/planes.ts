import type { ProgressHandler } from "../core/progress.ts";
import type { Call } from "../engine/arrays/call.ts";
import { typed } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { capacityFor } from "./kernels/least.ts";
import { planesOfNearest, planesWithin } from "./kernels/planes.ts";
import type { Measured } from "./lengths.ts";
import { allocateByRow, overNeighbours, type Tree } from "./neighbours.ts";

export interface PlaneFit {
  /** The `k` nearest, unless there is a radius. */
  readonly k?: number;
  readonly radius?: number;
  /** How many of the values that `PLANE` lists. */
  readonly wanted: number;
  /** Normals are turned toward it, or else toward +z. */
  readonly viewpoint?: readonly number[];
  readonly rounding: Measured["rounding"];
  /** Where the result goes, if not in memory of its own. */
  readonly into?: Resident;
  readonly onProgress?: ProgressHandler;
}

export const USUAL_NEIGHBOURS = 16;

/** The plane of the targets around each query, as float32 of shape `[wanted, P]`. It is NaN where there is none. */
export async function fitPlanes(call: Call, queries: Tree, targets: Tree, fit: PlaneFit): Promise<Resident> {
  const { k = USUAL_NEIGHBOURS, radius, wanted, viewpoint, onProgress } = fit;
  const { dtype } = targets.space;
  const planes = await allocateByRow(call, queries, wanted, "float32", Number.NaN, fit.into);
  const isSelf = queries === targets;
  const capacity = radius === undefined ? capacityFor(k + 1) : undefined;
  await overNeighbours(call, queries, targets, {
    name: "fit planes",
    key: capacity && `${capacity} ${isSelf}`,
    lanes: capacity && !isSelf ? 1 : undefined,
    count: k,
    onProgress,
    inputs: {
      size: queries.packed.size,
      wanted,
      count: k,
      radius: typed(dtype, radius ?? 0),
      toward: typed(dtype, viewpoint ? [...viewpoint, 1] : [0, 0, 1, 0]),
      rounding: typed(dtype, fit.rounding),
    },
    outputs: { planes },
    body: (scene, args) =>
      capacity
        ? planesOfNearest(scene, capacity, args.count, isSelf, args)
        : planesWithin(scene, args.radius, args),
  });
  return planes;
}
