// Writes a result as a Zarr group that xarray opens, with the coordinates of its grid.

import { dtypeOf } from "../../core/dtypes.ts";
import { axisNamed, splitName, splitTerms } from "../../core/indexing/parse.ts";
import { mapValues } from "../../core/records.ts";
import type { HostArray } from "../../core/source.ts";
import { type Space, variablesOf } from "../../healpix/files/labels.ts";
import { withNaN } from "../../healpix/files/map.ts";
import { saveZarrMap } from "../../healpix/files/zarr.ts";
import { saveGroupAt, type Variable } from "../../zarr/dataset.ts";
import { findDestination } from "../../zarr/destination.ts";
import type { SaveOptions } from "../../zarr/save.ts";
import { layoutOf, writeZarrOutput } from "../zarr/outputs.ts";
import type { Result, SkyFlags, Surface } from "./inputs.ts";

/** `time=1,cell=4096` as an extent for every axis, since the new axes belong to no view that could name them. */
export function byPosition(text: string | undefined, names: readonly string[]): string | undefined {
  if (!text?.includes("=")) return text;
  const extents = names.map(() => "-1");
  for (const [name, extent] of splitTerms(text).map(splitName)) extents[axisNamed(name, names)] = extent;
  return extents.join();
}

export async function writeStore(path: string, result: Result, flags: SkyFlags): Promise<void> {
  const { surface, fields } = result;
  if (surface.kind === "faces" && !result.labels) return writeZarrOutput(path, fields, {}, flags);
  const { format, overwrite } = layoutOf(
    { shape: [], dtype: "uint8" },
    { zarrFormat: flags.zarrFormat, overwrite: flags.overwrite },
    true,
  );
  const layout = ({ data, shape }: HostArray, dimensionNames: readonly string[]): SaveOptions =>
    layoutOf(
      { shape, dtype: dtypeOf(data) },
      {
        ...flags,
        chunks: byPosition(flags.chunks, dimensionNames),
        shards: byPosition(flags.shards, dimensionNames),
      },
      true,
    );
  if (surface.kind === "healpix")
    return saveZarrMap(path, { ...result, ...surface }, { format, overwrite }, layout);

  const space =
    surface.kind === "faces"
      ? { dimensionNames: ["face", "y", "x"], coordinates: [], attributes: {} }
      : spaceOf(surface);
  const { place, finish } = await findDestination(path, { overwrite });
  await saveGroupAt(place, variablesOf({ ...result, fields: mapValues(fields, withNaN) }, space, layout), {
    format,
    overwrite,
  });
  await finish();
}

function spaceOf(surface: Extract<Surface, { lon: unknown }>): Space {
  const coordinate = (name: "lat" | "lon", standard_name: string, units: string): Variable => ({
    name,
    source: surface[name],
    options: {
      dimensionNames: [surface.kind === "points" ? "point" : name],
      attributes: { standard_name, units },
    },
  });
  return {
    dimensionNames: surface.kind === "points" ? ["point"] : ["lat", "lon"],
    coordinates: [
      coordinate("lat", "latitude", "degrees_north"),
      coordinate("lon", "longitude", "degrees_east"),
    ],
    attributes: {},
  };
}
