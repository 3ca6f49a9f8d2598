import { type Bundle, bundle } from "../arrays/bundle.ts";
import type { Call } from "../arrays/call.ts";
import { type NDArray, resultOf } from "../arrays/ndarray.ts";
import type { Resident } from "../arrays/storage.ts";
import type { DType } from "../core/dtypes.ts";

/** A new jagged array on a device. */
export type JaggedResult<D extends DType = DType> = Bundle<{
  /** From 0. */
  readonly offsets: NDArray<"int32">;
  /** As long as the last offset. */
  readonly content: NDArray<D>;
}>;

export function jaggedResult<D extends DType>(
  call: Call,
  offsets: Resident,
  content: Resident,
): JaggedResult<D> {
  return bundle({ offsets: resultOf<"int32">(call, offsets), content: resultOf<D>(call, content) });
}
