// Copies between two layouts of one shape, in tiles, so that both reads and writes use whole cache lines.

import { byteSize } from "../../../core/dtypes.ts";
import { type Shape, sizeOf, stridesOf } from "../../../core/shapes.ts";
import type { Span } from "../../language/control.ts";
import { isPaired, type Value } from "../../language/ir.ts";
import { type Arguments, type Declared, run } from "../../memory/launch.ts";
import type { Resident } from "../../memory/storage.ts";
import type { Strided } from "../../memory/strided.ts";
import { shouldStream } from "../../memory/tuning.ts";
import type { Workspace } from "../../memory/workspace.ts";
import { axesOf, countTiles, type Layout } from "./axes.ts";
import { onCores } from "./cores.ts";
import { inGroups } from "./groups.ts";

/** From a place in a row of the source to the same place in the next tile. */
const NEXT_TILE_BYTES = 256;

/** Values that are worked out on the way, and need no array of their own. */
export interface Transposition<Inputs extends Arguments> {
  /** Tells `valueAt` from every other. */
  readonly key: string;
  readonly shape: Shape;
  readonly inputs: Inputs;
  /** The positions that `valueAt` is asked for. */
  readonly source: Layout;
  /** It may be asked for a position more than once. Its spans have no mask. */
  readonly valueAt: (inputs: Declared<Inputs>, positions: Span) => Value;
  /** Not among the inputs. */
  readonly target: Strided;
}

/** Axis `n` of the result is axis `axes[n]` of the source. */
export async function transposed(
  call: Workspace,
  source: Resident,
  axes: readonly number[],
  into?: Resident,
): Promise<Resident> {
  const [shape, strides] = [source.shape, stridesOf(source.shape)].map((list) =>
    axes.map((axis) => list[axis]),
  );
  const result = into ?? (await call.allocate(shape, source.dtype));
  if (isPaired(call.backend.target, source.dtype)) {
    const [pairs, moved] = [source, result].map(
      (array): Resident => ({ ...array, shape: [...array.shape, 2], dtype: "float32" }),
    );
    await transposed(call, pairs, [...axes, axes.length], moved);
  } else {
    const target = { array: result, strides: stridesOf(shape), offset: 0 };
    await copyInTiles(call, shape, { array: source, strides, offset: 0 }, target);
  }
  return result;
}

/** The arrays have one dtype. */
export function copyInTiles(call: Workspace, shape: Shape, source: Strided, target: Strided): Promise<void> {
  const size = byteSize(source.array.dtype);
  const prefetches = shouldStream(call.backend.target, 2 * size * sizeOf(shape));
  return transpose(call, {
    key: `copy ${prefetches}`,
    shape,
    inputs: { values: source.array },
    source,
    valueAt({ values }, at) {
      if (prefetches) values.prefetch(at.plus(NEXT_TILE_BYTES / size).start);
      return values.load(at);
    },
    target,
  });
}

export async function transpose<Inputs extends Arguments>(
  call: Workspace,
  { key, shape, inputs, source, valueAt, target }: Transposition<Inputs>,
): Promise<void> {
  const [size, { dtype }] = [sizeOf(shape), target.array];
  if (size === 0) return;
  const [axes, machine] = [axesOf(shape, source, target), call.backend.target];
  const bytes = 2 * size * byteSize(dtype);
  const schedule = machine.schedule === "groups" ? inGroups(axes) : onCores(machine, axes, dtype, bytes);
  const { tile, lanes, members } = schedule;
  const items = countTiles(axes, tile) * members;
  await run(call, {
    name: "transpose",
    key: `${key} ${schedule.key}`,
    dtype,
    lanes,
    groupSize: members,
    inputs: { inputs, axes, tile },
    outputs: { target: target.array },
    size: items,
    cost: (schedule.cost * size) / items,
    bytes,
    body: (k, args) =>
      schedule.body(k, { ...args, valueAt: (at) => valueAt(args.inputs as Declared<Inputs>, at) }),
  });
}
