// How commands tell Zarr from other files. It loads none of Zarr's code.
import { existsSync, statSync } from "node:fs";

/** A path inside a store, a zip file, a URL, or any folder. */
export function isZarr(source: string): boolean {
  const path = splitSelection(source).path;
  if (/^(s3|https?):\/\//i.test(path)) return true;
  if (existsSync(path) && !/\.zip$/i.test(path)) return statSync(path).isDirectory();
  if (/\.(zarr|zip)([/\\:]|$)/i.test(path)) return true;
  // An array that is misspelt, in a store of any name.
  const parent = path.replace(/[/\\][^/\\.]+$/, "");
  return parent !== path && ["zarr.json", ".zgroup"].some((name) => existsSync(`${parent}/${name}`));
}

export function isZarrOutput(target: string): boolean {
  return /^s3:\/\//i.test(target) || /\.zarr(\.zip|([/\\][^/\\.]+)*[/\\]?)$/i.test(target);
}

/** `STORE/ARRAY[0, ::2]` as its two parts. */
export function splitSelection(source: string): { path: string; selection?: string } {
  const [, path = source, selection] =
    (existsSync(source) ? null : /^((?:\w+:\/\/\[[^\]]*\])?[^[]+)\[(.*)\]$/s.exec(source)) ?? [];
  return { path, selection };
}

/** A URL may carry a password or a signature. */
export function showSource(source: string): string {
  return /^\w+:\/\//.test(source) ? source.replace(/\/\/[^/]*@/, "//").replace(/\?[^[]*/, "") : source;
}
