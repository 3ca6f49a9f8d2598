// The CF conventions for missing and packed values: mask first, then `raw * scale_factor + add_offset`.

import { doubleFromBase64 } from "../core/base64.ts";
import {
  byteSize,
  convertData,
  copyInto,
  type DType,
  type FloatType,
  integerRange,
  isFloat,
  type TypedArray,
} from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { narrowToFloat16, widenFloat16 } from "../core/float16.ts";
import { roundToEven } from "../core/numbers.ts";
import { without } from "../core/records.ts";
import { timeSlicer } from "../core/runtime.ts";
import { describe } from "../core/text.ts";
import type { CfVariable, StoredType } from "./variable.ts";

type Attributes = CfVariable["attributes"];

export interface Packing {
  readonly scale: number;
  readonly offset: number;
  /** Raw values that mean "missing". The first is written for NaN. */
  readonly missing: readonly (number | bigint)[];
  /** What a negative raw value is short of, where a signed type holds unsigned ones. */
  readonly wrap: number;
}

/** They describe raw values, and so no longer hold once those are decoded. */
const PACKING_ATTRIBUTES = [
  "scale_factor",
  "add_offset",
  "_FillValue",
  "missing_value",
  "_Unsigned",
  "valid_range",
  "valid_min",
  "valid_max",
];

export function withoutPacking(attributes: Attributes): Attributes {
  return without(attributes, PACKING_ATTRIBUTES);
}

function numbersIn(name: string, attributes: Attributes): (number | bigint)[] {
  return [attributes[name] ?? []].flat().map((value) => {
    if (typeof value === "number" || typeof value === "bigint") return value;
    const isNumeral =
      typeof value === "string" && /^\s*[+-]?(NaN|Infinity|[\d.]+(e[+-]?\d+)?)\s*$/i.test(value);
    const number = isNumeral
      ? Number(value)
      : typeof value === "string"
        ? doubleFromBase64(value)
        : undefined;
    return (
      number ?? fail("INVALID_FILE", `The attribute ${name} must be a number, but is ${describe(value)}.`)
    );
  });
}

/** The value as the array would hold it, or nothing if it cannot. */
function asStored(value: number | bigint, { name, carrier }: StoredType): (number | bigint)[] {
  if (name === "float16") return [widenFloat16(narrowToFloat16([Number(value)]))[0]];
  if (isFloat(name)) return [name === "float32" ? Math.fround(Number(value)) : Number(value)];
  const [least, most] = integerRange(carrier as DType);
  return (typeof value === "bigint" || Number.isInteger(value)) && value >= least && value <= most
    ? [value]
    : [];
}

function isPackable({ kind }: StoredType): boolean {
  return kind === "i" || kind === "u" || kind === "f";
}

/** xarray's `_FillValue`. */
export function fillValueOf({ type, attributes, ownFill }: CfVariable): number | bigint | undefined {
  if (!isPackable(type)) return undefined;
  const value = ownFill ?? numbersIn("_FillValue", attributes)[0];
  return value === undefined ? undefined : asStored(value, type)[0];
}

/** Undefined if decoding would change no value. */
export function packingOf(variable: CfVariable): Packing | undefined {
  const { attributes, type } = variable;
  if (!isPackable(type)) return undefined;
  const [scale = 1] = numbersIn("scale_factor", attributes).map(Number);
  const [offset = 0] = numbersIn("add_offset", attributes).map(Number);
  const marks = [
    fillValueOf(variable) ?? [],
    ...numbersIn("missing_value", attributes).map((value) => asStored(value, type)),
  ];
  const missing = [...new Set(marks.flat())].filter((value) => !Number.isNaN(value));
  const wrap = type.kind === "i" && String(attributes._Unsigned) === "true" ? 256 ** type.storedBytes : 0;
  return scale === 1 && offset === 0 && missing.length === 0 && wrap === 0
    ? undefined
    : { scale, offset, missing, wrap };
}

/** As in xarray, whose scale and offset are doubles once they have been through JSON. */
export function decodedTypeOf({ carrier }: StoredType, { scale, offset }: Packing): FloatType {
  if (carrier === "float32") return carrier;
  return scale === 1 && offset === 0 && byteSize(carrier as DType) <= 2 ? "float32" : "float64";
}

const BLOCK = 2 ** 14;
const pauseIfDue = timeSlicer();

/** `values` may be `raw` itself. Going through doubles keeps the loop to one type. */
export async function unpack(
  raw: TypedArray,
  values: TypedArray,
  { scale, offset, missing, wrap }: Packing,
): Promise<void> {
  const marks = Float64Array.from(missing, Number);
  const isScaled = scale !== 1 || offset !== 0;
  const whole = new Float64Array(Math.min(BLOCK, raw.length));
  for (let start = 0; start < raw.length; start += BLOCK) {
    const part = raw.subarray(start, start + BLOCK);
    const block = whole.subarray(0, part.length);
    copyInto(block, typeof part[0] === "bigint" ? convertData(part, "float64") : part);
    for (const mark of marks)
      for (let n = 0; n < block.length; n++) if (block[n] === mark) block[n] = Number.NaN;
    if (wrap > 0) for (let n = 0; n < block.length; n++) if (block[n] < 0) block[n] += wrap;
    if (isScaled) for (let n = 0; n < block.length; n++) block[n] = block[n] * scale + offset;
    copyInto(values, block, start);
    await pauseIfDue();
  }
}

/** Refuses a value that the stored type cannot hold, which would otherwise come back as another. */
export function pack(
  values: Float64Array,
  { carrier, name }: StoredType,
  { scale, offset, missing, wrap }: Packing,
): TypedArray {
  const dtype = carrier as DType;
  const [least, most] = isFloat(dtype)
    ? [-Infinity, Infinity]
    : wrap > 0
      ? [0, wrap - 1]
      : integerRange(dtype).map(Number);
  const raw = values.map((value) => {
    if (Number.isNaN(value) && (missing.length > 0 || isFloat(dtype))) return Number(missing[0] ?? value);
    const exact = (value - offset) / scale;
    const stored = isFloat(dtype) ? exact : roundToEven(exact);
    if (!(stored >= least && stored <= most))
      fail("INVALID_ARGUMENT", `${value} cannot be packed into this array's ${name}.`);
    return wrap > 0 && stored >= wrap / 2 ? stored - wrap : stored;
  });
  return convertData(raw, dtype);
}
