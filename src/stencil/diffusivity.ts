// Checks an array of diffusivities and finds the largest, once for each state of the array.

import { fail } from "../core/errors.ts";
import { broadcastShapes, sizeOf } from "../core/shapes.ts";
import type { Call } from "../engine/arrays/call.ts";
import { elementwise } from "../engine/arrays/elementwise.ts";
import { f } from "../engine/language/functions.ts";
import type { Value } from "../engine/language/ir.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { broadcast } from "../engine/memory/strided.ts";
import { readResident } from "../engine/memory/transfer.ts";
import { type Accumulator, extreme } from "../engine/primitives/fold/accumulators.ts";
import { runReduction } from "../engine/primitives/fold/fold.ts";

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
    const live = mask ? await withoutHoles(call, values, mask) : values;
    const greatest = extreme("max", values.dtype, false);
    const lift = (value: Value): Value[] => [f`${value} >= 0 ? ${value} : Infinity`];
    const largest = await reduceAll(call, live, { ...greatest, key: "max of valid", lift });
    if (largest === Infinity) {
      const least = await reduceAll(call, live, extreme("min", values.dtype, true));
      if (least < 0)
        fail(
          "INVALID_ARGUMENT",
          `The diffusivity must not be negative, but its least value is ${Number(least.toPrecision(7))}.`,
        );
      fail(
        "INVALID_ARGUMENT",
        "The diffusivity holds NaN or infinity. Fill those cells in, or mask them as holes.",
      );
    }
    if (mask) call.drop(live);
    return largest;
  });
}

async function reduceAll(call: Call, source: Resident, accumulator: Accumulator): Promise<number> {
  const target = await call.allocate([], source.dtype);
  await runReduction(call, { accumulator, source, axes: [...source.shape.keys()], target });
  return Number((await readResident(call.backend, target))[0]);
}

async function withoutHoles(call: Call, values: Resident, mask: Resident): Promise<Resident> {
  const shape = broadcastShapes([values.shape, mask.shape]) as number[];
  const live = await call.allocate(shape, values.dtype);
  const compute =
    () =>
    ([value, hole]: Value[]) =>
      f`${hole} ? 0 : ${value}`;
  const [sources, target] = [[broadcast(values), broadcast(mask)], broadcast(live)];
  await call.run([
    await elementwise(call, {
      name: "live cells",
      key: "",
      shape,
      sources,
      target,
      dtype: values.dtype,
      weight: 2,
      compute,
    }),
  ]);
  return live;
}
