// Trees over clouds, and passes that use each query's neighbours as they are found.

import { byteSize } from "../core/dtypes.ts";
import type { ProgressHandler } from "../core/progress.ts";
import type { HostArray } from "../core/source.ts";
import type { Call } from "../engine/arrays/call.ts";
import { fill } from "../engine/arrays/fill.ts";
import type { Arguments } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { realOf } from "../engine/memory/transfer.ts";
import { chooseVariant, lanesFor } from "../knn/methods.ts";
import type { Packed } from "../knn/packed.ts";
import { type Given, type Planned, Problem } from "../knn/problem.ts";
import { type NearestJob, type Pass, runPass, searchNearest } from "../knn/search.ts";
import { kindOf, type Space } from "../knn/space.ts";

export interface Tree {
  readonly packed: Packed;
  readonly space: Space;
  /** The points in it: all but those that are not finite. */
  readonly count: number;
}

export async function plant(call: Call, points: HostArray, sphere?: number): Promise<Tree> {
  const given: Given = ["the cloud", { data: points.data, shape: points.shape }];
  const options = { dtype: realOf(call.backend.target), sphere, skipNonFinite: true };
  const { space, targets, launches, spares } = await new Problem(call, given, given, options).prepare(true);
  await call.run(launches);
  for (const spare of spares) call.drop(spare);
  return { packed: targets, space, count: targets.counts?.[0] ?? targets.size };
}

export function fell(call: Call, { packed }: Tree): void {
  call.drop(packed.points);
  call.drop(packed.rows);
}

/** `planes` values for each row of the tree's cloud. The rows that it left out hold `missing`. */
export async function allocateByRow(
  call: Call,
  { packed, count }: Tree,
  planes: number,
  dtype: Resident["dtype"],
  missing: number,
  given?: Resident,
): Promise<Resident> {
  const array = given ?? (await call.allocate([planes, packed.size], dtype));
  if (count < packed.size) await fill(call, array, missing);
  return array;
}

function plan({ backend }: Call, queries: Tree, targets: Tree, count: number): Planned {
  const { space, packed } = targets;
  const sizes = {
    clouds: 1,
    queries: queries.packed.size,
    targets: packed.size,
    axes: packed.layout.axes,
    count,
    dtype: space.dtype,
    hasIndex: true,
  };
  const prepared = { space, queries: queries.packed, targets: packed, launches: [], spares: [] };
  return { variant: chooseVariant(backend, "tree", sizes), sizes, prepared };
}

interface Visit<Inputs extends Arguments, Outputs extends Arguments>
  extends Pick<Pass<Inputs, Outputs>, "name" | "lanes" | "inputs" | "outputs" | "body"> {
  /** Whatever else the body depends on. */
  readonly key?: number | string;
  /** Roughly how many neighbours a query has. */
  readonly count?: number;
  readonly onProgress?: ProgressHandler;
}

export function overNeighbours<Inputs extends Arguments, Outputs extends Arguments>(
  call: Call,
  queries: Tree,
  targets: Tree,
  { key, count = 16, ...kernel }: Visit<Inputs, Outputs>,
): Promise<void> {
  const { variant, sizes, prepared } = plan(call, queries, targets, count);
  const { space } = prepared;
  const spec = { ...kindOf(space), fixedAxes: variant.fixedAxes, pairs: "all", key } as const;
  const pass = {
    ...kernel,
    spec,
    walk: variant.walk,
    sizes,
    lanes: kernel.lanes ?? lanesFor(call.backend, variant, { ...sizes, targets: 0 }, space.dtype),
    groupSize: 128,
    resultBytes: sizes.queries * byteSize(space.dtype),
  };
  return runPass(call, prepared, pass, prepared);
}

export type Nearest = Pick<NearestJob, "indices" | "distances">;

export async function allocateNearest(call: Call, { packed, space }: Tree): Promise<Nearest> {
  const [indices, distances] = await call.allocateLike([
    { shape: [packed.size], dtype: "int32" },
    { shape: [packed.size], dtype: space.dtype },
  ]);
  return { indices, distances };
}

/** The row of each query's nearest target, or -1 if none is nearer than `radius`. */
export function findNearest(
  call: Call,
  queries: Tree,
  targets: Tree,
  radius: number,
  into: Nearest,
): Promise<void> {
  const job = { ...into, radius, fill: { index: -1, distance: Infinity } };
  return searchNearest(call, plan(call, queries, targets, 1), job);
}
