// What every loader takes: a path, the bytes of a file, or a Blob such as a File.

import { readBytes } from "#disk";
import { checkChoice, refuse } from "../core/checks.ts";
import { dtypeOf, isTypedArray } from "../core/dtypes.ts";
import { fail, NearfieldError, throwIfAborted } from "../core/errors.ts";
import { showPath } from "../core/paths.ts";
import { formatBytes } from "../core/text.ts";
import { MOST_FILE_BYTES } from "./dataset.ts";

/** A path (in Node), the bytes of a file, or a Blob, such as the File that a user drops on a page. */
export type FileSource = string | Uint8Array | Blob;

/** A Buffer's `slice` does not copy, so readers are given a plain view. */
function checkBytes(bytes: unknown): Uint8Array {
  if (!isTypedArray(bytes) || dtypeOf(bytes) !== "uint8") refuse("bytes", "a Uint8Array", bytes);
  return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function checkSource(source: unknown): FileSource {
  if (typeof source === "string" || source instanceof Blob) return source;
  return isTypedArray(source)
    ? checkBytes(source)
    : refuse("The file", "a path, a Uint8Array or a Blob", source);
}

/** A path, or the name of a File. */
export function nameOfSource(source: FileSource): string | undefined {
  return typeof source === "string" ? source : (source as Partial<File>).name;
}

/** The format that a name ends in, in any letter case. */
export function formatNamedBy<Format extends string>(
  name: string,
  formats: readonly Format[],
): Format | undefined {
  return formats.find((format) => name.toLowerCase().endsWith(`.${format}`));
}

/** The format that was given, or else the one that the file's name ends in. */
export function chooseFormat<Format extends string>(
  source: FileSource,
  given: unknown,
  formats: readonly Format[],
): Format {
  const name = nameOfSource(checkSource(source));
  if (given !== undefined || name === undefined) return checkChoice("format", given, formats);
  return formatNamedBy(name, formats) ?? refuseFormat(name, formats);
}

export function refuseFormat(name: string, formats: readonly string[]): never {
  const known = formats.map((format) => `.${format}`).join(", ");
  return fail(
    "INVALID_ARGUMENT",
    `The format of ${showPath(name)} is unknown: its name must end in one of ${known}.`,
  );
}

/** Reads a whole file, which must not be empty, and decodes it. */
export async function readSource<T>(
  given: FileSource,
  signal: AbortSignal | undefined,
  decode: (bytes: Uint8Array) => T | Promise<T>,
): Promise<T> {
  const source = checkSource(given);
  throwIfAborted(signal);
  const bytes =
    typeof source === "string"
      ? await readBytes(source)
      : source instanceof Blob
        ? await readBlob(source)
        : source;
  throwIfAborted(signal);
  return namingFile(nameOfSource(source), () =>
    bytes.length > 0 ? decode(bytes) : fail("INVALID_FILE", "The file is empty."),
  );
}

/** A File cannot be read once it has changed on disk. */
export async function readBlob(blob: Blob): Promise<Uint8Array> {
  if (blob.size > MOST_FILE_BYTES)
    fail("LIMIT_EXCEEDED", `The file takes ${formatBytes(blob.size)}; the limit is 4 GiB.`);
  try {
    return new Uint8Array(await blob.arrayBuffer());
  } catch (error) {
    if (error instanceof NearfieldError) throw error;
    return fail("FILE_ACCESS", "The file cannot be read. It may have changed since it was chosen.", error);
  }
}

/** Puts the file's name, if it has one, before whatever `work` finds wrong with its contents. */
export async function namingFile<T>(name: string | undefined, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const isAboutContents =
      error instanceof NearfieldError && error.code !== "FILE_ACCESS" && error.code !== "ABORTED";
    if (name === undefined || !isAboutContents) throw error;
    return fail(error.code, `${showPath(name)}: ${error.message}`, error.cause);
  }
}
