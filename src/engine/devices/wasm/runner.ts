// Instantiates compiled modules, and runs wasm jobs on a worker.
import { MOST_PROGRAMS } from "../backend.ts";
import { type Entry, type Shift, workShift } from "../cpu/shift.ts";

export interface WasmHandle {
  readonly id: number;
  readonly module: WebAssembly.Module;
}

export async function instantiate(module: WebAssembly.Module, memory: WebAssembly.Memory): Promise<Entry> {
  return (await WebAssembly.instantiate(module, { env: { memory } })).exports.run as Entry;
}

const entries = new Map<number, Entry>();
let heap: WebAssembly.Memory | undefined;

export async function runShift(shift: Shift<WasmHandle, WebAssembly.Memory>): Promise<void> {
  heap ??= shift.context;
  // A thread can still hold the size from before the last growth. Growing by nothing refreshes it.
  if (heap.buffer.byteLength < shift.context.buffer.byteLength) heap.grow(0);
  if (entries.size > MOST_PROGRAMS) entries.clear();
  for (const { id, module } of shift.programs) {
    if (!entries.has(id)) entries.set(id, await instantiate(module, heap));
  }
  workShift(
    shift,
    shift.programs.map(({ id }) => entries.get(id) as Entry),
  );
}
