// Telling a mask from the indices that a function expects, since it would pass for the numbers 0 and 1.
import { isFloat } from "./dtypes.ts";
import { fail } from "./errors.ts";
import { type Shape, sizeOf } from "./shapes.ts";
import type { AcceptedArray } from "./source.ts";

/** For an array that has been accepted. */
export function refuseBooleans(name: string, given: unknown): void {
  let first = given;
  while (Array.isArray(first)) first = first[0];
  if (typeof first === "boolean")
    fail(
      "INVALID_ARGUMENT",
      `${name} must hold indices, but is a mask of booleans. List the positions that it keeps.`,
    );
}

/** Masks are bytes, so these could mean either. A single 0 or 1 is taken at its word. */
export function mayBeMask(data: unknown): boolean {
  return data instanceof Uint8Array && data.length > 1 && data.every((byte) => byte <= 1);
}

export function refuseAsMask(name: string, advice: string): never {
  const problem = `${name} must hold indices, but looks like a mask: it has a 0 or 1 for each element`;
  return fail("INVALID_ARGUMENT", `${problem}. ${advice} If they are indices, give them as int32.`);
}

/** `sizes` are those that a mask of the indexed array could have. An `NDArray` of floats is what `map` gives for a condition. */
export async function refuseByteMask(
  indices: AcceptedArray & { readonly name: string; readonly handle?: object },
  sizes: Shape,
  advice = "List the positions that it keeps.",
): Promise<void> {
  const isSuspect = indices.dtype === "uint8" || (indices.handle && isFloat(indices.dtype));
  if (!isSuspect || !sizes.includes(sizeOf(indices.shape))) return;
  const data = (await indices.fetch()) as Float64Array;
  if (data.length > 1 && data.every((value) => value === 0 || value === 1))
    refuseAsMask(indices.name, advice);
}
