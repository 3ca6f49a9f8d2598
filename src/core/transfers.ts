// A caller may transfer or shrink a buffer whenever a call waits, which leaves the call with an empty or shorter view.
import { fail } from "./errors.ts";
import { type Shape, sizeOf } from "./shapes.ts";

export function refuseTransferred(name = "An array"): never {
  return fail(
    "INVALID_ARGUMENT",
    `${name} was transferred or resized during the call. Wait until the call has settled, or pass a copy.`,
  );
}

/** Makes a function that throws once `data` no longer has the length that it has now. */
export function lengthKeeper(data: ArrayLike<unknown>, name?: string): () => void {
  const { length } = data;
  return () => {
    if (data.length !== length) refuseTransferred(name);
  };
}

/** For values that were fetched before a wait. */
export function checkStillThere({ data, shape }: { data: ArrayLike<unknown>; shape: Shape }): void {
  if (data.length !== sizeOf(shape)) refuseTransferred();
}
