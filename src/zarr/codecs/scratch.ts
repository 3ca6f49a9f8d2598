// Working memory that a thread keeps between chunks, since fresh pages cost more than decoding into them.

/** Anything larger goes back to the garbage collector. */
const MOST_KEPT_BYTES = 2 ** 25;

/** Large buffers start 16 bytes into a page, where some AMD processors copy from a file at half speed. */
const LEAD_BYTES = 48;

export class Scratch {
  #kept = new Uint8Array(0);

  /** Aligned for any type, with unspecified contents, and good until the next call. */
  take(length: number): Uint8Array {
    if (length > MOST_KEPT_BYTES) return new Uint8Array(length);
    if (length > this.#kept.length)
      this.#kept = new Uint8Array(LEAD_BYTES + Math.max(length, 4096)).subarray(LEAD_BYTES);
    return this.#kept.subarray(0, length);
  }
}
