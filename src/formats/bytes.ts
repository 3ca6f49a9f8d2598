// Arrays to and from the bytes of a file, on any platform.
import { checkOptions, refuse } from "../core/checks.ts";
import { dtypeOf, isTypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import type { ArrayInput } from "../core/source.ts";
import type { Dataset, DecodeOptions, DecodeRequest, FileArray, FormatName } from "./dataset.ts";
import { acceptArrays, type NamedArrays } from "./input.ts";
import { checkEncodable, openCodec } from "./registry.ts";

export const DECODE_OPTIONS: readonly string[] = ["delimiter", "decimal", "header"];

/** Reads the bytes of a file. Where no conversion is needed, the arrays share memory with `bytes`. */
export async function decode(
  bytes: Uint8Array,
  format: FormatName,
  options: DecodeOptions = {},
): Promise<Dataset> {
  const plain = checkBytes(bytes);
  checkDecodeOptions("decode", options, DECODE_OPTIONS);
  return decodeRequest(plain, { ...options, format });
}

/** A Buffer's `slice` does not copy, so readers are given a plain view. */
export function checkBytes(bytes: unknown): Uint8Array {
  if (!isTypedArray(bytes) || dtypeOf(bytes) !== "uint8") refuse("bytes", "a Uint8Array", bytes);
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
}

export async function decodeRequest(bytes: Uint8Array, request: DecodeRequest): Promise<Dataset> {
  const codec = await openCodec(request.format);
  if (bytes.length === 0) fail("INVALID_FILE", "The file is empty.");
  const contents = await codec.decode(bytes, request);
  // Without a prototype, "__proto__" and "constructor" are names like any other.
  const arrays: Record<string, FileArray> = Object.create(null);
  for (const [name, array] of contents.arrays) arrays[name] = array;
  return { format: request.format, arrays, notes: contents.notes };
}

export function checkDecodeOptions(
  operation: string,
  options: DecodeOptions,
  known: readonly string[],
): void {
  checkOptions(operation, options, known);
  const { delimiter, decimal, header } = options;
  if (delimiter !== undefined && !(typeof delimiter === "string" && /^[^\w\r\n".#+-]$/.test(delimiter)))
    refuse(
      "delimiter",
      'one character that is no part of a number, such as ",", ";", "\\t" or " "',
      delimiter,
    );
  if (decimal !== undefined && decimal !== "." && decimal !== ",") refuse("decimal", '"." or ","', decimal);
  if (header !== undefined && typeof header !== "boolean") refuse("header", "true or false", header);
}

/** The bytes of a file that holds one array, or several by name. */
export async function encode(arrays: ArrayInput | NamedArrays, format: FormatName): Promise<Uint8Array> {
  const pending = acceptArrays(arrays);
  checkEncodable(format, Object.fromEntries(pending));
  // Every read starts before the first await, so that the caller may dispose of an array meanwhile.
  const loaded = await Promise.all(pending.map(async ([name, { fetch }]) => [name, await fetch()] as const));
  return (await openCodec(format)).encode(new Map(loaded), format);
}
