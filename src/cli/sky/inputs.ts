// Reads the fields that `healpix` and `regrid` are given, with whatever their file says of their grid.

import { convertData, dtypeOf, floatTypeFor } from "../../core/dtypes.ts";
import { fail, NearfieldError } from "../../core/errors.ts";
import { mapValues } from "../../core/records.ts";
import type { HostArray } from "../../core/source.ts";
import type { Device } from "../../engine/devices/device.ts";
import { isFits } from "../../formats/extensions.ts";
import { loadMap } from "../../healpix/files/files.ts";
import { chooseFields, type HealpixMap } from "../../healpix/files/map.ts";
import { gridOfMap, type HealpixGrid, type Order } from "../../healpix/grid.ts";
import type { SkyProjection } from "../../plot/sky-projections.ts";
import type { AnyView } from "../../zarr/variables.ts";
import type { DeviceFlags, InputFlags, OutputFlags, PictureFlags } from "../flags.ts";
import { checkNoSel, readDataset, splitSource } from "../inputs.ts";
import { notice } from "../terminal.ts";
import { isZarr } from "../zarr/locations.ts";

export interface SkyFlags extends DeviceFlags, InputFlags, OutputFlags, PictureFlags {
  readonly order?: Order;
  readonly field?: string[];
  readonly dtype?: "float32" | "float64";
  readonly projection?: SkyProjection;
  readonly east?: "left" | "right";
  readonly center?: number;
  readonly graticule?: boolean;
}

export type Fields = HealpixMap["fields"];

/** Fields on any grid, with what is known of them. */
export type Described = Pick<HealpixMap, "fields" | "frame" | "polarization" | "units" | "labels">;

/** What the last axes of the results are. Faces name their `axes`: that of the twelve, then rows and columns. */
export type Surface =
  | ({ readonly kind: "healpix" } & HealpixGrid)
  | { readonly kind: "lat-lon" | "points"; readonly lon: Float64Array; readonly lat: Float64Array }
  | { readonly kind: "faces"; readonly padding: number; readonly axes: readonly number[] };

export interface Result extends Described {
  readonly surface: Surface;
}

export function pick<T>(
  all: Readonly<Record<string, T>>,
  wanted: readonly string[] | undefined,
): Record<string, T> {
  return Object.fromEntries(chooseFields(Object.keys(all), wanted).map((name) => [name, all[name]]));
}

export async function openViews(source: string, flags: SkyFlags): Promise<Record<string, AnyView>> {
  const { decode, openZarr } = await import("../zarr/inputs.ts");
  const { views } = await openZarr(source, flags);
  return mapValues(flags.field ? pick(views, flags.field) : views, (view, name) =>
    decode(name, view, flags, flags.dtype),
  );
}

export async function readPlain(source: string, flags: SkyFlags): Promise<Fields> {
  return pick((await readDataset(source, flags)).arrays, flags.field);
}

/** `views` are those of a Zarr source, if they are open already. */
export async function readMap(
  source: string,
  flags: SkyFlags,
  views?: Record<string, AnyView>,
): Promise<HealpixMap> {
  const { path, name: column } = splitSource(source);
  const { order } = flags;
  if (!isFits(path) && !isZarr(source)) return mapOfPlain(source, await readPlain(source, flags), order);
  if (isFits(path)) checkNoSel(path, flags);
  try {
    const map = isFits(path)
      ? await loadMap(path, { order, fields: column ? [column] : flags.field })
      : await (await import("../../healpix/files/zarr.ts")).mapOfViews(
          views ?? (await openViews(source, flags)),
          { order },
        );
    for (const note of map.notes ?? []) notice(note);
    return map;
  } catch (error) {
    if (!(error instanceof NearfieldError)) throw error;
    return fail(
      error.code,
      error.message.replace(/ with (order|field)s?\b/, " with --$1").replace("but order", "but --order"),
      error.cause,
    );
  }
}

export function mapOfPlain(source: string, given: Fields, order: Order | undefined): HealpixMap {
  // Text holds a map as one column.
  const fields = mapValues(
    given,
    ({ data, shape }): HostArray => ({
      data,
      shape: shape.length === 2 && shape[1] === 1 ? [shape[0]] : shape,
    }),
  );
  const grids = Object.values(fields).map(({ shape }) =>
    gridOfMap({ name: source, shape }, order, "--order"),
  );
  if (grids.some(({ nside }) => nside !== grids[0].nside))
    fail(
      "SHAPE_MISMATCH",
      `The arrays of ${source} have different numbers of pixels. Choose among them with --field.`,
    );
  return { ...grids[0], fields };
}

/** Applies `--dtype`, and says how to get round a device's lack of float64. */
export function forDevice(fields: Fields, { dtype }: SkyFlags, device: Device, needsFloats: boolean): Fields {
  return mapValues(fields, ({ data, shape }, name) => {
    const own = dtypeOf(data);
    if (!dtype && !device.info.float64 && (needsFloats ? floatTypeFor([own]) : own).endsWith("64"))
      fail(
        "UNSUPPORTED_DTYPE",
        `${name} is ${own}, which needs 64 bits, and ${device.name} has 32. Add --dtype float32, or use a CPU device.`,
      );
    return { data: convertData(data, dtype ?? own), shape };
  });
}
