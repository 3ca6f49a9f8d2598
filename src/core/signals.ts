import { refuse } from "./checks.ts";
import { throwIfAborted } from "./errors.ts";

/** Fails too if it is aborted already. */
export function checkSignal(signal: AbortSignal | undefined): AbortSignal | undefined {
  if (signal !== undefined && typeof signal?.aborted !== "boolean")
    refuse("signal", "an AbortSignal", signal);
  throwIfAborted(signal);
  return signal;
}
