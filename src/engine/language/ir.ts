// The typed intermediate form that kernels are recorded in and devices render.
import type { DType } from "../../core/dtypes.ts";
import { LIMITS } from "../../core/limits.ts";

/** `bool64` is a vector mask with 64-bit lanes; scalars and masks with 32-bit lanes are `bool`. */
export type Scalar = "bool" | "bool64" | "int32" | "uint32" | "int64" | "uint64" | "float32" | "float64";

export type UnaryOp =
  | "neg"
  | "not"
  | "sqrt"
  | "floor"
  | "ceil"
  | "trunc"
  | "rint"
  | "isNaN"
  | "clz"
  | "ctz"
  | "popcount"
  /** The identity, hidden from compilers that would reassociate float arithmetic across it. */
  | "opaque";
export type ArithmeticOp = "add" | "sub" | "mul" | "div" | "rem" | "and" | "or" | "xor" | "shl" | "shr";
/** Of floats. The result is unspecified if either is NaN, or if they are zeros of opposite signs. */
export type ExtremeOp = "least" | "greatest";
/** `a * b + c`: `fma` must round once, and `multiplyAdd` may. Only a target with `fusedMultiplyAdd` gets them. */
export type FusedOp = "fma" | "multiplyAdd";
export type ComparisonOp = "eq" | "ne" | "lt" | "le";
export type AtomicOp = "add" | "and" | "or" | "exchange";
export type Builtin = "begin" | "end" | "member";

export interface Memory {
  readonly id: number;
  /** A launch's argument, a worker's scratch, or a fixed-length array of one task or one workgroup. */
  readonly space: "buffer" | "scratch" | "private" | "group";
  readonly name: string;
  readonly dtype: DType;
  /** In elements; 0 where the launch decides it. */
  readonly length: number;
  readonly writable: boolean;
  atomic: boolean;
}

export interface Local {
  readonly id: number;
  readonly type: Scalar;
  readonly lanes: number;
}

export interface Uniform {
  readonly name: string;
  /** Set when the argument of this name is a list. */
  readonly element?: number;
  readonly type: Scalar;
}

/**
 * Arguments: `load` [index, mask?]; `atomic` [index, operand]; `select` [condition, yes, no]; `pack` one scalar
 * for each lane; `shuffle` [a, b]; `compress` [vector, mask]. The builder keeps divisors, shift counts and
 * conversions where C, WebAssembly and WGSL agree.
 */
export type Operation =
  | { readonly op: "constant"; readonly value: number | bigint; readonly weak?: boolean }
  | { readonly op: "uniform"; readonly slot: number }
  | { readonly op: "builtin"; readonly name: Builtin }
  | { readonly op: "read"; readonly local: Local }
  | { readonly op: "load"; readonly memory: Memory; readonly offset: number; readonly aligned?: boolean }
  /** The argument as the member whose place differs in the bit `distance` has it. Both are in one subgroup. */
  | { readonly op: "partner"; readonly distance: number }
  | { readonly op: "atomic"; readonly memory: Memory; readonly action: AtomicOp }
  | { readonly op: "lane"; readonly lane: number }
  /** Only `lower` makes these: one half of a vector, and two halves side by side. */
  | { readonly op: "half"; readonly upper: boolean }
  | { readonly op: "join" }
  /** Of vectors of int32, each a pair of int16: the sum of the two products. */
  | { readonly op: "dotPairs" }
  | { readonly op: "shuffle"; readonly picks: readonly number[] }
  | { readonly op: UnaryOp | ArithmeticOp | ExtremeOp | FusedOp | ComparisonOp }
  | { readonly op: "select" | "convert" | "bitcast" | "splat" | "pack" | "bitmask" | "compress" };

/** The published types lack the one member of this, so that users' kernels see a value as opaque. */
interface Internals {
  /** @internal */
  readonly node: Operation & { readonly id: number; readonly args: readonly Value[] };
}

/** One typed result, computed once. */
export type Value = (Internals extends { readonly node: infer Node } ? Node : unknown) & {
  /** Of each lane. */
  readonly type: Scalar;
  /** A scalar has one. */
  readonly lanes: number;
};

export interface Store {
  readonly kind: "store";
  readonly memory: Memory;
  readonly index: Value;
  readonly offset: number;
  readonly value: Value;
  readonly mask?: Value;
  /** Bypass the caches where the target can. */
  readonly stream: boolean;
  /** The vector's address is a multiple of its size, which is at most `ALIGNED_BYTES`. Loads have this too. */
  readonly aligned?: boolean;
}

export const ALIGNED_BYTES = 16;

