// NumPy's format for several arrays: a zip archive of .npy files.

import { fail, NearfieldError } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";
import {
  dataOffset,
  findDirectory,
  parseDirectory,
  span,
  unpackEntry,
  writeZip,
  type ZipEntry,
} from "../../io/compression/zip.ts";
import type { Contents, DecodeRequest, FetchedArray, FileArray } from "../dataset.ts";
import { isNpy } from "./header.ts";
import { readNpy, writeNpy } from "./npy.ts";

export function decode(bytes: Uint8Array, request: DecodeRequest): Contents {
  if (isNpy(bytes)) fail("INVALID_FILE", "This is a .npy file, not a .npz archive: name it .npy.");
  const entries = listEntries(bytes).filter(({ name }) => !name.endsWith("/"));
  const chosen = entries.filter(({ name }) => arrayName(name) === request.name);
  const arrays = new Map<string, FileArray>();
  const notes: string[] = [];
  for (const entry of chosen.length > 0 ? chosen : entries) {
    const name = arrayName(entry.name);
    // The second kind is what macOS adds to archives.
    if (name === entry.name || entry.name.startsWith("__MACOSX/")) {
      notes.push(`Skipped ${describe(entry.name)}, which is not a .npy file.`);
      continue;
    }
    if (arrays.has(name)) fail("INVALID_FILE", `The archive has two arrays named ${describe(name)}.`);
    try {
      arrays.set(name, readNpy(extractEntry(bytes, entry)).array);
    } catch (error) {
      if (!(error instanceof NearfieldError)) throw error;
      const problem = `${describe(name)}: ${error.message}`;
      if (error.code !== "UNSUPPORTED_DTYPE" || chosen.length > 0)
        fail(error.code, `In ${problem}`, error.cause);
      notes.push(`Skipped ${problem}`);
    }
  }
  if (arrays.size === 0)
    fail("INVALID_FILE", `The archive has no array to read. ${notes[0] ?? "It is empty."}`);
  return { arrays, notes };
}

export function encode(arrays: ReadonlyMap<string, FetchedArray>): Uint8Array {
  return writeZip(Array.from(arrays, ([name, array]) => [`${name}.npy`, writeNpy(array)]));
}

function listEntries(bytes: Uint8Array): ZipEntry[] {
  const directory = findDirectory(bytes);
  if (directory) return parseDirectory(bytes.subarray(directory.start), directory);
  return bytes[0] === 0x50 && bytes[1] === 0x4b
    ? fail("INVALID_FILE", "The archive is cut short: the directory at its end is missing.")
    : fail("INVALID_FILE", "This is not a .npz file: it is no zip archive.");
}

function extractEntry(bytes: Uint8Array, entry: ZipEntry): Uint8Array {
  const rest = bytes.subarray(entry.headerOffset);
  return unpackEntry(span(rest, dataOffset(rest, entry), entry.packedSize), entry);
}

function arrayName(entryName: string): string {
  return entryName.replace(/\.npy$/, "");
}
