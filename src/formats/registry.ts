// The formats: what each can hold, and its code, which is loaded on demand.

import { checkChoice } from "../core/checks.ts";
import { byteSize } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { formatShape, sizeOf } from "../core/shapes.ts";
import { describe, formatBytes, listNames } from "../core/text.ts";
import { MOST_FILE_BYTES } from "../io/stores/store.ts";
import { extensionOf } from "../io/urls.ts";
import type { ArrayFormat, Codec, Dataset, DecodeRequest, FileArray, Layout } from "./dataset.ts";

type Entries = readonly (readonly [string, Layout])[];

interface Format {
  readonly open: () => Promise<Codec>;
  readonly check: (arrays: Entries, format: ArrayFormat) => void;
}

const TEXT: Format = { open: () => import("./text/codec.ts"), check: checkTable };

const FORMATS: Readonly<Record<ArrayFormat, Format>> = {
  npy: { open: () => import("./numpy/npy.ts"), check: checkSingle },
  npz: { open: () => import("./numpy/npz.ts"), check: checkArchive },
  csv: TEXT,
  tsv: TEXT,
  txt: TEXT,
};

export const ARRAY_FORMATS: readonly ArrayFormat[] = Object.keys(FORMATS) as ArrayFormat[];

/** More than the headers and the name of one array ever take. */
const OVERHEAD_BYTES = 2048;
const MOST_ARCHIVE_ENTRIES = 65_534;

export function formatOfPath(path: string): ArrayFormat | undefined {
  return extensionOf(path, ARRAY_FORMATS);
}

export function openCodec(format: ArrayFormat): Promise<Codec> {
  return FORMATS[checkChoice("format", format, ARRAY_FORMATS)].open();
}

export async function decodeRequest(bytes: Uint8Array, request: DecodeRequest): Promise<Dataset> {
  const contents = await (await openCodec(request.format)).decode(bytes, request);
  // Without a prototype, "__proto__" and "constructor" are names like any other.
  const arrays: Record<string, FileArray> = Object.create(null);
  for (const [name, array] of contents.arrays) arrays[name] = array;
  return { format: request.format, arrays, notes: contents.notes };
}

/** Throws what encoding arrays of these shapes would, so that it can be known before they are computed. */
export function checkEncodable(format: ArrayFormat, arrays: Readonly<Record<string, Layout>>): void {
  const entries = Object.entries(arrays);
  if (entries.length === 0) fail("INVALID_ARGUMENT", "There are no arrays to write.");
  FORMATS[checkChoice("format", format, ARRAY_FORMATS)].check(entries, format);
  let bytes = 0;
  for (const [, { shape, dtype }] of entries) bytes += sizeOf(shape) * byteSize(dtype) + OVERHEAD_BYTES;
  if (bytes > MOST_FILE_BYTES)
    fail("LIMIT_EXCEEDED", `The arrays take ${formatBytes(bytes)}; a .${format} file must be under 4 GiB.`);
}

function checkSingle(arrays: Entries, format: ArrayFormat): void {
  if (arrays.length === 1) return;
  const names = listNames(arrays.map(([name]) => name));
  fail(
    "INVALID_ARGUMENT",
    `A .${format} file holds one array, but there are ${arrays.length}: ${names}. Use .npz for several.`,
  );
}

function checkTable(arrays: Entries, format: ArrayFormat): void {
  checkSingle(arrays, format);
  const { shape } = arrays[0][1];
  if (shape.length <= 2 && sizeOf(shape) > 0) return;
  const holds = shape.length > 2 ? "at most 2 axes" : "at least one value";
  fail(
    "SHAPE_MISMATCH",
    `A .${format} file holds ${holds}, but the array has shape ${formatShape(shape)}. Use .npy instead.`,
  );
}

function checkArchive(arrays: Entries): void {
  if (arrays.length > MOST_ARCHIVE_ENTRIES)
    fail("LIMIT_EXCEEDED", `There are ${arrays.length} arrays; the limit is ${MOST_ARCHIVE_ENTRIES}.`);
  for (const [name] of arrays) {
    if (/^[^\p{Cc}\p{Cs}\\]{1,128}$/u.test(name)) continue;
    fail(
      "INVALID_ARGUMENT",
      `A name in a .npz file has 1 to 128 printable characters and no backslash, but got ${describe(name)}.`,
    );
  }
}
