// Clouds in the layout that kernels search.
import { type Call, readResident } from "../arrays/call.ts";
import { load } from "../arrays/elementwise.ts";
import { type Bindings, launchOf } from "../arrays/programs.ts";
import { bytesOf, type Resident } from "../arrays/storage.ts";
import { fail } from "../core/errors.ts";
import { type Cloud, readLengths, screenRows } from "./cloud.ts";
import { type Layout, layoutOf, pointsLength, rowsLength } from "./kernels/layout.ts";
import { type PackSpec, packPoints } from "./kernels/pack.ts";
import { kindOf, type Space } from "./space.ts";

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

export function bindingsOf(name: "query" | "target", { layout, points, rows }: Packed): Bindings {
  return {
    [`${name} points`]: points.storage,
    [`${name} rows`]: rows.storage,
    [`${name} layout`]: [layout.clouds, layout.slots, layout.stride, layout.leaves],
    axes: layout.axes,
  };
}

/** Returns "widen" if the points are too far out for float32 and the device has float64. */
export async function pack(
  call: Call,
  cloud: Cloud,
  space: Space,
  { withTree, skipNonFinite }: { withTree: boolean; skipNonFinite: boolean },
): Promise<Packed | "widen"> {
  const { clouds, size } = cloud;
  const { dtype, onSphere, periodicAxes } = kindOf(space);
  const layout = layoutOf(clouds, size, onSphere ? 3 : cloud.columns, withTree);
  const lengths = cloud.lengths && (await readLengths(cloud.lengths, clouds, size));
  const source = await load(call, cloud.points, dtype);
  const points = await call.allocate([pointsLength(layout)], dtype);
  const rows = await call.allocate([rowsLength(layout)], "int32");
  const alarm = await call.allocate([1], "int32");
  const { allocator, target } = call.backend;

  /** Returns undefined if the kernel objects. */
  const attempt = async (chosen: Int32Array | undefined): Promise<Packed | undefined> => {
    const packed = { layout, points, rows, size, counts: chosen?.slice(clouds * layout.slots) };
    const spec: PackSpec = {
      dtype,
      onSphere,
      periodicAxes,
      fixedAxes: commonAxes(layout),
      selects: !!chosen,
    };
    const program = await call.program(`pack ${Object.values(spec)}`, () => ({
      name: "pack",
      dtype,
      body: (k) => packPoints(k, spec),
    }));
    if (chosen) await allocator.write(rows.storage.buffer, chosen);
    await allocator.clear(alarm.storage.buffer, 4);
    const bindings = { source: source.storage, alarm: alarm.storage, size, periods: space.periods };
    const work = {
      size: clouds * layout.slots,
      cost: onSphere ? 30 : 0.4 * layout.axes,
      bytes: 2 * bytesOf(source),
    };
    await call.run([launchOf(program, Object.assign(bindingsOf("target", packed), bindings), work)]);
    return (await readResident(call.backend, alarm))[0] ? undefined : packed;
  };

  let packed = await attempt(lengths && chooseRows(layout, lengths, () => true));
  if (!packed) {
    const counts = lengths ?? (await readLengths(undefined, clouds, size));
    const canWiden = dtype === "float32" && target.has64Bit;
    const sound = await screenRows(cloud, counts, { dtype, onSphere, skipNonFinite, canWiden });
    if (sound === "widen") return sound;
    packed =
      (await attempt(chooseRows(layout, counts, (n, row) => sound[n * size + row] === 1))) ?? changed(cloud);
  }
  if (source.storage !== cloud.points.handle?.storage) call.drop(source);
  return packed;
}

function changed({ name }: Cloud): never {
  return fail("INVALID_ARGUMENT", `${name} was changed during the call.`);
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
