import type { Call } from "../engine/arrays/call.ts";
import type { Launch } from "../engine/devices/backend.ts";
import { launch, typed } from "../engine/memory/launch.ts";
import { bytesOf, type Resident } from "../engine/memory/storage.ts";
import { locateRows, measureFound } from "./kernels/found.ts";
import { Clouds } from "./kernels/layout.ts";
import { cloudArguments, commonAxes, type Packed } from "./packed.ts";
import type { Planned } from "./problem.ts";
import { type NearestJob, passLaunches } from "./search.ts";
import { kindOf } from "./space.ts";

/** Where each row of the targets lies in its cloud's slots. Those of rows that have none are left as they were. */
export function locatingLaunch(call: Call, targets: Packed, places: Resident): Promise<Launch> {
  const { clouds, slots } = targets.layout;
  return launch(call, {
    name: "locate rows",
    inputs: { of: cloudArguments(targets), size: targets.size },
    outputs: { places },
    size: clouds * slots,
    cost: 3,
    bytes: 8 * clouds * slots,
    body: (k, { of, places, size }) => locateRows(k, new Clouds(of), places, size),
  });
}

/** Finds the distances that a search by row leaves out. */
export async function measureByRow(
  call: Call,
  { prepared, sizes }: Planned,
  { indices, distances, fill }: NearestJob,
): Promise<void> {
  const { targets, space } = prepared;
  const places = await call.allocate([targets.layout.clouds, targets.size], "int32");
  const [locating, measuring] = await Promise.all([
    locatingLaunch(call, targets, places),
    passLaunches(call, prepared, {
      name: "measure",
      spec: { ...kindOf(space), fixedAxes: commonAxes(targets.layout), pairs: "all" },
      lanes: 1,
      walk: "brute",
      sizes: { ...sizes, targets: sizes.count, count: 1 },
      inputs: { places, size: targets.size, count: sizes.count, missingIndex: typed("int32", fill.index) },
      outputs: { indices, distances },
      resultBytes: bytesOf(distances),
      body: measureFound,
    }),
  ]);
  await call.run([locating, ...measuring]);
}
