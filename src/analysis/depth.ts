import { fail } from "../core/errors.ts";

/**
 * Definitions build on each other without bound, and binding, planning and writing the kernel all follow them by
 * recursion. No count of nodes tells how deep that goes, since lists and objects are chains of functions.
 */
export function refusingDepth<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    // Firefox has a name of its own for a full stack.
    if (!(error instanceof RangeError || (error as Error)?.name === "InternalError")) throw error;
    const problem = "The definitions and weights of this analysis build on each other too deeply";
    return fail(
      "LIMIT_EXCEEDED",
      `${problem}: the limit is about 500 operations in a row. Shorten the chain.`,
      error,
    );
  }
}
