export type { DataOf, DType, FloatType, TypedArray } from "./core/dtypes.ts";
export { type ErrorCode, NearfieldError } from "./core/errors.ts";
export {
  type IndexArray,
  type Mask,
  mask,
  type Selection,
  type Slice,
  slice,
  type Term,
} from "./core/indexing/terms.ts";
export type { Progress, ProgressHandler } from "./core/progress.ts";
export type { Shape } from "./core/shapes.ts";
export type { ByteSize } from "./core/sizes.ts";
export type { ArrayInput, ArraySource, DTypeOf, HostArray, NestedList, Region } from "./core/source.ts";
export type { Bundle } from "./engine/arrays/bundle.ts";
export type { CallOptions } from "./engine/arrays/call.ts";
export { type ArrayOptions, array, type MemoryUsage, memoryUsage, zeros } from "./engine/arrays/create.ts";
export { type MapOptions, map } from "./engine/arrays/map.ts";
export type { ArrayView, NDArray, ReadIntoOptions } from "./engine/arrays/ndarray.ts";
export {
  max,
  mean,
  min,
  std,
  sum,
} from "./engine/arrays/reduce.ts";
export type { ReduceOptions, StdOptions } from "./engine/arrays/reduction.ts";
export type { OutOptions } from "./engine/arrays/results.ts";
export type { DeviceInfo, DeviceName } from "./engine/devices/backend.ts";
export { type Device, type DeviceChoice, type DeviceOptions, device } from "./engine/devices/device.ts";
export { type ChromeTrace, type DebugOptions, debug, profile } from "./engine/devices/trace.ts";
export type { Params } from "./engine/language/formula/params.ts";
