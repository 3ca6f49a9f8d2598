export {
  type Kernel,
  type KernelArguments,
  type KernelOptions,
  type KernelRunOptions,
  kernel,
} from "./engine/arrays/user-kernel.ts";
export type { Builder } from "./engine/language/builder.ts";
export type { Span, VectorLoopOptions } from "./engine/language/control.ts";
export { f } from "./engine/language/functions.ts";
export type { Value } from "./engine/language/ir.ts";
export type { KernelArray } from "./engine/language/memory.ts";
export type { Operand, ValueType, Variable } from "./engine/language/values.ts";
