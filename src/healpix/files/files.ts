// Maps to and from files. Zarr's code is loaded on demand.

import { fail, throwIfAborted } from "../../core/errors.ts";
import { checkOptions, type OptionNames } from "../../core/options.ts";
import { showPath } from "../../core/paths.ts";
import type { ArrayInput } from "../../core/source.ts";
import { isFits } from "../../formats/extensions.ts";
import { readSource } from "../../formats/sources.ts";
import { fileExists, writeFiles } from "../../io/files.ts";
import { REMOTE_OPTIONS, type RemoteOptions } from "../../io/remote.ts";
import type { FileSource } from "../../io/source.ts";
import { schemeOf } from "../../io/urls.ts";
import type { ZarrGroup } from "../../zarr/group.ts";
import type { ZarrLocation } from "../../zarr/location.ts";
import type { ZarrDType } from "../../zarr/metadata/data-types.ts";
import type { SaveOptions } from "../../zarr/save.ts";
import type { ZarrView } from "../../zarr/view.ts";
import { decodeFits, encodeFits } from "./fits.ts";
import { fetchMap, type HealpixMap, type LoadMapOptions } from "./map.ts";

/** `chunks`, `shards`, `codec` and `format` apply only to Zarr. */
export interface SaveMapOptions
  extends Pick<SaveOptions, "chunks" | "shards" | "codec" | "format" | "signal">,
    RemoteOptions {
  /** Whether to replace what is there. By default a FITS file is replaced, as other files are, and a Zarr store is not. */
  readonly overwrite?: boolean;
}

function isFitsFile(location: unknown): location is string | URL {
  return (typeof location === "string" || location instanceof URL) && isFits(String(location));
}

function isZip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x50 && bytes[1] === 0x4b;
}

/**
 * Reads a FITS file, or a Zarr group, array or view. Bytes and Blobs hold FITS, gzipped or not, or zipped Zarr. The
 * pixels stay in the order that they are stored in.
 */
export async function loadMap(
  source: FileSource | ZarrLocation | ZarrGroup | ZarrView<ZarrDType>,
  options: LoadMapOptions = {},
): Promise<HealpixMap> {
  checkOptions("loadMap", options, ["fields", "order", "sparse", "signal", "onProgress", ...REMOTE_OPTIONS]);
  throwIfAborted(options.signal);
  const fromZarr = async (store: Exclude<typeof source, Blob>): Promise<HealpixMap> =>
    (await import("./zarr.ts")).loadZarrMap(store, options);
  if (!(isFitsFile(source) || source instanceof Blob || ArrayBuffer.isView(source))) return fromZarr(source);
  return readSource(source, options, (bytes) =>
    isZip(bytes) ? fromZarr(bytes) : decodeFits(bytes, options),
  );
}

/** Writes .fits, .fits.gz or a Zarr group, whole or not at all. */
export async function saveMap(
  target: ZarrLocation,
  map: HealpixMap<ArrayInput>,
  options: SaveMapOptions = {},
): Promise<void> {
  const layoutOptions: OptionNames = isFitsFile(target) ? [] : ["chunks", "shards", "codec", "format"];
  checkOptions("saveMap", options, [...layoutOptions, "overwrite", "signal", ...REMOTE_OPTIONS]);
  throwIfAborted(options.signal);
  if (isFitsFile(target)) return saveFits(String(target), map, options);
  if (typeof target === "string" && !/\.zarr($|[./\\])/i.test(target) && !schemeOf(target))
    fail(
      "INVALID_ARGUMENT",
      `The format of ${showPath(target)} is unknown: a map goes to .fits, .fits.gz or .zarr.`,
    );
  const { chunks, shards, codec, signal, ...placing } = options;
  const fetched = await fetchMap(map);
  await (await import("./zarr.ts")).saveZarrMap(target, fetched, placing, () => ({
    chunks,
    shards,
    codec,
    signal,
  }));
}

async function saveFits(path: string, map: HealpixMap<ArrayInput>, options: SaveMapOptions): Promise<void> {
  const bytes = await encodeFits(map, { gzip: /\.gz$/i.test(path) });
  throwIfAborted(options.signal);
  if (options.overwrite === false && (await fileExists(path, options)))
    fail("FILE_ACCESS", `${showPath(path)} exists already. Pass overwrite: true to replace it.`);
  await writeFiles([{ path, bytes }], options);
}
