// Asks Linux for huge pages, as NumPy does. Filling a fresh array then takes a few faults, and not one every 4 KiB.
import { isMainThread } from "node:worker_threads";
import type { TypedArray } from "../../core/dtypes.ts";
import { roundUp } from "../../core/numbers.ts";
import { loadKoffi } from "./loader.ts";

const HUGE_PAGE = 2 * 2 ** 20;
const MADV_HUGEPAGE = 14;

let madvise: ((address: number, bytes: number, advice: number) => number) | undefined;

/** For an array that is about to be filled. Below `leastBytes` it is not worth loading koffi. */
export function onHugePages<T extends TypedArray>(data: T, leastBytes = 8 * HUGE_PAGE): T {
  // The process may abort if it exits while a worker loads koffi.
  if (data.byteLength < leastBytes || process.platform !== "linux" || !isMainThread) return data;
  try {
    madvise ??= loadKoffi().load(null).func("madvise", "int", ["uintptr_t", "size_t", "int"]);
    const address = Number(loadKoffi().address(new Uint8Array(data.buffer, data.byteOffset, 1)));
    const start = roundUp(address, HUGE_PAGE);
    madvise(start, Math.floor((address + data.byteLength - start) / HUGE_PAGE) * HUGE_PAGE, MADV_HUGEPAGE);
  } catch {
    // Without koffi it is only slower.
  }
  return data;
}
