import { fail } from "../core/errors.ts";

export async function readBytes(_path: string): Promise<Uint8Array> {
  return fail("FILE_ACCESS", "A browser cannot load paths. Get the file's bytes, and pass them to decode().");
}

export async function writeFiles(_files: readonly unknown[]): Promise<void> {
  fail("FILE_ACCESS", "A browser cannot save to paths. Get the file's bytes from encode().");
}

export async function openRanges(_path: string): Promise<never> {
  return fail("FILE_ACCESS", "A browser cannot open paths. Pass a File, a Blob or the file's bytes.");
}
