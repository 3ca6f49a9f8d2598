// A worker's share of a sequence of launches. Kernels never wait; the barriers between launches are here.

/** A compiled kernel: the addresses of its arguments and its scratch, and a range of items. */
export type Entry = (args: number, scratch: number, begin: number, end: number) => void;

export interface Step {
  /** Indexes the job's programs. */
  readonly program: number;
  readonly args: number;
  readonly size: number;
  /** Items in one task. */
  readonly grain: number;
}

export interface Job<Handle, Context> {
  readonly context: Context;
  readonly programs: readonly Handle[];
  readonly steps: readonly Step[];
  readonly scratch: number;
  /** Shared: the stop flag, then for each step the tasks claimed and the tasks finished. */
  readonly control: Int32Array;
}

export const STOP = 0;
const claimedSlot = (step: number): number => 1 + 2 * step;
const finishedSlot = (step: number): number => 2 + 2 * step;

export function controlLength(steps: number): number {
  return 1 + 2 * steps;
}

/** Waking from a sleep takes tens of microseconds, and the last task of a step usually ends sooner. */
const SPINS = 20_000;

export function workOn({ steps, scratch, control }: Job<unknown, unknown>, entries: readonly Entry[]): void {
  for (const [n, { program, args, size, grain }] of steps.entries()) {
    const tasks = Math.ceil(size / grain);
    for (;;) {
      if (Atomics.load(control, STOP) !== 0) return;
      const task = Atomics.add(control, claimedSlot(n), 1);
      if (task >= tasks) break;
      entries[program](args, scratch, task * grain, Math.min(size, (task + 1) * grain));
      if (Atomics.add(control, finishedSlot(n), 1) === tasks - 1) Atomics.notify(control, finishedSlot(n));
    }
    if (n < steps.length - 1) awaitCount(control, finishedSlot(n), tasks);
  }
}

function awaitCount(control: Int32Array, slot: number, count: number): void {
  for (let spins = 0; Atomics.load(control, STOP) === 0; spins++) {
    const finished = Atomics.load(control, slot);
    if (finished === count) return;
    // The time-out is for the stop flag, which is raised when another worker dies holding a task.
    if (spins > SPINS) Atomics.wait(control, slot, finished, 10);
  }
}
