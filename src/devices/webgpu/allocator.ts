import { host } from "#threads";
import type { TypedArray } from "../../core/dtypes.ts";
import { fail, messageOf } from "../../core/errors.ts";
import { roundUp } from "../../core/numbers.ts";
import { formatBytes } from "../../core/text.ts";
import type { Allocator, DeviceBuffer } from "../backend.ts";
import { MAP_READ, USAGE } from "./flags.ts";

export interface GpuBuffer extends DeviceBuffer {
  readonly id: number;
  readonly buffer: GPUBuffer;
}

/** Transfers go in slices, so that they need little memory of their own. */
const SLICE_BYTES = 32 * 2 ** 20;

export class GpuAllocator implements Allocator {
  /** WebGPU does not tell how much memory there is. A software adapter's is the host's. */
  readonly capacity: number;
  #lastId = 0;

  constructor(
    readonly gpu: GPUDevice,
    software: boolean,
  ) {
    this.capacity = software ? host.memory() : Infinity;
  }

  async allocate(bytes: number): Promise<GpuBuffer | undefined> {
    const { gpu } = this;
    const limit = Math.min(gpu.limits.maxStorageBufferBindingSize, gpu.limits.maxBufferSize, 2 ** 31 - 256);
    if (bytes > limit) {
      const advice = "Split it, or use a CPU device.";
      fail(
        "LIMIT_EXCEEDED",
        `An array of ${formatBytes(bytes)} is past this GPU's limit of ${formatBytes(limit)}. ${advice}`,
      );
    }
    gpu.pushErrorScope("out-of-memory");
    const usage = USAGE.storage | USAGE.copySource | USAGE.copyTarget;
    const buffer = gpu.createBuffer({ size: roundUp(Math.max(bytes, 1), 4), usage });
    return (await gpu.popErrorScope()) ? undefined : { bytes, buffer, id: ++this.#lastId };
  }

  free({ buffer }: GpuBuffer): void {
    buffer.destroy();
  }

  clear({ buffer }: GpuBuffer): void {
    const encoder = this.gpu.createCommandEncoder();
    encoder.clearBuffer(buffer);
    this.gpu.queue.submit([encoder.finish()]);
  }

  write({ buffer }: GpuBuffer, data: TypedArray): void {
    for (let start = 0; start < data.byteLength; start += SLICE_BYTES) {
      const length = Math.min(SLICE_BYTES, data.byteLength - start);
      // Always a copy: writes must be whole words, and Dawn crashes on a view of shared memory under Node 20.
      const words = new Uint8Array(roundUp(length, 4));
      words.set(new Uint8Array(data.buffer, data.byteOffset + start, length));
      this.gpu.queue.writeBuffer(buffer, start, words);
    }
  }

  async read({ buffer }: GpuBuffer, into: TypedArray): Promise<void> {
    for (let start = 0; start < into.byteLength; start += SLICE_BYTES) {
      const length = Math.min(SLICE_BYTES, into.byteLength - start);
      await download(this.gpu, buffer, start, new Uint8Array(into.buffer, into.byteOffset + start, length));
    }
  }
}

export async function download(
  gpu: GPUDevice,
  buffer: GPUBuffer,
  start: number,
  into: Uint8Array,
): Promise<void> {
  const size = roundUp(into.length, 4);
  const staging = gpu.createBuffer({ size, usage: USAGE.mapRead | USAGE.copyTarget });
  try {
    const encoder = gpu.createCommandEncoder();
    encoder.copyBufferToBuffer(buffer, start, staging, 0, size);
    gpu.queue.submit([encoder.finish()]);
    await staging.mapAsync(MAP_READ);
    into.set(new Uint8Array(staging.getMappedRange(), 0, into.length));
  } catch (error) {
    fail("DEVICE_FAILED", `Reading from the GPU failed: ${messageOf(error)}`, error);
  } finally {
    staging.destroy();
  }
}
