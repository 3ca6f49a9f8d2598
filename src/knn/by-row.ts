import type { Call } from "../engine/arrays/call.ts";
import { launchOf } from "../engine/memory/programs.ts";
import { bytesOf } from "../engine/memory/storage.ts";
import { locateRows, measureFound } from "./kernels/found.ts";
import type { SceneSpec } from "./kernels/packet.ts";
import { asTargets, commonAxes } from "./packed.ts";
import type { Planned } from "./problem.ts";
import { type NearestJob, passLaunches } from "./search.ts";
import { kindOf } from "./space.ts";
/** Finds the distances that a search by row leaves out. */
export async function measureByRow(
  call: Call,
  { prepared, sizes }: Planned,
  { indices, distances, fill }: NearestJob,
): Promise<void> {
  const { targets, space } = prepared;
  const { dtype } = space;
  const spec: SceneSpec = { ...kindOf(space), fixedAxes: commonAxes(targets.layout), pairs: "all" };
  const [locate, measure] = await Promise.all([
    call.program(`locate ${dtype}`, () => ({ name: "locate rows", body: (k) => locateRows(k, dtype) })),
    call.program(`found ${Object.values(spec)}`, () => ({
      name: "measure",
      dtype,
      lanes: 1,
      body: (k) => measureFound(k, spec),
    })),
  ]);
  const { clouds, slots } = targets.layout;
  const places = await call.allocate([clouds, slots], "int32");
  const bindings = {
    places: places.storage,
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
  await call.run([
    launchOf(
      locate,
      { ...asTargets(targets), ...bindings },
      { size: clouds * slots, cost: 3, bytes: 2 * bytesOf(places) },
    ),
    ...passLaunches(call, prepared, pass),
  ]);
}