export type Statement =
  | { readonly kind: "let"; readonly value: Value }
  | { readonly kind: "assign"; readonly local: Local; readonly value: Value }
  | Store
  | { readonly kind: "prefetch"; readonly memory: Memory; readonly index: Value; readonly offset: number }
  | {
      readonly kind: "if";
      readonly condition: Value;
      readonly yes: Statement[];
      readonly no: Statement[];
      readonly isRare?: boolean;
      /** Set if `yes` may be compiled by itself. These private arrays are its own. */
      readonly section?: { readonly memories: readonly Memory[] };
    }
  | { readonly kind: "loop"; readonly body: Statement[] }
  | { readonly kind: "break" | "barrier" };

export interface KernelIR {
  readonly name: string;
  readonly lanes: number;
  readonly groupSize: number;
  readonly memories: readonly Memory[];
  readonly uniforms: readonly Uniform[];
  readonly locals: readonly Local[];
  readonly body: readonly Statement[];
  /** If its definition is `lasting`: all that its code depends on. */
  readonly alias?: string;
}

/** What a kernel may know of the device that it is recorded for. No capability implies another. */
export interface Target {
  /** `cores`: a few tasks, each over a long range. `groups`: one invocation for each item, in workgroups. */
  readonly schedule: "cores" | "groups";
  /** 0 where vectors are not registers. */
  readonly vectorBytes: number;
  readonly indexType: "int32" | "int64";
  /** Without 64-bit types, the library's own float64 arrays are pairs of float32. */
  readonly has64Bit: boolean;
  /** Arithmetic follows IEEE 754: it keeps subnormals and NaN, and is not regrouped. Comparisons always heed NaN. */
  readonly exactFloats: boolean;
  /** One instruction multiplies and adds floats, and rounds once. */
  readonly fusedMultiplyAdd: boolean;
  /** A launch can take any number of arrays, and one buffer under several types. */
  readonly bindsFreely: boolean;
  /** Prefetching, and writing past the caches, are worth code of their own. */
  readonly streams: boolean;
  /** A float can be added to memory indivisibly. */
  readonly floatAtomics: boolean;
  /** Neighbouring members of a workgroup that can exchange values without group memory: 1 if none can. */
  readonly subgroupSize: number;
  /** The most that a kernel's private arrays may take, and its group arrays. */
  readonly privateBytes: number;
  readonly groupBytes: number;
}

/** What `native` and `wasm` share. */
export const CPU_TARGET = {
  schedule: "cores",
  has64Bit: true,
  exactFloats: true,
  bindsFreely: true,
  streams: true,
  floatAtomics: false,
  subgroupSize: 1,
  privateBytes: LIMITS.privateBytes,
  groupBytes: LIMITS.groupBytes,
} as const;

export function isPaired({ has64Bit }: Target, dtype: DType): boolean {
  return dtype === "float64" && !has64Bit;
}

export function isBool(type: Scalar): boolean {
  return type === "bool" || type === "bool64";
}

export function isInteger(type: Scalar): boolean {
  return type.includes("int");
}

export function isUnsigned(type: string): boolean {
  return type.startsWith("uint");
}

export function bitsOf(type: string): 32 | 64 {
  return type.endsWith("64") ? 64 : 32;
}

/** The type that an element has once loaded: narrow integers widen to 32 bits. */
export function registerType(dtype: DType): Scalar {
  if (dtype === "int8" || dtype === "int16") return "int32";
  return dtype === "uint8" || dtype === "uint16" ? "uint32" : dtype;
}

/** Where a launch cannot bind each array by itself, arrays share a buffer of these, which hold their bits. */
export function wordOf(dtype: DType): "int32" | "int64" {
  return `int${bitsOf(dtype)}`;
}

export function maskTypeFor(type: string, lanes: number): Scalar {
  return lanes > 1 && bitsOf(type) === 64 ? "bool64" : "bool";
}

/** Constants, uniforms and builtins belong to no block: they are valid everywhere and have no `let`. */
export function isGlobal(value: Value): boolean {
  return value.op === "constant" || value.op === "uniform" || value.op === "builtin";
}

export function buffersOf(kernel: KernelIR): Memory[] {
  return kernel.memories.filter((memory) => memory.space === "buffer");
}

/** Every statement, with those of the blocks within it after it. */
export function walk(body: readonly Statement[], all: Statement[] = []): Statement[] {
  for (const statement of body) {
    all.push(statement);
    if (statement.kind === "loop") walk(statement.body, all);
    else if (statement.kind === "if") walk(statement.no, walk(statement.yes, all));
  }
  return all;
}

export function operandsOf(statement: Statement): readonly Value[] {
  switch (statement.kind) {
    case "let":
      return statement.value.args;
    case "assign":
      return [statement.value];
    case "store":
      return [statement.index, statement.value, ...(statement.mask ? [statement.mask] : [])];
    case "prefetch":
      return [statement.index];
    case "if":
      return [statement.condition];
    default:
      return [];
  }
}
