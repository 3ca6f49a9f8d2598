// The layout of floats, and the bit-level operations that rest on it.
import { isFloat } from "../../../core/dtypes.ts";
import type { Value } from "../ir.ts";
import { add, bitwise, negate, opaque, select, shift, subtract } from "../operators.ts";
import { bitcast, compare, constant, unify } from "../values.ts";

export interface FloatFormat {
  readonly type: "float32" | "float64";
  readonly integer: "int32" | "int64";
  /** Stored bits of the significand. */
  readonly fraction: number;
  readonly bias: number;
  readonly signBit: bigint;
}

const FLOAT32: FloatFormat = {
  type: "float32",
  integer: "int32",
  fraction: 23,
  bias: 127,
  signBit: 1n << 31n,
};
const FLOAT64: FloatFormat = {
  type: "float64",
  integer: "int64",
  fraction: 52,
  bias: 1023,
  signBit: 1n << 63n,
};

export const FORMATS = { float32: FLOAT32, float64: FLOAT64 } as const;

export function formatOf(x: Value): FloatFormat {
  return x.type === "float64" ? FLOAT64 : FLOAT32;
}

/** Picks a figure for the precision of `x`. */
export function byPrecision<T>(x: Value, single: T, double: T): T {
  return x.type === "float64" ? double : single;
}

export function bits(x: Value): Value {
  return bitcast(x, formatOf(x).integer);
}

/** `x` with only the bits of `mask`. */
export function keepBits(x: Value, mask: bigint): Value {
  return bitcast(bitwise("and", bits(x), constant(mask, formatOf(x).integer)), x.type);
}

export function abs(operand: Value): Value {
  const [x] = unify(operand);
  return isFloat(x.type) ? keepBits(x, ~formatOf(x).signBit) : select(compare("lt", x, 0), negate(x), x);
}

/** True for -0 too. */
export function hasSignBit(x: Value): Value {
  return compare("lt", bits(x), 0);
}

export function copySign(magnitude: Value, sign: Value): Value {
  const signOnly = keepBits(sign, formatOf(sign).signBit);
  return bitcast(bitwise("or", bits(abs(magnitude)), bits(signOnly)), sign.type);
}

export function isFiniteValue(x: Value): Value {
  const { integer, bias, fraction } = formatOf(x);
  return compare("lt", bits(abs(x)), constant(BigInt(2 * bias + 1) << BigInt(fraction), integer));
}

/** A small whole float as an integer of the same width, in its low bits. Wasm has no such vector conversion. */
export function lowBits(whole: Value): Value {
  return bits(add(whole, 1.5 * 2 ** formatOf(whole).fraction));
}

/** 2^n for a whole `n` within the range of normal exponents. */
export function twoTo(n: Value): Value {
  const { bias, fraction } = formatOf(n);
  return bitcast(shift("shl", add(lowBits(n), bias), fraction), n.type);
}

/** floor(log2 x) as a float, for a positive normal `x`. */
export function exponentOf(x: Value): Value {
  const { integer, bias, fraction } = formatOf(x);
  const carrier = constant(BigInt(bias + fraction) << BigInt(fraction), integer);
  const biased = bitcast(bitwise("or", shift("shr", bits(x), fraction), carrier), x.type);
  return subtract(opaque(biased), 2 ** fraction + bias);
}
