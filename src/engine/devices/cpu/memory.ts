// What the two CPU devices' allocators share: memory that JavaScript can view and kernels can address.
import { byteSize, copyInto, type DType, dtypeOf, type TypedArray, viewAs } from "../../../core/dtypes.ts";
import { nextTurn } from "../../../core/runtime.ts";
import { lengthKeeper, refuseTransferred } from "../../../core/transfers.ts";
import type { Allocator, DeviceBuffer } from "../backend.ts";

export interface CpuBuffer extends DeviceBuffer {
  /** What kernels are given. Memory of our own is aligned to a cache line. */
  readonly address: number;
  /** Where the same bytes are for JavaScript. WebAssembly replaces `buffer` as it grows. */
  readonly home: { readonly buffer: ArrayBufferLike };
  readonly byteOffset: number;
  /** It is a caller's, who can take it away whenever the main thread runs JavaScript. */
  readonly isLent?: boolean;
}

export function isGone({ isLent, home }: CpuBuffer): boolean {
  return isLent === true && home.buffer.byteLength === 0;
}

export const CACHE_LINE = 64;
export const HUGE_PAGE = 2 * 2 ** 20;
const LARGE = 256 * 1024;
const SLICE_BYTES = 16 * 2 ** 20;

export function viewOf(buffer: CpuBuffer, dtype: DType, byteOffset: number, length: number): TypedArray {
  if (isGone(buffer)) refuseTransferred();
  return viewAs(dtype, buffer.home.buffer, buffer.byteOffset + byteOffset, length);
}

export abstract class CpuAllocator implements Allocator {
  abstract readonly capacity: number;
  abstract allocate(bytes: number): CpuBuffer | undefined;
  abstract free(buffer: CpuBuffer): void;
  #turn = 0;

  /** Large arrays that start at the same place in a page evict each other from the caches, so each gets a lead. */
  protected stagger(bytes: number): number {
    return bytes < LARGE ? 0 : (this.#turn++ % 8) * 333 * CACHE_LINE;
  }

  view(buffer: CpuBuffer, dtype: DType, length: number): TypedArray {
    return viewOf(buffer, dtype, 0, length);
  }

  clear(buffer: CpuBuffer, bytes: number): void | Promise<void> {
    return inSlices(bytes, 1, (start, length) =>
      (viewOf(buffer, "uint8", start, length) as Uint8Array).fill(0),
    );
  }

  write(buffer: CpuBuffer, data: TypedArray): void | Promise<void> {
    const dtype = dtypeOf(data);
    const size = byteSize(dtype);
    const checkLength = lengthKeeper(data);
    return inSlices(data.length, size, (start, length) => {
      checkLength();
      const part = length === data.length ? data : data.subarray(start, start + length);
      copyInto(viewOf(buffer, dtype, start * size, length), part);
    });
  }

  read(buffer: CpuBuffer, into: TypedArray): void | Promise<void> {
    const dtype = dtypeOf(into);
    const size = byteSize(dtype);
    return inSlices(into.length, size, (start, length) =>
      copyInto(into, viewOf(buffer, dtype, start * size, length), start),
    );
  }
}

/** Long copies yield to the event loop between slices. */
function inSlices(
  count: number,
  itemBytes: number,
  work: (start: number, length: number) => void,
): void | Promise<void> {
  const slice = SLICE_BYTES / itemBytes;
  if (count <= slice) return work(0, count);
  return (async () => {
    for (let start = 0; start < count; start += slice) {
      work(start, Math.min(slice, count - start));
      await nextTurn();
    }
  })();
}
