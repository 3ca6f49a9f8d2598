// Clouds in the layout that kernels search.

import { fail } from "../core/errors.ts";
import type { Call } from "../engine/arrays/call.ts";
import { load } from "../engine/arrays/elementwise.ts";
import type { Launch } from "../engine/devices/backend.ts";
import { launch, typed } from "../engine/memory/launch.ts";
import { bytesOf, type Resident } from "../engine/memory/storage.ts";
import { readResident } from "../engine/memory/transfer.ts";
import { nearBox, wrapsRoughly } from "./box.ts";
import { type Cloud, readLengths, screeningFor, screenRows } from "./cloud.ts";
import {
  type CloudArguments,
  Clouds,
  type Layout,
  layoutOf,
  pointsLength,
  rowsLength,
} from "./kernels/layout.ts";
import { isTooFine, packPoints, SIGNS } from "./kernels/pack.ts";
import type { Space } from "./space.ts";
import { unitVectors } from "./unit-vectors.ts";

export interface Packed {
  readonly layout: Layout;
  readonly points: Resident;
  readonly rows: Resident;
  /** Rows in each of the caller's clouds. */
  readonly size: number;
  /** How many of each cloud's rows have slots, unless all do. */
  readonly counts: Int32Array | undefined;
}

/** Kernels that are not searches unroll only the commonest numbers of axes, which saves compiling. */
export function commonAxes({ axes }: Pick<Layout, "axes">): number | undefined {
  return axes === 2 || axes === 3 ? axes : undefined;
}

export function cloudArguments({ layout, points, rows }: Packed): CloudArguments {
  return { points, rows, layout: [layout.axes, layout.clouds, layout.slots, layout.stride, layout.leaves] };
}

export interface Order {
  readonly cloud: Cloud;
  readonly withTree: boolean;
}

interface Packing {
  readonly cloud: Cloud;
  source: Resident;
  readonly lengths: Int32Array | undefined;
  packed: Packed;
}

/** Returns "widen" if the points are too far out or too fine for float32 and the device has float64. */
export async function pack(
  call: Call,
  orders: readonly Order[],
  space: Space,
  skipNonFinite: boolean,
): Promise<Packed[] | "widen"> {
  const { dtype } = space;
  const onSphere = space.sphere !== undefined;
  const packings: Packing[] = [];
  for (const { cloud, withTree } of orders) {
    const { clouds, size } = cloud;
    const layout = layoutOf(clouds, size, onSphere ? 3 : cloud.columns, withTree);
    const lengths = cloud.lengths && (await readLengths(cloud.lengths, clouds, size));
    const source = await loadCloud(call, cloud, space);
    const points = await call.allocate([pointsLength(layout)], dtype);
    const rows = await call.allocate([rowsLength(layout)], "int32");
    const packing = { cloud, source, lengths, packed: { layout, points, rows, size, counts: undefined } };
    if (lengths)
      await select(
        call,
        packing,
        chooseRows(layout, lengths, () => true),
      );
    packings.push(packing);
  }

  const screening = screeningFor(call.backend.target, space, skipNonFinite);
  const signs = await tryPacking(call, packings, space);
  if (screening.canWiden && isTooFine(signs)) return "widen";
  if (signs[SIGNS.unsound]) {
    for (const packing of packings) {
      const { cloud, packed } = packing;
      const lengths = packing.lengths ?? (await readLengths(undefined, cloud.clouds, cloud.size));
      const sound = await screenRows(cloud, lengths, screening);
      if (sound === "widen") return sound;
      await select(
        call,
        packing,
        chooseRows(packed.layout, lengths, (n, row) => sound[n * cloud.size + row] === 1),
      );
    }
  }
  const blurred = signs[SIGNS.far] ? packings.filter(({ cloud }) => wrapsRoughly(cloud.points, space)) : [];
  for (const packing of blurred) {
    dropSource(call, packing);
    packing.source = await load(call, await nearBox(packing.cloud.points, space.periods), dtype);
  }
  if (
    (signs[SIGNS.unsound] || blurred.length > 0) &&
    (await tryPacking(call, packings, space))[SIGNS.unsound]
  )
    fail("INVALID_ARGUMENT", "The points were changed during the call.");
  for (const packing of packings) dropSource(call, packing);
  return packings.map(({ packed }) => packed);
}

/** The rows of a cloud, as they are searched. */
export async function loadCloud(call: Call, cloud: Cloud, { dtype, metric }: Space): Promise<Resident> {
  const source = await load(call, cloud.points, dtype);
  if (metric !== "cosine") return source;
  const units = await unitVectors(call, source);
  dropSource(call, { cloud, source });
  return units;
}

function dropSource(call: Call, { cloud, source }: Pick<Packing, "cloud" | "source">): void {
  if (source.storage !== cloud.points.handle?.storage) call.drop(source);
}

/** Returns the signs that the kernel raised. */
async function tryPacking(call: Call, packings: readonly Packing[], space: Space): Promise<Int32Array> {
  const { dtype, periods } = space;
  const onSphere = space.sphere !== undefined;
  const signs = await call.allocateZeros([SIGNS.count + 2 * periods.length], "int32");
  const launches: Launch[] = [];
  for (const { packed, source } of packings) {
    const { layout, size } = packed;
    const [fixedAxes, selects] = [commonAxes(layout), packed.counts !== undefined];
    launches.push(
      await launch(call, {
        name: "pack",
        key: `${fixedAxes} ${selects} ${onSphere}`,
        lasting: true,
        dtype,
        inputs: { source, size, periods: typed(dtype, periods) },
        outputs: { into: cloudArguments(packed), signs },
        size: layout.clouds * layout.slots,
        cost: onSphere ? 30 : 0.6 * layout.axes,
        bytes: 2 * bytesOf(source),
        body: (k, args) =>
          packPoints(k, { dtype, selects, onSphere }, new Clouds(args.into, fixedAxes), args),
      }),
    );
  }
  await call.run(launches);
  return (await readResident(call.backend, signs)) as Int32Array;
}

async function select(call: Call, packing: Packing, chosen: Int32Array): Promise<void> {
  const { layout, rows } = packing.packed;
  packing.packed = { ...packing.packed, counts: chosen.slice(layout.clouds * layout.slots) };
  await call.backend.allocator.write(rows.storage.buffer, chosen);
}

/** The row of each slot, then the count of each cloud. */
function chooseRows(
  { clouds, slots }: Layout,
  lengths: Int32Array,
  keeps: (cloud: number, row: number) => boolean,
): Int32Array {
  const chosen = new Int32Array(clouds * (slots + 1));
  for (let cloud = 0; cloud < clouds; cloud++) {
    let count = 0;
    for (let row = 0; row < lengths[cloud]; row++)
      if (keeps(cloud, row)) chosen[cloud * slots + count++] = row;
    chosen[clouds * slots + cloud] = count;
  }
  return chosen;
}
