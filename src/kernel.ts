export {
  type Kernel,
  type KernelArguments,
  type KernelOptions,
  type KernelRunOptions,
  kernel,
} from "./arrays/user-kernel.ts";
export type { Builder } from "./language/builder.ts";
export type { Span, VectorLoopOptions } from "./language/control.ts";
export { f } from "./language/functions.ts";
export type { Value } from "./language/ir.ts";
export type { KernelArray } from "./language/memory.ts";
export type { Operand, ValueType, Variable } from "./language/values.ts";
