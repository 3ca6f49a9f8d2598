// What every loader does with a file: tell its format, and name it in what goes wrong.
import { checkChoice } from "../core/checks.ts";
import { fail, NearfieldError, throwIfAborted } from "../core/errors.ts";
import { showPath } from "../core/paths.ts";
import { type FileSource, nameOfSource, readAll, type SourceOptions } from "../io/source.ts";
import { extensionOf } from "../io/urls.ts";

/** The format that was given, or else the one that the file's name ends in. */
export function chooseFormat<Format extends string>(
  source: FileSource,
  given: unknown,
  formats: readonly Format[],
): Format {
  const name = nameOfSource(source);
  if (given !== undefined || name === undefined) return checkChoice("format", given, formats);
  return extensionOf(name, formats) ?? refuseFormat(name, formats);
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
  source: FileSource,
  options: SourceOptions,
  decode: (bytes: Uint8Array) => T | Promise<T>,
): Promise<T> {
  throwIfAborted(options.signal);
  const bytes = await readAll(source, options);
  throwIfAborted(options.signal);
  return namingFile(nameOfSource(source), () =>
    bytes.length > 0 ? decode(bytes) : fail("INVALID_FILE", "The file is empty."),
  );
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
