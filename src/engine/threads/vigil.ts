// The main thread's side of the turnstile. While workers want a caller's memory, it waits for them in short slices.
// Between slices the event loop turns, and then each borrower checks that its memory is still there.
import { isShared } from "../../core/bytes.ts";
import { clamp } from "../../core/numbers.ts";
import { nextTurn } from "../../core/runtime.ts";
import { ENTRIES, INSIDE, KNOCKS, RECALLS, ring, TURNS, TURNSTILE_BYTES } from "./turnstile.ts";

/** Milliseconds. Workers idle while the last of them leaves, so a slice is longer where that takes long. */
const SLICE = { least: 12, most: 50, timesLeaving: 20, quiet: 2 };
/** A worker that was stopped inside never leaves, and only the event loop can tell of its death. */
const PATIENCE = 60_000;

const ownBuffers = new WeakSet<ArrayBufferLike>();

/** Says that no caller holds this buffer, or will until it is disowned. */
export function markOwn(buffer: ArrayBufferLike): void {
  ownBuffers.add(buffer);
}

/** For memory that is about to be given to a caller. */
export function disown(buffer: ArrayBufferLike): void {
  ownBuffers.delete(buffer);
}

export function canBeTakenAway(buffer: ArrayBufferLike): boolean {
  return !ownBuffers.has(buffer) && !isShared(buffer);
}

let shared: Int32Array | undefined;
const inspections = new Set<() => void>();
let isKeeping = false;
let answeredKnocks = 0;
let givenUp = 0;

/** One for the process, so that concurrent calls share their slices. */
export function turnstile(): Int32Array {
  shared ??= new Int32Array(new SharedArrayBuffer(TURNSTILE_BYTES));
  return shared;
}

/**
 * Lets workers through until `work` settles. `inspect` runs before each slice, and must call its workers off if its
 * memory is gone.
 */
export async function keepVigil<T>(inspect: () => void, work: () => Promise<T>): Promise<T> {
  const own = (): void => inspect();
  inspections.add(own);
  try {
    if (!isKeeping) void answerKnocks(turnstile());
    return await work();
  } finally {
    inspections.delete(own);
    if (inspections.size === 0) Atomics.notify(turnstile(), KNOCKS);
  }
}

/** `meanwhile` must run none of the caller's code. */
export function whileOpen<T>(meanwhile: () => T): T {
  const flags = turnstile();
  for (const inspect of inspections) inspect();
  answeredKnocks = Atomics.load(flags, KNOCKS);
  ring(flags, TURNS);
  try {
    return meanwhile();
  } finally {
    Atomics.add(flags, TURNS, 1);
    waitUntilEmpty(flags);
  }
}

function waitUntilEmpty(flags: Int32Array): void {
  let inside = Atomics.load(flags, INSIDE);
  for (; inside > givenUp; inside = Atomics.load(flags, INSIDE))
    if (Atomics.wait(flags, INSIDE, inside, PATIENCE) === "timed-out") break;
  givenUp = inside;
}

async function answerKnocks(flags: Int32Array): Promise<void> {
  isKeeping = true;
  // The work starts first, and if it is short it is over by then.
  await nextTurn();
  for (let slice = SLICE.least; inspections.size > 0; ) {
    const [knocks, recalls] = [Atomics.load(flags, KNOCKS), Atomics.load(flags, RECALLS)];
    if (knocks === answeredKnocks) await Atomics.waitAsync(flags, KNOCKS, knocks).value;
    else {
      const shutAt = whileOpen(() => waitOneSlice(flags, recalls, slice));
      slice = clamp(SLICE.timesLeaving * (performance.now() - shutAt), SLICE.least, SLICE.most);
      await nextTurn();
    }
  }
  isKeeping = false;
}

/** Gives the time at which it ended. */
function waitOneSlice(flags: Int32Array, recalls: number, milliseconds: number): number {
  for (const end = performance.now() + milliseconds; performance.now() < end; ) {
    const entries = Atomics.load(flags, ENTRIES);
    if (Atomics.wait(flags, RECALLS, recalls, SLICE.quiet) !== "timed-out") break;
    if (Atomics.load(flags, ENTRIES) === entries && Atomics.load(flags, INSIDE) <= givenUp) break;
  }
  return performance.now();
}
