import { fail } from "../core/errors.ts";

export async function readBytes(_path: string): Promise<never> {
  return fail("FILE_ACCESS", "A browser cannot open paths. Pass a File, a Blob or the file's bytes.");
}

export async function writeFiles(_files: readonly unknown[]): Promise<void> {
  fail("FILE_ACCESS", "A browser cannot save to paths. Get the file's bytes from encode().");
}

export const openRanges = readBytes;
