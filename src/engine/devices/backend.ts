// What a device must provide. It allocates, copies, compiles and launches, and knows no kernel.
import type { DType, TypedArray } from "../../core/dtypes.ts";
import type { KernelIR, Target } from "../language/ir.ts";

/** Compiled C, WebAssembly, any GPU through WebGPU, or an NVIDIA card: `cuda` is the first, and `cuda:1` the second. */
export type DeviceName = "native" | "wasm" | "webgpu" | "cuda" | `cuda:${number}`;

/** What a device is on this machine. */
export interface DeviceInfo {
  /** Which one it is. */
  readonly name: DeviceName;
  /** The processor or adapter, and how kernels are compiled for it. */
  readonly description: string;
  /** Worker threads; 0 on a GPU. */
  readonly threads: number;
  /** Whether float64, int64 and uint64 data can be used. */
  readonly float64: boolean;
  /** The GPU is emulated on the CPU, so its timings say nothing about real ones. */
  readonly software: boolean;
  /** On `auto`: how many of its kernels so far are compiled, and how many still run as WebAssembly. */
  readonly kernels?: { readonly compiled: number; readonly webAssembly: number };
  /** Why anything better is not in use, and what was repaired on the way. */
  readonly notes: readonly string[];
}

/** Untyped memory of one device. */
export interface DeviceBuffer {
  readonly bytes: number;
  /** Memory that is too large for one launch to reach is made of these, end to end. A launch takes only a part. */
  readonly parts?: readonly DeviceBuffer[];
}

export interface Allocator {
  /** The most that can be live at once. */
  readonly capacity: number;
  /** Memory with unspecified contents, or undefined if there is none. */
  allocate(bytes: number): DeviceBuffer | undefined | Promise<DeviceBuffer | undefined>;
  free(buffer: DeviceBuffer): void;
  /** Takes a way to free the idle memory, for a device that needs room for other things than arrays. */
  onShortage?(emptyPool: () => void): void;
  /** The caller's own memory as a buffer, where that needs no copy. */
  borrow?(data: TypedArray): DeviceBuffer | undefined;
  /** The buffer's own memory, where JavaScript can see it. It is good until the next `await`. */
  view?(buffer: DeviceBuffer, dtype: DType, length: number): TypedArray;
  clear(buffer: DeviceBuffer, bytes: number): void | Promise<void>;
  write(buffer: DeviceBuffer, data: TypedArray): void | Promise<void>;
  read(buffer: DeviceBuffer, into: TypedArray): void | Promise<void>;
}

/** A thread keeps at most this many, or a server that takes formulas would grow without end. */
export const MOST_PROGRAMS = 1024;

/** A compiled kernel. */
export interface Program {
  readonly kernel: KernelIR;
}

export interface Launch {
  readonly program: Program;
  /** In the order of the kernel's declarations. */
  readonly buffers: readonly DeviceBuffer[];
  readonly uniforms: readonly (number | bigint)[];
  /** The number of items. */
  readonly size: number;
  /** Roughly the nanoseconds that one item takes on one core. It sizes the tasks and never changes a result. */
  readonly cost: number;
  /** For each worker. */
  readonly scratchBytes: number;
  /** The least memory traffic that the launch needs, for reports of bandwidth. */
  readonly bytes: number;
}

export interface Backend {
  readonly info: DeviceInfo;
  readonly target: Target;
  /** Backends with the same allocator share their arrays. */
  readonly allocator: Allocator;
  /** Backends with the same one share their programs. It is the allocator, unless this is given. */
  readonly programOwner?: object;
  /** Settles if the device stops working for good, as a GPU does when its driver resets. */
  readonly lost?: Promise<void>;
  compile(kernel: KernelIR): Promise<Program>;
  /** What any process compiled under this alias, if it is still there. Its kernel has the declarations alone. */
  recall?(alias: string): Program | undefined;
  /** Runs the launches in order. Once it settles, whatever is next asked of the allocator or of this comes after them. */
  run(launches: readonly Launch[], signal?: AbortSignal): void | Promise<void>;
  /** Says that about so many nanoseconds of work are coming, so that its threads can start while its kernel is recorded. */
  expect?(cost: number): void;
  /** Waits for what has been queued, on a device whose `run` does not. */
  finish?(): Promise<void>;
}
