// Cells without a finite value are holes. Each window finds its own, so the input need not be read beforehand.

import { byteSize, convertData, dtypeOf, isFloat } from "../../core/dtypes.ts";
import { type Shape, sizeOf } from "../../core/shapes.ts";
import type { HostArray } from "../../core/source.ts";
import { map } from "../../engine/arrays/map.ts";
import { sum } from "../../engine/arrays/reduce.ts";
import type { Lane } from "../lane.ts";

function isTooWide({ data }: HostArray, { call }: Lane): boolean {
  return byteSize(dtypeOf(data)) === 8 && !call.device.info.float64;
}

/** A sum is the quickest look, and is finite unless a value is not or they are huge. */
export async function isAllFinite(array: HostArray, lane: Lane): Promise<boolean> {
  if (!isFloat(dtypeOf(array.data))) return true;
  if (!isTooWide(array, lane)) {
    using total = await sum(array, lane.call);
    if (Number.isFinite(await total.item())) return true;
  }
  return (array.data as Float64Array).every(Number.isFinite);
}

/** One mask of this shape, set where any of the masks is set or any of the fields is not finite. */
export async function joinHoles(
  masks: readonly HostArray[],
  fields: readonly HostArray[],
  shape: Shape,
  lane: Lane,
): Promise<HostArray> {
  const data = lane.take("uint8", sizeOf(shape));
  const arrays = [...masks, ...fields];
  const tests = arrays.map((_, n) => (n < masks.length ? `a${n} != 0` : `!isFinite(a${n})`));
  const narrowed = arrays.map((array) =>
    isTooWide(array, lane) ? { ...array, data: convertData(array.data, "float32") } : array,
  );
  const named = Object.fromEntries(narrowed.map((array, n) => [`a${n}`, array]));
  // The unused input gives the result its shape.
  using holes = await map({ ...named, whole: { data, shape } }, tests.join(" || "), {
    ...lane.call,
    dtype: "uint8",
  });
  await holes.read({ into: data });
  return { data, shape };
}
