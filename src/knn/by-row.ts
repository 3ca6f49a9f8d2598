import type { FloatType } from "../core/dtypes.ts";
import type { Call } from "../engine/arrays/call.ts";
import type { Launch } from "../engine/devices/backend.ts";
import { launchOf } from "../engine/memory/programs.ts";
import { bytesOf, type Resident } from "../engine/memory/storage.ts";
import { locateRows, measureFound } from "./kernels/found.ts";
import type { SceneSpec } from "./kernels/packet.ts";
import { asTargets, commonAxes, type Packed } from "./packed.ts";
import type { Planned } from "./problem.ts";
import { type NearestJob, passLaunches } from "./search.ts";
import { kindOf } from "./space.ts";

/** Where each row of the targets lies in its cloud's slots. Those of rows that have none are left as they were. */
export async function locatingLaunch(call: Call, targets: Packed, places: Resident): Promise<Launch> {
  const dtype = targets.points.dtype as FloatType;
  const program = await call.program(`locate ${dtype}`, () => ({
    name: "locate rows",
    body: (k) => locateRows(k, dtype),
  }));
  const { clouds, slots } = targets.layout;
  return launchOf(
    program,
    { ...asTargets(targets), places: places.storage, size: targets.size },
    { size: clouds * slots, cost: 3, bytes: 8 * clouds * slots },
  );
}

/** Finds the distances that a search by row leaves out. */
export async function measureByRow(
  call: Call,
  { prepared, sizes }: Planned,
  { indices, distances, fill }: NearestJob,
): Promise<void> {
  const { targets, space } = prepared;
  const { dtype } = space;
  const spec: SceneSpec = { ...kindOf(space), fixedAxes: commonAxes(targets.layout), pairs: "all" };
  const places = await call.allocate([targets.layout.clouds, targets.size], "int32");
  const [locating, measure] = await Promise.all([
    locatingLaunch(call, targets, places),
    call.program(`found ${Object.values(spec)}`, () => ({
      name: "measure",
      dtype,
      lanes: 1,
      body: (k) => measureFound(k, spec),
    })),
  ]);
  const bindings = {
    places: places.storage,
    size: targets.size,
    indices: indices.storage,
    distances: distances.storage,
    count: sizes.count,
    "missing index": fill.index,
  };
  const pass = {
    program: measure,
    walk: "brute",
    sizes: { ...sizes, targets: sizes.count, count: 1 },
    bindings,
    resultBytes: bytesOf(distances),
  } as const;
  await call.run([locating, ...passLaunches(call, prepared, pass)]);
}
