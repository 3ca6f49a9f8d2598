import { checkDType, type DType } from "../../core/dtypes.ts";
import { checkShape } from "../../core/shapes.ts";
import type { ArrayInput, DTypeOf } from "../../core/source.ts";
import type { Device } from "../devices/device.ts";
import { MemoryPool } from "../memory/pool.ts";
import { type CallOptions, operation } from "./call.ts";
import { copyOf } from "./elementwise.ts";
import { type NDArray, resultOf } from "./ndarray.ts";

export interface ArrayOptions<D extends DType = DType> extends CallOptions {
  /** The type of the new array's elements. */
  readonly dtype?: D;
}

/** Copies values to a device, converting them if `dtype` is given. */
export function array<Input extends ArrayInput, D extends DType = DTypeOf<Input>>(
  source: Input,
  options: ArrayOptions<D> = {},
): Promise<NDArray<NoInfer<D>>> {
  return operation("array", options, ["dtype"], async (call) => {
    const given = call.accept("The array", source);
    const dtype = checkDType("dtype", options.dtype ?? given.dtype);
    await call.open();
    const resident = call.inPlace(given);
    return resultOf(call, await (resident ? copyOf(call, resident, dtype) : call.upload(given, dtype, true)));
  });
}

/** A new array of zeros, float32 unless `dtype` is given. */
export function zeros<D extends DType = "float32">(
  shape: readonly number[],
  options: ArrayOptions<D> = {},
): Promise<NDArray<NoInfer<D>>> {
  return operation("zeros", options, ["dtype"], async (call) => {
    const [extents, dtype] = [
      checkShape("The shape", shape),
      checkDType("dtype", options.dtype ?? "float32"),
    ];
    await call.open();
    call.checkDType("The array", dtype);
    return resultOf(call, await call.allocateZeros(extents, dtype));
  });
}

/** The memory that arrays take on one device. */
export interface MemoryUsage {
  /** Held by arrays and by calls in flight. */
  readonly liveBytes: number;
  /** Freed, and kept for reuse. */
  readonly pooledBytes: number;
}

/** What a device holds now. Once every array is disposed, `liveBytes` shows any leak. */
export function memoryUsage(device: Device): MemoryUsage {
  const { liveBytes, pooledBytes } = MemoryPool.of(device.backend.allocator);
  return { liveBytes, pooledBytes };
}
