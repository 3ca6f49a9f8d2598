import type { DType } from "../core/dtypes.ts";
import { type Bundle, bundle } from "../engine/arrays/bundle.ts";
import type { Call } from "../engine/arrays/call.ts";
import { type NDArray, resultOf } from "../engine/arrays/ndarray.ts";
import type { Resident } from "../engine/memory/storage.ts";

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
