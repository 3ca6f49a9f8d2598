// Keys of any dtype as unsigned integers of the same order.

import { byteSize, type DType, isFloat } from "../../../core/dtypes.ts";
import { f } from "../../language/functions.ts";
import { isUnsigned, type Value } from "../../language/ir.ts";
import { bits, formatOf } from "../../language/math/format.ts";
import { constant, convert } from "../../language/values.ts";

export interface KeyOrder {
  readonly dtype: DType;
  /** For unsigned keys that have fewer bits than their dtype. Every 8 take a pass. */
  readonly bits?: number;
  readonly descending?: boolean;
}

export function bitsIn({ dtype, bits = 8 * byteSize(dtype) }: KeyOrder): number {
  return bits;
}

export function wordType({ dtype }: KeyOrder): "uint32" | "uint64" {
  return byteSize(dtype) === 8 ? "uint64" : "uint32";
}

/** It has `bitsIn(order)` bits. Both zeros give one word, and every NaN the greatest, in either direction. */
export function wordOf(key: Value, order: KeyOrder): Value {
  const { dtype, descending } = order;
  const [type, width] = [wordType(order), BigInt(bitsIn(order))];
  const [middle, greatest] = [constant(1n << (width - 1n), type), constant((1n << width) - 1n, type)];
  if (!isFloat(dtype)) {
    const rising = isUnsigned(dtype) ? convert(key, type) : f`${convert(key, type)} + ${middle}`;
    return descending ? f`${greatest} - ${rising}` : rising;
  }
  // Integer arithmetic throughout, since a GPU may take the tiniest floats for 0 and need not heed NaN.
  const { bias, fraction } = formatOf(key);
  const infinity = constant(BigInt(2 * bias + 1) << BigInt(fraction), type);
  const size = f`${convert(bits(key), type)} & (${middle} - 1)`;
  const isLow = descending ? f`${bits(key)} >= 0` : f`${bits(key)} < 0`;
  return f`${size} > ${infinity} ? ${greatest} : ${isLow} ? ${middle} - ${size} : ${middle} + ${size}`;
}
