// A first-fit heap in the one WebAssembly memory that all workers share.
import { onHugePages } from "#huge-pages";
import { host } from "#threads";
import type { TypedArray } from "../../../core/dtypes.ts";
import { ceilDiv, roundUp, times } from "../../../core/numbers.ts";
import { CACHE_LINE, CpuAllocator, type CpuBuffer } from "../cpu/memory.ts";
import { MAX_PAGES } from "./assembler.ts";

const PAGE = 65536;
/** Never handed out, so that an address less a constant offset cannot be negative. */
export const RESERVED_BYTES = 2 ** 20;
/** Masked loads read whole vectors, which may stick out of an array by this much. */
const MARGIN = 256;

/** A smaller heap fits the processor's table of small pages well enough. */
const LEAST_HUGE_HEAP = 2 ** 26;

/** For each mask of four words, the picks of a swizzle that moves those words to the front and clears the rest. */
export const COMPRESS_TABLE_AT = 0;

function compressTable(): number[] {
  return times(16, (mask) => {
    const kept = times(16, (byte) => byte).filter((byte) => mask & (1 << (byte >> 2)));
    return times(16, (byte) => kept[byte] ?? 0x80);
  }).flat();
}

interface Extent {
  start: number;
  end: number;
}

export class WasmAllocator extends CpuAllocator {
  readonly memory: WebAssembly.Memory;
  /** All of them are reserved at once, so a limit on address space must leave room for threads and codecs. */
  readonly #mostPages = host.crampedAdvice()
    ? Math.min(MAX_PAGES, Math.floor(host.memory() / 3 / PAGE))
    : MAX_PAGES;
  readonly capacity = this.#mostPages * PAGE - RESERVED_BYTES - MARGIN;
  /** In address order, with no two touching. */
  readonly #gaps: Extent[] = [{ start: RESERVED_BYTES, end: RESERVED_BYTES + this.capacity }];

  /** Growing makes a new one, over the same bytes if they are shared. */
  readonly #buffers = new WeakSet<ArrayBufferLike>();

  constructor(shared: boolean) {
    super();
    this.memory = new WebAssembly.Memory({
      initial: RESERVED_BYTES / PAGE + 1,
      maximum: this.#mostPages,
      shared,
    });
    new Uint8Array(this.memory.buffer).set(compressTable(), COMPRESS_TABLE_AT);
  }

  allocate(bytes: number): (CpuBuffer & Extent) | undefined {
    const lead = this.stagger(bytes);
    const length = lead + roundUp(Math.max(1, bytes), CACHE_LINE);
    const index = this.#gaps.findIndex((gap) => gap.end - gap.start >= length);
    const gap: Extent | undefined = this.#gaps[index];
    if (!gap || !this.#growTo(gap.start + length + MARGIN)) return undefined;
    this.#buffers.add(this.memory.buffer);
    const { start } = gap;
    gap.start += length;
    if (gap.start === gap.end) this.#gaps.splice(index, 1);
    return {
      bytes,
      address: start + lead,
      byteOffset: start + lead,
      home: this.memory,
      start,
      end: start + length,
    };
  }

  free({ start, end }: CpuBuffer & Extent): void {
    const gaps = this.#gaps;
    const index = gaps.findLastIndex((gap) => gap.start < start) + 1;
    const [before, after] = [gaps[index - 1]?.end === start, gaps[index]?.start === end];
    const merged = { start: before ? gaps[index - 1].start : start, end: after ? gaps[index].end : end };
    gaps.splice(index - Number(before), Number(before) + Number(after), merged);
  }

  /** Only views of our own memory, as a job's buffers are. */
  borrow({ buffer, byteOffset, byteLength }: TypedArray): CpuBuffer | undefined {
    if (!this.#buffers.has(buffer) || byteLength === 0) return undefined;
    return { bytes: byteLength, address: byteOffset, byteOffset, home: this.memory };
  }

  #growTo(bytes: number): boolean {
    const size = this.memory.buffer.byteLength;
    if (bytes <= size) return true;
    try {
      // Growing interrupts every thread, so it goes in long strides. Untouched pages cost nothing.
      this.memory.grow(Math.min(this.#mostPages, roundUp(ceilDiv(bytes, PAGE), 256)) - size / PAGE);
    } catch {
      return false;
    }
    onHugePages(new Uint32Array(this.memory.buffer), LEAST_HUGE_HEAP);
    return true;
  }
}
