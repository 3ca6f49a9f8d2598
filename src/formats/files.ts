// Arrays to and from paths.
import { readBytes, writeFiles } from "#disk";
import { refuse } from "../core/checks.ts";
import { fail, NearfieldError } from "../core/errors.ts";
import { showPath } from "../core/paths.ts";
import type { ArrayInput } from "../core/source.ts";
import { describe } from "../core/text.ts";
import { checkDecodeOptions, DECODE_OPTIONS, decodeRequest, encode } from "./bytes.ts";
import type { Dataset, DecodeOptions, FileArray, FormatName } from "./dataset.ts";
import type { NamedArrays } from "./input.ts";
import { FORMAT_NAMES, formatOfPath, listNames } from "./registry.ts";

export interface LoadOptions extends DecodeOptions {
  /** Which array of a file that holds several. */
  readonly name?: string;
}

/** Reads one array. The extension picks the format. */
export async function load(path: string, options: LoadOptions = {}): Promise<FileArray> {
  checkDecodeOptions("load", options, ["name", ...DECODE_OPTIONS]);
  const { name } = options;
  if (name !== undefined && typeof name !== "string") refuse("name", "text", name);
  const { arrays } = await read(path, options);
  const names = Object.keys(arrays);
  if (name === undefined && names.length === 1) return arrays[names[0]];
  if (name !== undefined && name in arrays) return arrays[name];
  const problem = name === undefined ? `holds ${names.length} arrays` : `has no array ${describe(name)}`;
  return fail("INVALID_ARGUMENT", `${showPath(path)} ${problem}. Choose by name: ${listNames(names)}.`);
}

/** Reads every array of a file, with notes on whatever was skipped or guessed. */
export async function loadAll(path: string, options: DecodeOptions = {}): Promise<Dataset> {
  checkDecodeOptions("loadAll", options, DECODE_OPTIONS);
  return read(path, options);
}

/** Writes one array, or several by name. The file appears whole or not at all. */
export async function save(path: string, arrays: ArrayInput | NamedArrays): Promise<void> {
  await writeFiles([{ path, bytes: await encode(arrays, requireFormat(path)) }]);
}

async function read(path: string, options: LoadOptions): Promise<Dataset> {
  const format = requireFormat(path);
  const bytes = await readBytes(path);
  try {
    return await decodeRequest(bytes, { ...options, format });
  } catch (error) {
    if (!(error instanceof NearfieldError)) throw error;
    return fail(error.code, `${showPath(path)}: ${error.message}`, error.cause);
  }
}

function requireFormat(path: string): FormatName {
  if (typeof path !== "string") refuse("The path", "text", path);
  if (!formatOfPath(path) && /\.zarr(\.zip)?(\/|$)/i.test(path))
    fail("INVALID_ARGUMENT", `${showPath(path)} is Zarr. Use open() and save() from "nearfield/zarr".`);
  const known = FORMAT_NAMES.map((format) => `.${format}`).join(", ");
  return (
    formatOfPath(path) ??
    fail(
      "INVALID_ARGUMENT",
      `The format of ${showPath(path)} is unknown: its name must end in one of ${known}.`,
    )
  );
}
