import { fail, NearfieldError } from "../core/errors.ts";
import { showPath } from "../core/paths.ts";

/** Puts the path before whatever `work` finds wrong with a file's contents. */
export async function namingFile<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof NearfieldError) || error.code === "FILE_ACCESS" || error.code === "ABORTED")
      throw error;
    return fail(error.code, `${showPath(path)}: ${error.message}`, error.cause);
  }
}
