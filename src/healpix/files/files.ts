// Maps to and from paths. Each format's code is loaded on demand.
import { readBytes, writeFiles } from "#disk";
import { checkOptions } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import { showPath } from "../../core/paths.ts";
import type { ArrayInput } from "../../core/source.ts";
import { namingFile } from "../../formats/sources.ts";
import type { ZarrLocation } from "../../zarr/location.ts";
import type { SaveOptions } from "../../zarr/save.ts";
import { decodeFits, encodeFits } from "./fits.ts";
import type { View } from "./labels.ts";
import { fetchMap, type HealpixMap, MAP_OPTIONS, type MapOptions } from "./map.ts";

/** These apply to Zarr. */
export type SaveMapOptions = Pick<SaveOptions, "chunks" | "shards" | "codec" | "format" | "overwrite">;

export function isFits(path: unknown): path is string {
  return typeof path === "string" && /\.(fits?|fts)(\.gz)?$/i.test(path);
}

/** Reads a FITS file, a Zarr group or array, or a view of one. The pixels stay in the order that they are stored in. */
export async function loadMap(source: ZarrLocation | View, options: MapOptions = {}): Promise<HealpixMap> {
  checkOptions("loadMap", options, MAP_OPTIONS);
  if (!isFits(source)) return (await import("./zarr.ts")).loadZarrMap(source, options);
  const bytes = await readBytes(source);
  return namingFile(source, () => decodeFits(bytes, options));
}

/** Writes .fits, .fits.gz or a Zarr group, whole or not at all. */
export async function saveMap(
  target: ZarrLocation,
  map: HealpixMap<ArrayInput>,
  options: SaveMapOptions = {},
): Promise<void> {
  checkOptions(
    "saveMap",
    options,
    isFits(target) ? ["overwrite"] : ["chunks", "shards", "codec", "format", "overwrite"],
  );
  if (isFits(target))
    return writeFiles([{ path: target, bytes: await encodeFits(map, { gzip: /\.gz$/i.test(target) }) }]);
  if (typeof target === "string" && !/\.zarr($|[./\\])|^\w+:\/\//i.test(target))
    fail(
      "INVALID_ARGUMENT",
      `The format of ${showPath(target)} is unknown: a map goes to .fits, .fits.gz or .zarr.`,
    );
  const { format, overwrite, ...layout } = options;
  const fetched = await fetchMap(map);
  await (await import("./zarr.ts")).saveZarrMap(target, fetched, { format, overwrite }, () => layout);
}
