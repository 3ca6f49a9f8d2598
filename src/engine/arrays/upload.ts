import { convertData, type DType, dtypeOf, type FloatType, type TypedArray } from "../../core/dtypes.ts";
import { splitPairs } from "../../core/floats.ts";
import type { Shape } from "../../core/shapes.ts";
import type { Target } from "../language/ir.ts";
import type { Resident } from "../memory/storage.ts";
import type { Call } from "./call.ts";
/** Copies what the library itself has worked out to the device. On a GPU, float64 becomes pairs of float32. */
export async function uploadData(
  call: Call,
  data: TypedArray,
  shape: Shape = [data.length],
  dtype: DType = dtypeOf(data),
): Promise<Resident> {
  const { allocator, target } = call.backend;
  const [resident, values] = [await call.allocate(shape, dtype), convertData(data, dtype)];
  const isPaired = dtype === "float64" && !target.has64Bit;
  await allocator.write(resident.storage.buffer, isPaired ? splitPairs(values as Float64Array) : values);
  return resident;
}

/** The widest float that a device computes in. */
export function realOf({ has64Bit }: Target): FloatType {
  return has64Bit ? "float64" : "float32";
}
