// The workers' way to memory that belongs to a caller. Its owner can free it whenever the main thread runs JavaScript,
// and nothing can pin it. So workers touch it only while the main thread waits for them: see `vigil.ts`.

/** Positions in a turnstile's flags. All but `INSIDE` only count up, and `TURNS` is odd while it is open. */
export const [TURNS, INSIDE, KNOCKS, ENTRIES, RECALLS] = [0, 1, 2, 3, 4];
export const TURNSTILE_BYTES = 64;

/** The main thread is usually back sooner than a sleeper would wake. */
const SPINS = 8000;

/** Blocks until the main thread waits. */
export function enter(flags: Int32Array): void {
  for (;;) {
    // Counted before looking, so the main thread cannot shut it and miss this worker.
    Atomics.add(flags, INSIDE, 1);
    const turns = Atomics.load(flags, TURNS);
    if (turns & 1) break;
    leave(flags);
    ring(flags, KNOCKS);
    for (let spins = 0; spins < SPINS && Atomics.load(flags, TURNS) === turns; ) spins++;
    Atomics.wait(flags, TURNS, turns);
  }
  Atomics.add(flags, ENTRIES, 1);
}

export function leave(flags: Int32Array): void {
  Atomics.sub(flags, INSIDE, 1);
  if ((Atomics.load(flags, TURNS) & 1) === 0) Atomics.notify(flags, INSIDE);
}

export function ring(flags: Int32Array, bell: number): void {
  Atomics.add(flags, bell, 1);
  Atomics.notify(flags, bell);
}

/** Sends the main thread back to its events, where something now awaits it. */
export function recall(flags: Int32Array): void {
  ring(flags, RECALLS);
}
