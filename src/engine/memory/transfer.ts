// Values between ordinary memory and a device.

import {
  convertData,
  type DType,
  dtypeOf,
  type FloatType,
  newTypedArray,
  type TypedArray,
} from "../../core/dtypes.ts";
import { joinPairs, splitPairs } from "../../core/floats.ts";
import type { Shape } from "../../core/shapes.ts";
import { sizeOf } from "../../core/shapes.ts";
import { refuseTransferred } from "../../core/transfers.ts";
import type { Backend } from "../devices/backend.ts";
import type { Target } from "../language/ir.ts";
import { isPaired } from "../language/ir.ts";
import { disown, markOwn } from "../threads/vigil.ts";
import { type Resident, Storage } from "./storage.ts";
import type { Workspace } from "./workspace.ts";

/** Copies what the library itself has worked out to the device. Without 64 bits, float64 becomes pairs of float32. */
export async function uploadData(
  call: Workspace,
  data: TypedArray,
  shape: Shape = [data.length],
  dtype: DType = dtypeOf(data),
): Promise<Resident> {
  const { allocator, target } = call.backend;
  const [resident, values] = [await call.allocate(shape, dtype), convertData(data, dtype)];
  await allocator.write(
    resident.storage.buffer,
    isPaired(target, dtype) ? splitPairs(values as Float64Array) : values,
  );
  return resident;
}

/** The widest float that a device computes in. */
export function realOf({ has64Bit }: Target): FloatType {
  return has64Bit ? "float64" : "float32";
}

export async function readResident(
  { allocator, target }: Backend,
  { storage, shape, dtype }: Resident,
  into = newTypedArray(dtype, sizeOf(shape)),
): Promise<TypedArray> {
  const checkInto = (): void => {
    if (into.length !== sizeOf(shape)) refuseTransferred("into");
  };
  checkInto();
  const pairs = isPaired(target, dtype) ? new Float32Array(2 * into.length) : undefined;
  try {
    await allocator.read(storage.buffer, pairs ?? into);
  } finally {
    checkInto();
  }
  return pairs ? joinPairs(pairs, into as Float64Array) : into;
}

/** Lends the values to `use`, which must not keep them. A CPU's are not copied. */
export async function inspectResident<T>(
  backend: Backend,
  resident: Resident,
  use: (values: TypedArray) => T,
): Promise<T> {
  const { storage, dtype, shape } = resident;
  return use(
    backend.allocator.view?.(storage.buffer, dtype, sizeOf(shape)) ?? (await readResident(backend, resident)),
  );
}

/** Has kernels fill `room`, which no one else has seen yet: in place, if the device can borrow it. */
export async function fillThrough(
  call: Workspace,
  room: TypedArray,
  shape: Shape,
  fill: (result: Resident) => Promise<unknown>,
): Promise<void> {
  const { backend } = call;
  const dtype = dtypeOf(room);
  markOwn(room.buffer);
  const buffer = backend.allocator.borrow?.(room);
  const borrowed = buffer && { storage: new Storage({ buffer }), shape, dtype };
  try {
    const result = borrowed ?? (await call.allocate(shape, dtype));
    await fill(result);
    if (!borrowed) await readResident(backend, result, room);
  } finally {
    borrowed?.storage.release();
    disown(room.buffer);
  }
}
