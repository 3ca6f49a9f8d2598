import { fail, NearfieldError } from "./errors.ts";
import { describe } from "./text.ts";

/** Checks the version of one of our own formats, which stands under a tag such as `nearfield_index`. */
export function checkVersion(
  what: string,
  data: Readonly<Record<string, unknown>>,
  tag: string,
  newest = 1,
): void {
  const version = data[tag];
  if (!Number.isInteger(version) || (version as number) < 1)
    fail("INVALID_FILE", `This is not ${what}: its ${tag} is ${describe(version)}, not a version number.`);
  if ((version as number) > newest)
    fail(
      "INVALID_FILE",
      `This is version ${version} of ${what}, and this release reads up to version ${newest}. Upgrade nearfield.`,
    );
}

/** For stored data that passes the same checks as arguments: a refusal then blames the data. */
export function asInvalidFile<T>(problem: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    const blamesCaller =
      error instanceof NearfieldError && ["INVALID_ARGUMENT", "SHAPE_MISMATCH"].includes(error.code);
    if (blamesCaller) fail("INVALID_FILE", `${problem}. ${error.message}`, error);
    throw error;
  }
}
