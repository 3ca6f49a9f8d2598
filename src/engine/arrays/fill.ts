// Overwriting an array with one number, or with another array.

import { sizeOf } from "../../core/shapes.ts";
import type { Launch } from "../devices/backend.ts";
import type { UniformType } from "../language/builder.ts";
import { registerType } from "../language/ir.ts";
import { Constants } from "../memory/constants.ts";
import { launch } from "../memory/launch.ts";
import type { Resident } from "../memory/storage.ts";
import { broadcast } from "../memory/strided.ts";
import type { Call } from "./call.ts";
import { copyLaunch } from "./elementwise.ts";

/** Sets the elements `from` up to `to`, by default all. A new value does not compile again. */
export function fillLaunch(
  call: Call,
  array: Resident,
  value: number,
  from = 0,
  to = sizeOf(array.shape),
): Promise<Launch> {
  const constants = new Constants(call.backend.target);
  const number = constants.number(value, registerType(array.dtype) as UniformType);
  return launch(call, {
    name: "fill",
    dtype: array.dtype,
    inputs: { from },
    outputs: { array },
    constants,
    size: to - from,
    cost: 0.1,
    body: (k, { array, from }) => k.vectors((at) => array.store(at.plus(from), number(k))),
  });
}

/** Runs `fillLaunch`, unless there is nothing to set. */
export async function fill(
  call: Call,
  array: Resident,
  value: number,
  from = 0,
  to = sizeOf(array.shape),
): Promise<void> {
  if (to > from) await call.run([await fillLaunch(call, array, value, from, to)]);
}

/** Converts if the dtypes differ, and gives `target`. */
export async function copyTo(call: Call, source: Resident, target: Resident): Promise<Resident> {
  await call.run([await copyLaunch(call, target.shape, broadcast(source), broadcast(target))]);
  return target;
}
