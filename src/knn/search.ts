// Launches searches over prepared clouds.

import { fail } from "../core/errors.ts";
import { ceilDiv, roundUp } from "../core/numbers.ts";
import type { ProgressHandler } from "../core/progress.ts";
import { formatBytes } from "../core/text.ts";
import type { Call } from "../engine/arrays/call.ts";
import { fillLaunch } from "../engine/arrays/fill.ts";
import type { Launch } from "../engine/devices/backend.ts";
import { groupSizeOf, lanesOf } from "../engine/language/record.ts";
import {
  type Arguments,
  type Declared,
  type Kernel,
  launcher,
  type Typed,
  typed,
} from "../engine/memory/launch.ts";
import { bytesOf, type Resident } from "../engine/memory/storage.ts";
import type { Pending } from "../engine/primitives/sort/sort.ts";
import { LEAF } from "./kernels/layout.ts";
import { fillMatrix, findNearest, type NearestSpec } from "./kernels/nearest.ts";
import { Scene, type SceneArguments, type SceneSpec, type WalkArguments } from "./kernels/packet.ts";
import { lanesFor, packetCost, type Sizes, type Variant } from "./methods.ts";
import type { NeighbourFill } from "./options.ts";
import { cloudArguments } from "./packed.ts";
import type { Planned, Prepared } from "./problem.ts";
import { kindOf, metricArguments, type Space } from "./space.ts";

/** In a core's nanoseconds: short enough for a progress bar. */
const PART_COST = { cores: 1e8, groups: 2e10 };

/** A kernel over the packets of a scene. */
export interface Pass<Inputs extends Arguments, Outputs extends Arguments>
  extends Pick<Kernel<Inputs, Outputs>, "name" | "lanes" | "groupSize" | "inputs" | "outputs">,
    WalkArguments {
  /** Its values are the kernel's key, so it must hold all that the body depends on. */
  readonly spec: SceneSpec;
  readonly walk: Variant["walk"];
  readonly sizes: Sizes;
  readonly resultBytes: number;
  readonly onProgress?: ProgressHandler;
  readonly body: (scene: Scene, args: Declared<Inputs> & Declared<Outputs>) => void;
}

function packetsOf({ queries }: Prepared, lanes: number): number {
  return ceilDiv(Math.min(queries.size, queries.layout.slots), lanes);
}

/** One launch over all packets, or several if its progress is reported. */
export async function passLaunches<Inputs extends Arguments, Outputs extends Arguments>(
  call: Call,
  prepared: Prepared,
  pass: Pass<Inputs, Outputs>,
): Promise<Launch[]> {
  const { queries, targets, space } = prepared;
  const { name, spec, walk, sizes, reach, matrix } = pass;
  const { target, info } = call.backend;
  const { dtype } = space;
  const [lanes, groupSize] = [lanesOf(target, { dtype, lanes: pass.lanes }), groupSizeOf(target, pass)];
  // A workgroup that shares tiles must stay within one cloud.
  const perCloud = roundUp(packetsOf(prepared, lanes), walk === "tiled" ? groupSize : 1);
  const sceneFrom = (first: number): SceneArguments => ({
    queries: cloudArguments(queries),
    targets: cloudArguments(targets),
    metric: metricArguments(space),
    packets: [first, perCloud, queries.size],
    reach,
    matrix,
  });
  const launchPart = await launcher(call, {
    name,
    key: Object.values(spec).join(),
    dtype,
    lanes,
    groupSize,
    lasting: true,
    inputs: { scene: sceneFrom(0), read: pass.inputs },
    outputs: { written: pass.outputs },
    body: (k, { scene, read, written }) =>
      pass.body(new Scene(k, spec, scene), {
        ...(read as Declared<Inputs>),
        ...(written as Declared<Outputs>),
      }),
  });

  const [total, cost] = [sizes.clouds * perCloud, packetCost(walk, lanes, sizes)];
  const most = pass.onProgress ? PART_COST[info.software ? "cores" : target.schedule] : Infinity;
  const part = Math.min(total, roundUp(Math.max(most / cost, 4 * info.threads), groupSize));
  const bytes = bytesOf(queries.points) + bytesOf(targets.points) + pass.resultBytes;
  const launches: Launch[] = [];
  for (let first = 0; first < total; first += part) {
    const size = Math.min(part, total - first);
    const work = { size, cost, bytes: (bytes * size) / total };
    launches.push(launchPart(work, first > 0 ? { scene: sceneFrom(first) } : undefined));
  }
  return launches;
}

