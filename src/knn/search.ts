// Launches searches over prepared clouds.

import { fail } from "../core/errors.ts";
import { ceilDiv, roundUp } from "../core/numbers.ts";
import type { ProgressHandler } from "../core/progress.ts";
import { formatBytes } from "../core/text.ts";
import type { Call } from "../engine/arrays/call.ts";
import { fillLaunch } from "../engine/arrays/fill.ts";
import type { Launch, Program } from "../engine/devices/backend.ts";
import { type Bindings, launchOf } from "../engine/memory/programs.ts";
import { bytesOf, type Resident } from "../engine/memory/storage.ts";
import { LEAF } from "./kernels/layout.ts";
import { fillMatrix, findNearest, type NearestSpec } from "./kernels/nearest.ts";
import type { SceneSpec } from "./kernels/packet.ts";
import { lanesFor, packetCost, type Sizes, type Variant } from "./methods.ts";
import type { NeighbourFill } from "./options.ts";
import { asQueries, asTargets } from "./packed.ts";
import type { Planned, Prepared } from "./problem.ts";
import { kindOf, metricBindings } from "./space.ts";
import type { Pending } from "./tree.ts";

/** In a core's nanoseconds: short enough for a progress bar, and for a GPU's watchdog. */
const PART_COST = { reported: 1e8, gpu: 2e9 };

export interface Pass {
  readonly program: Program;
  readonly walk: Variant["walk"];
  readonly sizes: Sizes;
  readonly bindings: Bindings;
  readonly resultBytes: number;
  readonly onProgress?: ProgressHandler;
}

/** The packets of each cloud. A workgroup that shares tiles must stay within one. */
function packetsOf({ kernel }: Program, walk: Variant["walk"], { queries }: Prepared): number {
  return roundUp(
    ceilDiv(Math.min(queries.size, queries.layout.slots), kernel.lanes),
    walk === "tiled" ? kernel.groupSize : 1,
  );
}

/** One launch over all packets, or several if it would be long. */
export function passLaunches(call: Call, prepared: Prepared, pass: Pass): Launch[] {
  const { queries, targets, space } = prepared;
  const { program, walk, sizes } = pass;
  const perCloud = packetsOf(program, walk, prepared);
  const [total, cost] = [sizes.clouds * perCloud, packetCost(walk, program.kernel.lanes, sizes)];
  const onGpu = call.backend.target.schedule === "groups";
  const most = pass.onProgress && !onGpu ? PART_COST.reported : onGpu ? PART_COST.gpu : Infinity;
  const part = Math.min(
    total,
    roundUp(Math.max(most / cost, 4 * call.backend.info.threads), program.kernel.groupSize),
  );
  const bindings = [asQueries(queries), asTargets(targets), metricBindings(space), pass.bindings];
  const bytes = bytesOf(queries.points) + bytesOf(targets.points) + pass.resultBytes;
  const launches: Launch[] = [];
  for (let first = 0; first < total; first += part) {
    const size = Math.min(part, total - first);
    const packets = [first, perCloud, queries.size];
    launches.push(
      launchOf(program, [...bindings, { packets }], { size, cost, bytes: (bytes * size) / total }),
    );
  }
  return launches;
}

/** Runs what is pending and then a pass. */
export async function runPass(call: Call, prepared: Prepared, pass: Pass, before: Pending): Promise<void> {
  const launches = passLaunches(call, prepared, pass);
  if (pass.onProgress) {
    const total = pass.sizes.clouds * pass.sizes.queries;
    await call.run(before.launches);
    for (const [n, launch] of launches.entries()) {
      await call.run([launch]);
      pass.onProgress({ done: Math.round((total * (n + 1)) / launches.length), total });
    }
  } else await call.run([...before.launches, ...launches]);
  for (const spare of before.spares) call.drop(spare);
}

function sceneKey({ dtype, norm, periodicAxes, onSphere, fixedAxes, pairs }: SceneSpec): string {
  return `${dtype} ${norm} ${periodicAxes} ${onSphere} ${fixedAxes} ${pairs}`;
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

export async function searchNearest(
  call: Call,
  { variant, sizes, prepared }: Planned,
  job: NearestJob,
): Promise<void> {
  const { distances, indices, radius = Infinity, fill } = job;
  const { space } = prepared;
  const spec: NearestSpec = Object.assign(kindOf(space), variant, {
    pairs: job.pairs ?? "all",
    byRow: job.byRow ?? false,
    isBounded: radius < Infinity,
  });
  const lanes = lanesFor(call.backend, variant, sizes, space.dtype);
  const program = await call.program(
    `nearest ${lanes} ${sceneKey(spec)} ${spec.walk} ${spec.list} ${spec.fixedCount} ${spec.byRow} ${spec.isBounded}`,
    () => ({
      name: `nearest by ${variant.walk}`,
      dtype: space.dtype,
      lanes,
      groupSize: 128,
      body: (k) => findNearest(k, spec),
    }),
  );
  const reach = REACH * Math.max(1, sizes.count / LEAF) ** (1 / sizes.axes);
  const bindings: Bindings = {
    distances: distances.storage,
    indices: indices.storage,
    count: sizes.count,
    radius,
    "missing distance": fill.distance,
    "missing index": job.byRow ? -1 : fill.index,
    reach: space.p === 2 ? reach ** 2 : reach,
  };
  const [launches, spares] = [[...prepared.launches], [...prepared.spares]];
  if (prepared.queries.counts)
    launches.push(
      await fillLaunch(call, distances, fill.distance),
      await fillLaunch(call, indices, fill.index),
    );
  if (variant.walk === "matrix") {
    const matrix = await allocateMatrix(call, prepared, program);
    const filler = await call.program(`matrix ${sceneKey(spec)}`, () => ({
      name: "distance matrix",
      dtype: space.dtype,
      body: (k) => fillMatrix(k, spec),
    }));
    bindings.matrix = matrix.storage;
    launches.push(
      ...passLaunches(call, prepared, {
        program: filler,
        walk: "brute",
        sizes,
        bindings,
        resultBytes: bytesOf(matrix),
      }),
    );
    spares.push(matrix);
  }
  const resultBytes = bytesOf(distances) + bytesOf(indices);
  await runPass(
    call,
    prepared,
    { program, walk: variant.walk, sizes, bindings, resultBytes, onProgress: job.onProgress },
    { launches, spares },
  );
}

function allocateMatrix(call: Call, prepared: Prepared, program: Program): Promise<Resident> {
  const { clouds, slots } = prepared.targets.layout;
  const matrix = {
    shape: [clouds, packetsOf(program, "matrix", prepared), slots, program.kernel.lanes],
    dtype: prepared.space.dtype,
  };
  if (bytesOf(matrix) >= 2 ** 32)
    fail(
      "LIMIT_EXCEEDED",
      `The naive method needs a matrix of ${formatBytes(bytesOf(matrix))}; its limit is 4 GiB. Use another.`,
    );
  return call.allocate(matrix.shape, matrix.dtype);
}
