// Runs native jobs on a worker.
import { type Entry, type Shift, workShift } from "../cpu/shift.ts";
import { loadEntry, throughGate } from "./loader.ts";

const entries = new Map<string, Entry>();

export function runShift(shift: Shift<string, Int32Array>): void {
  const entryAt = (path: string): Entry => {
    const entry = entries.get(path) ?? throughGate(shift.context, () => loadEntry(path));
    entries.set(path, entry);
    return entry;
  };
  workShift(shift, shift.programs.map(entryAt));
}
