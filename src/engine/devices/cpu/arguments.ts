// How a launch's arguments lie in memory: one 8-byte slot for each buffer's address, then one for each uniform.
import { byteSize } from "../../../core/dtypes.ts";
import { roundUp } from "../../../core/numbers.ts";
import { buffersOf, type KernelIR, type Memory } from "../../language/ir.ts";
import type { Launch } from "../backend.ts";
import { CACHE_LINE, type CpuBuffer } from "./memory.ts";

export const SLOT_BYTES = 8;

export function bufferOffset(kernel: KernelIR, memory: Memory): number {
  return SLOT_BYTES * buffersOf(kernel).indexOf(memory);
}

export function uniformOffset(kernel: KernelIR, slot: number): number {
  return SLOT_BYTES * (buffersOf(kernel).length + slot);
}

export function argumentBytes({ buffers, uniforms }: Launch): number {
  return roundUp(SLOT_BYTES * (buffers.length + uniforms.length), CACHE_LINE);
}

/** The bytes of a private or group array, padded so that the next is aligned. */
export function fixedBytes(memory: Memory): number {
  return roundUp(memory.length * byteSize(memory.dtype), CACHE_LINE);
}

export function writeArguments(view: DataView, start: number, { program, buffers, uniforms }: Launch): void {
  let at = start;
  const put = (integer: number): void => {
    view.setUint32(at, integer, true);
    view.setInt32(at + 4, Math.floor(integer / 2 ** 32), true);
  };
  for (const buffer of buffers) {
    put((buffer as CpuBuffer).address);
    at += SLOT_BYTES;
  }
  for (let slot = 0; slot < uniforms.length; slot++, at += SLOT_BYTES) {
    const value = uniforms[slot];
    const { type } = program.kernel.uniforms[slot];
    if (type === "float32") view.setFloat32(at, Number(value), true);
    else if (type === "float64") view.setFloat64(at, Number(value), true);
    else if (typeof value === "bigint") view.setBigInt64(at, value, true);
    else put(value);
  }
}
