import { fail, messageOf, NearfieldError } from "./errors.ts";
import { publicLocation } from "./secrets.ts";

/** A path as messages give it: in full but for secrets, and quoted only if it is empty or would break the line. */
export function showPath(path: string): string {
  const shown = publicLocation(path);
  return /^\P{Cc}+$/u.test(shown) ? shown : JSON.stringify(shown);
}

const REASONS: Readonly<Record<string, string>> = {
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  EISDIR: "it is a folder",
  ENOTDIR: "a part of its path is not a folder",
  EEXIST: "a part of its path is not a folder",
  ENOSPC: "the disk is full",
  EROFS: "the disk is read-only",
  ELOOP: "its links form a loop",
  ENAMETOOLONG: "its name is too long",
};

/** Throws an error of the file system again, in plain words. `action` is a verb, such as "read". */
export function explainFileError(action: string, path: string, error: unknown): never {
  if (error instanceof NearfieldError) throw error;
  const { code = "" } = error as { code?: string };
  const missing = action === "read" ? "there is no such file" : "its folder does not exist";
  const reason = code === "ENOENT" ? missing : (REASONS[code] ?? messageOf(error).replace(/\s+/g, " "));
  return fail("FILE_ACCESS", `Cannot ${action} ${showPath(path)}: ${reason}.`, error);
}
