// Native arrays are plain ArrayBuffers, whose addresses never change.
import { platform } from "node:os";
import { host } from "#threads";
import type { TypedArray } from "../../core/dtypes.ts";
import { roundUp } from "../../core/numbers.ts";
import { CACHE_LINE, CpuAllocator, type CpuBuffer, HUGE_PAGE } from "../cpu/memory.ts";
import type { KoffiModule } from "./loader.ts";

const [MADV_DONTNEED, MADV_HUGEPAGE] = [4, 14];

export class NativeAllocator extends CpuAllocator {
  readonly capacity = host.memory();
  readonly #madvise: ((address: number, bytes: number, advice: number) => number) | undefined;

  constructor(readonly koffi: KoffiModule) {
    super();
    if (platform() === "linux")
      this.#madvise = koffi.load(null).func("madvise", "int", ["uintptr_t", "size_t", "int"]);
  }

  allocate(bytes: number): CpuBuffer | undefined {
    const lead = this.stagger(bytes);
    const alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    let buffer: ArrayBuffer;
    try {
      buffer = new ArrayBuffer(lead + bytes + alignment);
    } catch {
      return undefined;
    }
    const base = this.#addressOf(buffer);
    const address = roundUp(base, alignment) + lead;
    const allocated = { bytes, address, home: { buffer }, byteOffset: address - base };
    this.#advise(allocated, MADV_HUGEPAGE);
    return allocated;
  }

  /** Returns the pages at once; the collector takes the empty shell when it likes. */
  free(buffer: CpuBuffer): void {
    this.#advise(buffer, MADV_DONTNEED);
  }

  borrow(data: TypedArray): CpuBuffer | undefined {
    const { buffer, byteOffset, byteLength } = data;
    // Shrinking it during a call would unmap memory under the workers.
    if ((buffer as { resizable?: boolean }).resizable || byteLength === 0) return undefined;
    return { bytes: byteLength, address: this.#addressOf(buffer) + byteOffset, home: { buffer }, byteOffset };
  }

  #addressOf(buffer: ArrayBufferLike): number {
    return Number(this.koffi.address(new Uint8Array(buffer, 0, 1)));
  }

  /** Applies to the whole huge pages from the start of the buffer's lead, which is less than one. */
  #advise({ address, bytes }: CpuBuffer, advice: number): void {
    if (bytes < HUGE_PAGE) return;
    const start = address - (address % HUGE_PAGE);
    const length = Math.floor((address + bytes - start) / HUGE_PAGE) * HUGE_PAGE;
    this.#madvise?.(start, length, advice);
  }
}
