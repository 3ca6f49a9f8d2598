// Zarr's data types, their names in each format, and what reading delivers for each.
import { byteSize, type DataOf, DTYPES, type DType } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { describe, suggestion } from "../../core/text.ts";
import { type Document, integerIn } from "./json.ts";

/** The dtype of what reading delivers. Complex numbers come as real and imaginary parts in turn. */
export type ZarrDType = DType | "complex64" | "complex128" | "string";

/** What holds the values that reading delivers: a typed array, or a list of text. */
export type ZarrData<D extends ZarrDType> = D extends DType
  ? DataOf<D>
  : D extends "string"
    ? string[]
    : DataOf<D extends "complex64" ? "float32" : "float64">;

/** The type of a stored array, by NumPy's name. */
export type DataTypeName =
  ZarrDType | "bool" | "float16" | `${"datetime64" | "timedelta64"}[${string}]` | `${"U" | "S"}${number}`;

export interface DataType {
  readonly name: DataTypeName;
  readonly dtype: ZarrDType;
  /** NumPy's letter. `O` is text of any length. */
  readonly kind: "b" | "i" | "u" | "f" | "c" | "M" | "m" | "U" | "S" | "O";
  /** The typed array that delivers it; absent for text. */
  readonly carrier: DType | undefined;
  /** Numbers in a cell. */
  readonly parts: number;
  /** 0 if it varies. */
  readonly storedBytes: number;
  /** The bytes that a change of endianness reverses. */
  readonly swapWidth: number;
  /** Of a time, such as "s" or "10ms". */
  readonly unit?: string;
}

const NAMES = [...DTYPES, "bool", "float16", "complex64", "complex128", "string"];
const TIME = /^(datetime|timedelta)64\[(\d*(?:[YMWDhms]|[munpfa]s))\]$/;
const FAMILIES: Readonly<Record<string, string>> = { i: "int", u: "uint", f: "float", c: "complex" };

function numeric(name: string, kind: string, carrier: DType, storedBytes: number, parts = 1): DataType {
  const dtype = parts === 2 ? name : carrier;
  return { name, dtype, kind, carrier, parts, storedBytes, swapWidth: storedBytes / parts } as DataType;
}

function text(name: string, kind: string, storedBytes: number, swapWidth: number): DataType {
  return { name, dtype: "string", kind, carrier: undefined, parts: 1, storedBytes, swapWidth } as DataType;
}

export function dataTypeNamed(name: unknown, shown = name): DataType {
  const given = typeof name === "string" ? name : "";
  if (DTYPES.includes(given as DType))
    return numeric(given, given[0], given as DType, byteSize(given as DType));
  if (given === "bool") return numeric(given, "b", "uint8", 1);
  if (given === "float16") return numeric(given, "f", "float32", 2);
  if (given === "complex64") return numeric(given, "c", "float32", 8, 2);
  if (given === "complex128") return numeric(given, "c", "float64", 16, 2);
  if (given === "string") return text(given, "O", 0, 1);
  const time = TIME.exec(given);
  if (time) return { ...numeric(given, time[1] === "datetime" ? "M" : "m", "int64", 8), unit: time[2] };
  if (/^[US][1-9]\d{0,6}$/.test(given)) {
    const width = given[0] === "U" ? 4 : 1;
    return text(given, given[0], width * Number(given.slice(1)), width);
  }
  const hint =
    suggestion(given, NAMES) ||
    ` There are ${NAMES.join(", ")}, times such as datetime64[s], and fixed text such as U8.`;
  return fail("UNSUPPORTED_DTYPE", `The data type ${describe(shown)} is not supported.${hint}`);
}

/** The bytes of a cell as it is delivered. Text counts as one word. */
export function cellBytesOf({ carrier, parts }: DataType): number {
  return carrier ? byteSize(carrier) * parts : 4;
}

export interface Encoded {
  readonly type: DataType;
  readonly bigEndian: boolean;
}

/** Reads NumPy's spelling, such as `<f4`. */
export function parseTypeString(value: unknown): Encoded {
  const [, order, kind, size, unit = ""] =
    /^([<>|])([a-zA-Z])(\d*)(\[\w+\])?$/.exec(typeof value === "string" ? value : "") ?? [];
  const special: Record<string, string> = {
    b1: "bool",
    O: "string",
    M8: `datetime64${unit}`,
    m8: `timedelta64${unit}`,
  };
  const name = special[kind + size] ?? (kind in FAMILIES ? FAMILIES[kind] + 8 * Number(size) : kind + size);
  return { type: dataTypeNamed(name, value), bigEndian: order === ">" };
}

export function formatTypeString({ kind, name, storedBytes, swapWidth, unit }: DataType): string {
  const size = kind === "O" ? "" : kind === "U" ? name.slice(1) : storedBytes;
  return `${swapWidth === 1 ? "|" : "<"}${kind}${size}${unit ? `[${unit}]` : ""}`;
}

export function parseV3DataType(name: string, { unit, scale_factor = 1, length_bytes }: Document): DataType {
  const length = (): number => integerIn("length_bytes", length_bytes, 1);
  if (name === "fixed_length_utf32") return dataTypeNamed(`U${length() / 4}`);
  if (name === "null_terminated_bytes") return dataTypeNamed(`S${length()}`);
  if (!name.startsWith("numpy.")) return dataTypeNamed(name);
  const scale = integerIn("scale_factor", scale_factor, 1);
  const spelt = typeof unit === "string" ? unit.replace("μ", "u") : "";
  return dataTypeNamed(`${name.slice("numpy.".length)}[${scale === 1 ? "" : scale}${spelt}]`);
}

export function formatV3DataType({ kind, name, storedBytes, unit }: DataType): unknown {
  if (kind === "U" || kind === "S")
    return {
      name: kind === "U" ? "fixed_length_utf32" : "null_terminated_bytes",
      configuration: { length_bytes: storedBytes },
    };
  if (!unit) return name;
  const configuration = { unit: unit.replace(/\d+/, ""), scale_factor: Number.parseInt(unit, 10) || 1 };
  return { name: `numpy.${name.split("[")[0]}`, configuration };
}
