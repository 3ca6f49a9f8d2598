// Asks Linux for huge pages, as NumPy does. Filling a fresh array then takes a few faults, and not one every 4 KiB.
import { isMainThread } from "node:worker_threads";
import type { TypedArray } from "../../../core/dtypes.ts";
import { roundUp } from "../../../core/numbers.ts";
import { HUGE_PAGE } from "../cpu/memory.ts";
import { loadKoffi } from "./loader.ts";

const ADVICE = { discard: 4, huge: 14 };

let madvise: ((address: number, bytes: number, advice: number) => number) | undefined;

/** Applies to the whole huge pages between two addresses. Only Linux takes such advice. */
export function advise(advice: keyof typeof ADVICE, from: number, to: number): void {
  const start = roundUp(from, HUGE_PAGE);
  if (process.platform !== "linux" || to - start < HUGE_PAGE) return;
  madvise ??= loadKoffi().load(null).func("madvise", "int", ["uintptr_t", "size_t", "int"]);
  madvise(start, to - (to % HUGE_PAGE) - start, ADVICE[advice]);
}

/** For an array that is about to be filled. Below `leastBytes` it is not worth loading koffi. */
export function onHugePages<T extends TypedArray>(data: T, leastBytes = 8 * HUGE_PAGE): T {
  // The process may abort if it exits while a worker loads koffi.
  if (data.byteLength < leastBytes || process.platform !== "linux" || !isMainThread) return data;
  try {
    const address = Number(loadKoffi().address(new Uint8Array(data.buffer, data.byteOffset, 1)));
    advise("huge", address, address + data.byteLength);
  } catch {
    // Without koffi it is only slower.
  }
  return data;
}
