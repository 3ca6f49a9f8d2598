// Batch systems limit a process's address space (`ulimit -v`), of which V8 reserves far more than it ever touches.
import { readFileSync } from "node:fs";

/** What a worker reserves: room for its code, its heap, its stack, and an arena of malloc's. */
const WORKER_BYTES = 192 * 2 ** 20;
/** V8 ends the process if it cannot reserve a worker's room for code, which by default is up to 512 MB. */
export const SMALL_WORKER = { codeRangeSizeMb: 32 };
/** Threads come in two pools, of which each may take this share. */
const POOL_SHARE = 1 / 6;
/** The rest is for the main thread's heap, and for what the collector has yet to free. */
const ARRAY_SHARE = 1 / 2;

/** Without this flag of Node's, every WebAssembly memory reserves 10 GB, so that no access needs a check. */
export const LEAN_WASM_FLAG = "--disable-wasm-trap-handler";

let room: number | undefined;

function numberIn(file: string, pattern: RegExp): number {
  try {
    return Number(pattern.exec(readFileSync(`/proc/self/${file}`, "utf8"))?.[1]);
  } catch {
    return Number.NaN;
  }
}

/** The bytes that were left when first asked. Only Linux enforces such a limit. */
export function addressRoom(): number {
  if (room === undefined) {
    const limit = numberIn("limits", /^Max address space +(\d+)/m);
    room = limit > 0 ? limit - 1024 * (numberIn("status", /^VmSize:\s+(\d+)/m) || 0) : Infinity;
  }
  return room;
}

export const CRAMPED_ADVICE = `Under a limit on address space (ulimit -v), WebAssembly needs node ${LEAN_WASM_FLAG}.`;

let hasMadeMemory = false;

export function hasRoomForWasm(): boolean {
  try {
    hasMadeMemory ||= addressRoom() === Infinity || !!new WebAssembly.Memory({ initial: 0, maximum: 1 });
  } catch {
    // It may fit later.
  }
  return hasMadeMemory;
}

export function roomForArrays(): number {
  return ARRAY_SHARE * addressRoom();
}

export function roomForThreads(): number {
  return Math.max(1, Math.floor((POOL_SHARE * addressRoom()) / WORKER_BYTES));
}
