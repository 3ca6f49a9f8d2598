// Comparing floats exactly on every device.
import { isFloat } from "../../../core/dtypes.ts";
import type { Value } from "../ir.ts";
import { recorder } from "../recorder.ts";
import { f } from "./basic.ts";
import { bits } from "./format.ts";

/** A device without exact floats may take the tiniest for 0, so there they are compared as integers of the same order. */
export function comparable(x: Value): Value {
  if (recorder().target.exactFloats || !isFloat(x.type)) return x;
  const size = f`${bits(x)} & 0x7fffffff`;
  return f`${bits(x)} < 0 && !isNaN(${x}) ? -${size} : ${size}`;
}