/** Runs what is pending and then a pass. */
export async function runPass<Inputs extends Arguments, Outputs extends Arguments>(
  call: Call,
  prepared: Prepared,
  pass: Pass<Inputs, Outputs>,
  before: Pending,
): Promise<void> {
  const launches = await passLaunches(call, prepared, pass);
  if (pass.onProgress) {
    const total = pass.sizes.clouds * pass.sizes.queries;
    await call.run(before.launches);
    for (const [n, launch] of launches.entries()) {
      await call.run([launch]);
      await call.backend.finish?.();
      pass.onProgress({ done: Math.round((total * (n + 1)) / launches.length), total });
    }
  } else await call.run([...before.launches, ...launches]);
  for (const spare of before.spares) call.drop(spare);
}

export interface NearestJob {
  readonly pairs?: SceneSpec["pairs"];
  /** Keep the lowest rows within the radius, and leave their distances to `measureByRow`. */
  readonly byRow?: boolean;
  /** Only distances below this count. */
  readonly radius?: number;
  readonly fill: Required<NeighbourFill>;
  /** In the precision of the search. */
  readonly distances: Resident;
  readonly indices: Resident;
  readonly onProgress?: ProgressHandler;
}

/** How many leaves' widths from the packet's first lane another may lie and still go along, at K = 1. */
const REACH = 2;

function reachFor({ dtype, p }: Space, { count, axes }: Sizes): Typed {
  const reach = REACH * Math.max(1, count / LEAF) ** (1 / axes);
  return typed(dtype, p === 2 ? reach ** 2 : reach);
}

export async function searchNearest(
  call: Call,
  { variant, sizes, prepared }: Planned,
  job: NearestJob,
): Promise<void> {
  const { distances, indices, radius = Infinity, fill } = job;
  const { space } = prepared;
  const { dtype } = space;
  const spec: NearestSpec = Object.assign(kindOf(space), variant, {
    pairs: job.pairs ?? "all",
    byRow: job.byRow ?? false,
  });
  const [launches, spares] = [[...prepared.launches], [...prepared.spares]];
  if (prepared.queries.counts)
    launches.push(
      await fillLaunch(call, distances, fill.distance),
      await fillLaunch(call, indices, fill.index),
    );
  const matrix = variant.walk === "matrix" ? await allocateMatrix(call, prepared) : undefined;
  if (matrix) {
    const { fixedAxes, pairs } = spec;
    launches.push(
      ...(await passLaunches(call, prepared, {
        name: "distance matrix",
        spec: { ...kindOf(space), fixedAxes, pairs },
        walk: "brute",
        sizes,
        inputs: {},
        outputs: { matrix },
        resultBytes: bytesOf(matrix),
        body: (scene, { matrix }) => fillMatrix(scene, matrix),
      })),
    );
    spares.push(matrix);
  }
  await runPass(
    call,
    prepared,
    {
      name: `nearest by ${variant.walk}`,
      spec,
      lanes: lanesFor(call.backend, variant, sizes, dtype),
      groupSize: 128,
      walk: variant.walk,
      sizes,
      reach: reachFor(space, sizes),
      matrix,
      inputs: {
        radius: radius < Infinity ? typed(dtype, radius) : undefined,
        count: sizes.count,
        missingDistance: typed(dtype, fill.distance),
        missingIndex: typed("int32", job.byRow ? -1 : fill.index),
      },
      outputs: { distances, indices },
      resultBytes: bytesOf(distances) + bytesOf(indices),
      onProgress: job.onProgress,
      body: (scene, args) => findNearest(scene, spec, args),
    },
    { launches, spares },
  );
}

function allocateMatrix(call: Call, prepared: Prepared): Promise<Resident> {
  const [{ clouds, slots }, { dtype }] = [prepared.targets.layout, prepared.space];
  const lanes = lanesOf(call.backend.target, { dtype });
  const matrix = { shape: [clouds, packetsOf(prepared, lanes), slots, lanes], dtype };
  if (bytesOf(matrix) >= 2 ** 32)
    fail(
      "LIMIT_EXCEEDED",
      `The naive method needs a matrix of ${formatBytes(bytesOf(matrix))}; its limit is 4 GiB. Use another.`,
    );
  return call.allocate(matrix.shape, matrix.dtype);
}
