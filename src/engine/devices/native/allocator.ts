// Native arrays are plain ArrayBuffers, whose addresses never change.
import { host } from "#threads";
import type { TypedArray } from "../../../core/dtypes.ts";
import { roundUp } from "../../../core/numbers.ts";
import { canBeTakenAway, markOwn } from "../../threads/vigil.ts";
import { CACHE_LINE, CpuAllocator, type CpuBuffer, HUGE_PAGE } from "../cpu/memory.ts";
import { advise } from "./huge-pages.node.ts";
import type { KoffiModule } from "./loader.ts";

export class NativeAllocator extends CpuAllocator {
  readonly capacity = host.memory();

  constructor(readonly koffi: KoffiModule) {
    super();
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
    markOwn(buffer);
    const base = this.#addressOf(buffer);
    const address = roundUp(base, alignment) + lead;
    const allocated = { bytes, address, home: { buffer }, byteOffset: address - base };
    adviseOn(allocated, "huge");
    return allocated;
  }

  /** Returns the pages at once; the collector takes the empty shell when it likes. */
  free(buffer: CpuBuffer): void {
    adviseOn(buffer, "discard");
  }

  borrow(data: TypedArray): CpuBuffer | undefined {
    const { buffer, byteOffset, byteLength } = data;
    // Shrinking it during a call would unmap memory under the workers.
    if ((buffer as { resizable?: boolean }).resizable || byteLength === 0) return undefined;
    const address = this.#addressOf(buffer) + byteOffset;
    return { bytes: byteLength, address, home: { buffer }, byteOffset, isLent: canBeTakenAway(buffer) };
  }

  #addressOf(buffer: ArrayBufferLike): number {
    return Number(this.koffi.address(new Uint8Array(buffer, 0, 1)));
  }
}

/** From the start of its lead, which is less than a huge page and begins on one. */
function adviseOn({ address, bytes }: CpuBuffer, advice: "huge" | "discard"): void {
  if (bytes >= HUGE_PAGE) advise(advice, address - (address % HUGE_PAGE), address + bytes);
}
