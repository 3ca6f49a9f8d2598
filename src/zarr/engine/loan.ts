// A worker's side of memory that the caller could transfer in mid-call: its array, or the bytes of its own store.
import { refuseTransferred } from "../../core/transfers.ts";
import { enter, leave, recall } from "../../engine/threads/turnstile.ts";

/** Positions in a loan's flags: whether memory has gone, the batches under way, and how few call for more. */
export const [REVOKED, BATCHES, FEW_BATCHES] = [0, 1, 2];

export interface Loan {
  readonly turnstile: Int32Array;
  readonly flags: Int32Array;
  readonly coversArray: boolean;
  readonly coversSources: boolean;
  /** The main thread can wait out a whole task, which may then work straight on the memory. */
  readonly isBrief: boolean;
}

/** Only within `touch` may the memory be read or written. */
export function touching<T>({ turnstile, flags }: Loan, touch: () => T): T {
  enter(turnstile);
  try {
    return Atomics.load(flags, REVOKED) === 0 ? touch() : refuseTransferred();
  } finally {
    leave(turnstile);
  }
}

export function endBatch({ turnstile, flags }: Loan): void {
  if (Atomics.sub(flags, BATCHES, 1) - 1 <= Atomics.load(flags, FEW_BATCHES)) recall(turnstile);
}
