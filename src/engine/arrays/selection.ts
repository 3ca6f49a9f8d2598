// Copies what a transform selects out of an array, or into it, on the array's own device.

import type { DType } from "../../core/dtypes.ts";
import { byteSize } from "../../core/dtypes.ts";
import {
  axesOfAll,
  flatOffsets,
  offsetsOf,
  restride,
  strided,
  type Transform,
} from "../../core/indexing/transform.ts";
import { type Shape, sizeOf, stridesOf } from "../../core/shapes.ts";
import { launchOf } from "../memory/programs.ts";
import type { Resident } from "../memory/storage.ts";
import type { Strided } from "../memory/strided.ts";
import { broadcast } from "../memory/strided.ts";
import type { Call } from "./call.ts";
import { copyLaunch } from "./elementwise.ts";

/** Rough nanoseconds for an element that may miss the cache. */
const LISTED_COST = 3;

function walkOf(array: Resident, transform: Transform): Strided | undefined {
  if (transform.maps.some(({ kind }) => kind === "table")) return undefined;
  const { start, strides } = restride(transform, stridesOf(array.shape));
  return { array, strides, offset: start };
}

function offsetsIn({ shape }: Resident, transform: Transform): Float64Array {
  return flatOffsets(
    transform,
    stridesOf(shape),
    transform.shape.map((_, axis) => axis),
  );
}

/** `target[to[i]] = source[from[i]]`, where a list that is absent counts up from 0. */
async function copyListed(
  call: Call,
  source: Resident,
  from: Float64Array,
  target: Resident,
  to?: Float64Array,
): Promise<void> {
  const { dtype } = target;
  const indexType: DType =
    Math.max(sizeOf(source.shape), sizeOf(target.shape)) < 2 ** 31 ? "int32" : "uint32";
  const upload = async (list: Float64Array) =>
    (
      await call.upload(
        call.accept("The selection", indexType === "int32" ? new Int32Array(list) : new Uint32Array(list)),
      )
    ).storage;
  const program = await call.program(`copy listed ${dtype} ${indexType} ${to !== undefined}`, () => ({
    name: to ? "scatter" : "gather",
    dtype,
    body(k) {
      const [input, output] = [k.input("source", dtype), k.output("target", dtype)];
      const [sources, targets] = [k.input("from", indexType), to && k.input("to", indexType)];
      k.items((i) => output.store(targets?.load(i) ?? i, input.load(sources.load(i))));
    },
  }));
  const bindings = {
    source: source.storage,
    target: target.storage,
    from: await upload(from),
    ...(to && { to: await upload(to) }),
  };
  await call.run([
    launchOf(program, bindings, {
      size: from.length,
      cost: LISTED_COST,
      bytes: from.length * (2 * byteSize(dtype) + 4),
    }),
  ]);
}

/** A new array of the selected elements. */
export async function gather(call: Call, array: Resident, transform: Transform): Promise<Resident> {
  const { shape, maps, origins } = transform;
  if (array.dtype === "float64" && !call.backend.target.has64Bit) {
    // A sum on a GPU is a pair of float32, which is one more axis.
    const widened = maps.map((map) =>
      map.kind === "table" ? { ...map, table: { ...map.table, strides: [...map.table.strides, 0] } } : map,
    );
    const pairs = { shape: [...shape, 2], maps: [...widened, strided(0, 1, shape.length)], origins };
    const { storage } = await gather(call, { ...array, shape: [...array.shape, 2], dtype: "float32" }, pairs);
    return { storage, shape, dtype: array.dtype };
  }
  const part = await call.allocate(shape, array.dtype);
  if (sizeOf(shape) === 0) return part;
  const walk = walkOf(array, transform);
  if (walk) await call.run([await copyLaunch(call, shape, walk, broadcast(part))]);
  else await copyListed(call, array, offsetsIn(array, transform), part);
  return part;
}

/** Of the writes to one element, only the last in C order is made, since a kernel's items run in any order. */
function lastWrites(
  to: Float64Array,
  from: Float64Array,
  size: number,
): [to: Float64Array, from: Float64Array] {
  const seen = new Uint8Array(Math.ceil(size / 8));
  let first = to.length;
  for (let n = to.length - 1; n >= 0; n--) {
    const [byte, bit] = [to[n] >>> 3, 1 << (to[n] & 7)];
    if (seen[byte] & bit) continue;
    seen[byte] |= bit;
    to[--first] = to[n];
    from[first] = from[n];
  }
  return [to.subarray(first), from.subarray(first)];
}

/** Writes `value`, which `strides` broadcast to the selection. It shares no memory with `array`. */
export async function scatter(
  call: Call,
  array: Resident,
  transform: Transform,
  value: Resident,
  strides: Shape,
): Promise<void> {
  const { shape, maps } = transform;
  if (sizeOf(shape) === 0) return;
  const used = axesOfAll(maps);
  const walk = shape.every((extent, axis) => extent === 1 || used.includes(axis)) && walkOf(array, transform);
  if (walk) return call.run([await copyLaunch(call, shape, { array: value, strides, offset: 0 }, walk)]);
  const [to, from] = lastWrites(
    offsetsIn(array, transform),
    offsetsOf(shape, strides, 0),
    sizeOf(array.shape),
  );
  return copyListed(call, value, from, array, to);
}
