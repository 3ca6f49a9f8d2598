// The header of a .npy file: a magic string, a version, and a Python dictionary.

import { dataViewOf, decodeText } from "../../core/bytes.ts";
import { byteSize, DTYPES, type DType } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { roundUp } from "../../core/numbers.ts";
import { checkShape } from "../../core/shapes.ts";
import { describe } from "../../core/text.ts";
import type { Layout } from "../dataset.ts";

export type StoredType = DType | "bool" | "float16";

export interface NpyHeader {
  readonly type: StoredType;
  readonly bigEndian: boolean;
  readonly fortranOrder: boolean;
  readonly shape: number[];
  /** Where the values begin. */
  readonly offset: number;
}

const MAGIC = [0x93, 0x4e, 0x55, 0x4d, 0x50, 0x59];
const ALIGNMENT = 64;
const MOST_HEADER_BYTES = 2 ** 20;

const TYPES = new Map<string, StoredType>([
  ...DTYPES.map((dtype): [string, StoredType] => [codeOf(dtype), dtype]),
  ["b1", "bool"],
  ["f2", "float16"],
]);

/** By the letter of NumPy's type code: what the array holds, and what to save instead. */
const REFUSED = new Map<string, readonly [string, string]>([
  ["c", ["complex numbers", "Save its .real, .imag or abs()"]],
  ["V", ["structured records", "Save each field as an array of its own"]],
  ["O", ["pickled Python objects", "Save it as .astype(float)"]],
  ["U", ["strings", "Save numbers"]],
  ["S", ["byte strings", "Save numbers"]],
  ["M", ["datetime64 values", 'Save it as .astype("int64")']],
  ["m", ["timedelta64 values", 'Save it as .astype("int64")']],
  ["f", ["long doubles", 'Save it as .astype("float64")']],
]);

function codeOf(dtype: DType): string {
  return dtype[0] + byteSize(dtype);
}

export function isNpy(bytes: Uint8Array): boolean {
  return MAGIC.every((byte, n) => bytes[n] === byte);
}

export function parseHeader(bytes: Uint8Array): NpyHeader {
  if (!isNpy(bytes)) {
    const hint = bytes[0] === 0x50 && bytes[1] === 0x4b ? " It is a zip archive: name it .npz." : "";
    fail("INVALID_FILE", `This is not a .npy file: it does not begin with NumPy's signature.${hint}`);
  }
  const version = bytes[6];
  const start = version === 1 ? 10 : 12;
  const cutShort = "The file is cut short within its header.";
  if (bytes.length < start) fail("INVALID_FILE", cutShort);
  if (version < 1 || version > 3)
    fail("INVALID_FILE", `The file is .npy version ${version}; versions 1 to 3 can be read.`);
  const view = dataViewOf(bytes);
  const length = version === 1 ? view.getUint16(8, true) : view.getUint32(8, true);
  if (start + length > bytes.length) fail("INVALID_FILE", cutShort);
  if (length > MOST_HEADER_BYTES)
    fail("LIMIT_EXCEEDED", `The header takes ${length} bytes; the limit is 1 MiB.`);
  const text = decodeText(bytes.subarray(start, start + length), "utf-8");
  return { ...parseType(text), ...parseLayout(text), offset: start + length };
}

function field(text: string, key: string, value: RegExp): string {
  const match = new RegExp(`['"]${key}['"]\\s*:\\s*(?:${value.source})`).exec(text);
  return match?.[1] ?? fail("INVALID_FILE", `The .npy header is damaged: it has no valid "${key}".`);
}

function parseType(text: string): Pick<NpyHeader, "type" | "bigEndian"> {
  const descr = field(text, "descr", /(\[|['"][^'"]*(?=['"]))/).replace(/^['"]/, "");
  const code = descr === "[" ? "V" : descr.replace(/^[<>|=]/, "");
  const type = TYPES.get(code);
  if (type) return { type, bigEndian: descr[0] === ">" && code[1] !== "1" };
  const refused = code[0] === "f" && !/^f1[26]$/.test(code) ? undefined : REFUSED.get(code[0]);
  if (!refused) fail("INVALID_FILE", `The .npy header has the unknown type ${describe(descr)}.`);
  return fail(
    "UNSUPPORTED_DTYPE",
    `The array holds ${refused[0]}, which cannot be read. ${refused[1]} instead.`,
  );
}

function parseLayout(text: string): Pick<NpyHeader, "fortranOrder" | "shape"> {
  const tuple = field(text, "shape", /\(([\d\sL,]*)\)/).trim();
  const items = tuple === "" ? [] : tuple.replace(/,$/, "").split(",");
  // Python 2 wrote long integers with an L.
  const extents = items.map((item) => Number(/^(\d+)L?$/.exec(item.trim())?.[1]));
  if (!extents.every(Number.isSafeInteger))
    fail("INVALID_FILE", `The .npy header is damaged: its shape is ${describe(tuple)}.`);
  return {
    fortranOrder: field(text, "fortran_order", /(True|False)/) === "True",
    shape: checkShape("The header's shape", extents),
  };
}

export function formatHeader({ shape, dtype }: Layout): Uint8Array {
  const descr = (byteSize(dtype) === 1 ? "|" : "<") + codeOf(dtype);
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(", ");
  const text = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${tuple}), }`;
  const length = roundUp(10 + text.length + 1, ALIGNMENT) - 10;
  const padded = new TextEncoder().encode(`${text.padEnd(length - 1)}\n`);
  return Uint8Array.of(...MAGIC, 1, 0, length & 255, length >> 8, ...padded);
}
