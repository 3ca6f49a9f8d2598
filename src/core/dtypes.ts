import { checkChoice } from "./checks.ts";

const CONSTRUCTORS = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
} as const satisfies Record<DType, unknown>;

/** The type of an array's elements, by NumPy's name. */
export type DType =
  "int8" | "uint8" | "int16" | "uint16" | "int32" | "uint32" | "int64" | "uint64" | FloatType;
/** The types that fields, distances and weights are computed in. */
export type FloatType = "float32" | "float64";

/** Any of JavaScript's arrays of numbers that a dtype describes. */
export type TypedArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

/** The typed array that holds a dtype. */
export type DataOf<D extends DType> = {
  int8: Int8Array<ArrayBuffer>;
  uint8: Uint8Array<ArrayBuffer>;
  int16: Int16Array<ArrayBuffer>;
  uint16: Uint16Array<ArrayBuffer>;
  int32: Int32Array<ArrayBuffer>;
  uint32: Uint32Array<ArrayBuffer>;
  int64: BigInt64Array<ArrayBuffer>;
  uint64: BigUint64Array<ArrayBuffer>;
  float32: Float32Array<ArrayBuffer>;
  float64: Float64Array<ArrayBuffer>;
}[D];

interface TypedArrayConstructor {
  new (length: number): TypedArray;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): TypedArray;
}

export const DTYPES = Object.keys(CONSTRUCTORS) as DType[];

// Keyed by tag, since `instanceof` fails for arrays from another realm.
const BY_TAG = new Map<string, DType>(DTYPES.map((dtype) => [CONSTRUCTORS[dtype].name, dtype]));
BY_TAG.set("Uint8ClampedArray", "uint8");

export function checkDType(name: string, value: unknown): DType {
  return checkChoice(name, value, DTYPES);
}

export function byteSize(dtype: DType): number {
  return CONSTRUCTORS[dtype].BYTES_PER_ELEMENT;
}

export function isFloat(type: string): type is FloatType {
  return type === "float32" || type === "float64";
}

export function isTypedArray(value: unknown): value is TypedArray {
  return ArrayBuffer.isView(value) && BY_TAG.has((value as TypedArray)[Symbol.toStringTag]);
}

export function dtypeOf(data: TypedArray): DType {
  return BY_TAG.get(data[Symbol.toStringTag]) as DType;
}

export function newTypedArray(dtype: DType, length: number): TypedArray {
  return new (CONSTRUCTORS[dtype] as TypedArrayConstructor)(length);
}

export function viewAs(
  dtype: DType,
  buffer: ArrayBufferLike,
  byteOffset: number,
  length: number,
): TypedArray {
  return new (CONSTRUCTORS[dtype] as TypedArrayConstructor)(buffer, byteOffset, length);
}

/** `target.set(source)` for two arrays that are known to be both of numbers or both of bigints. */
export function copyInto(target: TypedArray, source: TypedArray, offset = 0): void {
  (target as Float64Array).set(source as Float64Array, offset);
}

/** The least and greatest value of an integer type. */
export function integerRange(dtype: DType): [bigint, bigint] {
  const count = 1n << BigInt(8 * byteSize(dtype));
  return dtype.startsWith("u") ? [0n, count - 1n] : [-count / 2n, count / 2n - 1n];
}

/** The float type that NumPy computes in when it meets these types together with float32. */
export function floatTypeFor(dtypes: readonly DType[]): FloatType {
  return dtypes.every((dtype) => dtype === "float32" || byteSize(dtype) <= 2) ? "float32" : "float64";
}

/** The one rule of conversion: an integer dtype cuts toward zero and saturates, with NaN giving 0. */
export function convertData(data: TypedArray, dtype: DType): TypedArray {
  const from = dtypeOf(data);
  if (from === dtype) return data;
  const converted = newTypedArray(dtype, data.length);
  const [fromBig, toBig] = [from.endsWith("int64"), dtype.endsWith("int64")];
  const saturates = !isFloat(dtype) && !holdsAll(dtype, from);
  if (!saturates && fromBig === toBig) {
    copyInto(converted, data);
    return converted;
  }
  const [least, most] = integerRange(dtype).map((end) => (fromBig || toBig ? end : Number(end)));
  for (let n = 0; n < data.length; n++) {
    let value = data[n];
    if (saturates && (value <= least || value >= most)) value = value <= least ? least : most;
    else if (saturates && !fromBig) value = Math.trunc(value as number) || 0;
    converted[n] = toBig ? BigInt(value) : Number(value);
  }
  return converted;
}

function holdsAll(integer: DType, other: DType): boolean {
  const [[least, most], [low, high]] = [integerRange(integer), integerRange(other)];
  return !isFloat(other) && least <= low && high <= most;
}

/** For file formats in which one integer type stands for the low bits of another. Floats convert as ever. */
export function wrapData(data: TypedArray, dtype: DType): TypedArray {
  const from = dtypeOf(data);
  if (from === dtype || isFloat(from) || isFloat(dtype)) return convertData(data, dtype);
  const wrapped = newTypedArray(dtype, data.length);
  const [fromBig, toBig] = [from.endsWith("int64"), dtype.endsWith("int64")];
  if (fromBig === toBig) copyInto(wrapped, data);
  else
    for (let n = 0; n < data.length; n++)
      wrapped[n] = toBig ? BigInt(data[n]) : Number(BigInt.asIntN(32, data[n] as bigint));
  return wrapped;
}
