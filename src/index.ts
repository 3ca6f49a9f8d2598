export type { Bundle } from "./arrays/bundle.ts";
export type { CallOptions } from "./arrays/call.ts";
export { type ArrayOptions, array, type MemoryUsage, memoryUsage, zeros } from "./arrays/create.ts";
export { type MapOptions, map } from "./arrays/map.ts";
export type { ArrayView, NDArray, ReadIntoOptions } from "./arrays/ndarray.ts";
export { max, mean, min, type ReduceOptions, type StdOptions, std, sum } from "./arrays/reductions/reduce.ts";
export type { OutOptions } from "./arrays/results.ts";
export type { DataOf, DType, FloatType, TypedArray } from "./core/dtypes.ts";
export { type ErrorCode, NearfieldError } from "./core/errors.ts";
export type { Progress, ProgressHandler } from "./core/progress.ts";
export type { Shape } from "./core/shapes.ts";
export type { ByteSize } from "./core/sizes.ts";
export type { ArrayInput, ArraySource, DTypeOf, HostArray, NestedList, Region } from "./core/source.ts";
export type { DeviceInfo, DeviceName } from "./devices/backend.ts";
export { type Device, type DeviceChoice, type DeviceOptions, device } from "./devices/device.ts";
export { type ChromeTrace, type DebugOptions, debug, profile } from "./devices/trace.ts";
export {
  type IndexArray,
  type Mask,
  mask,
  type Selection,
  type Slice,
  slice,
  type Term,
} from "./indexing/terms.ts";
export type { Params } from "./language/formula/inputs.ts";
