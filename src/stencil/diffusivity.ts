// Checks an array of diffusivities and finds the largest, once for each state of the array.

import { fail } from "../core/errors.ts";
import { broadcastShapes, sizeOf } from "../core/shapes.ts";
import type { Call } from "../engine/arrays/call.ts";
import { f } from "../engine/language/functions.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { broadcast } from "../engine/memory/strided.ts";
import type { Elements } from "../engine/primitives/fold/fold.ts";
import { rangeOf } from "../engine/primitives/fold/totals.ts";

/** Holes do not count. */
export function largestDiffusivity(
  call: Call,
  values: Resident,
  mask: Resident | undefined,
): Promise<number> {
  call.inspect(values);
  if (mask) call.inspect(mask);
  const fact = mask
    ? `largest diffusivity ${values.shape} under ${mask.storage.version} ${mask.shape}`
    : "largest diffusivity";
  return values.storage.fact(fact, async () => {
    if (sizeOf(values.shape) === 0) return 0;
    const arrays = mask ? [values, mask] : [values];
    const shape = broadcastShapes(arrays.map((array) => array.shape)) as number[];
    const elements: Elements = {
      key: "diffusivities",
      shape,
      sources: arrays.map((array) => broadcast(array, shape.length)),
      elementOf: ([value, hole]) => ({
        values: [f`${hole ?? false} ? 0 : isNaN(${value}) ? Infinity : ${value}`],
      }),
    };
    const [least, largest] = await rangeOf(call, elements, values.dtype);
    if (least < 0)
      fail(
        "INVALID_ARGUMENT",
        `The diffusivity must not be negative, but its least value is ${Number(least.toPrecision(7))}.`,
      );
    if (largest === Infinity)
      fail(
        "INVALID_ARGUMENT",
        "The diffusivity holds NaN or infinity. Fill those cells in, or mask them as holes.",
      );
    return largest;
  });
}
