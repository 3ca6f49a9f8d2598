// Draws the first field of a result.
import { basename } from "node:path";
import { checkInteger } from "../../core/checks.ts";
import { dtypeOf, newTypedArray } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { formatShape, sizeOf, stridesOf } from "../../core/shapes.ts";
import type { HostArray } from "../../core/source.ts";
import { plural } from "../../core/text.ts";
import { SOLE_NAME } from "../../formats/dataset.ts";
import { withNaN } from "../../healpix/files/map.ts";
import { regridder } from "../../healpix/regrid/regridder.ts";
import { heatmap } from "../../plot/heatmap.ts";
import type { Picture } from "../../plot/sheet.ts";
import { drawGlobe, skyMap, taken } from "../../plot/sky.ts";
import { faceAtlas } from "../../plot/sky-atlas.ts";
import { showSource } from "../zarr/locations.ts";
import type { Result, SkyFlags } from "./inputs.ts";

/** A lat-lon grid that spans less of a turn than this is drawn on its own, and not on the globe. */
const GLOBAL_DEGREES = 300;

/** One sphere of a field: the axes that are not `drawn` take `--at`, or their middle. */
function planeOf(
  { data, shape }: HostArray,
  drawn: readonly number[],
  given: readonly number[] | undefined,
): HostArray & { at: number[] } {
  const others = [...shape.keys()].filter((axis) => !drawn.includes(axis));
  if (given && given.length !== others.length)
    fail(
      "INVALID_ARGUMENT",
      `--at needs ${plural(others.length, "index", "indices")} for the shape ${formatShape(shape)}, but has ${given.length}.`,
    );
  const at = others.map((axis, n) =>
    checkInteger(`--at on axis ${axis}`, given?.[n] ?? shape[axis] >> 1, 0, shape[axis] - 1),
  );
  const [strides, extents] = [stridesOf(shape), drawn.map((axis) => shape[axis])];
  const plane = newTypedArray(dtypeOf(data), sizeOf(extents));
  const copy = (depth: number, from: number, to: number): void => {
    for (let n = 0; n < extents[depth]; n++) {
      if (depth === drawn.length - 1) plane[to * extents[depth] + n] = data[from + n * strides[drawn[depth]]];
      else copy(depth + 1, from + n * strides[drawn[depth]], to * extents[depth] + n);
    }
  };
  copy(
    0,
    others.reduce((sum, axis, n) => sum + at[n] * strides[axis], 0),
    0,
  );
  return { data: plane, shape: extents, at: sizeOf(shape) > plane.length ? at : [] };
}

export async function draw(
  source: string,
  { surface, fields, frame, units, labels }: Result,
  flags: SkyFlags,
): Promise<Picture> {
  const [[name, field]] = Object.entries(fields);
  const rank = field.shape.length;
  const drawn =
    surface.kind === "faces" ? surface.axes : surface.kind === "healpix" ? [rank - 1] : [rank - 2, rank - 1];
  const { at, ...plane } = planeOf(field, drawn, flags.at);
  const own = String(
    labels?.fields[name]?.attributes.long_name ?? (name === SOLE_NAME ? basename(showSource(source)) : name),
  );
  const {
    colormap,
    range,
    log,
    title = own + (at.length > 0 ? ` ${formatShape(at)}` : ""),
    label = units?.[name],
  } = flags;
  const style = { colormap, range, title, label, scale: log ? "log" : "linear" } as const;
  if (surface.kind === "faces") return faceAtlas(plane, { ...style, padding: surface.padding });
  const { projection, east, center, graticule } = flags;
  const globe = { ...style, projection, frame, east, center, graticule };
  if (surface.kind === "healpix") return skyMap(plane, { ...globe, order: surface.order });
  const { lat, lon } = surface;
  if (Math.abs(lon[lon.length - 1] - lon[0]) < GLOBAL_DEGREES && !projection)
    return heatmap(withNaN(plane), { ...style, origin: lat[0] < lat[lat.length - 1] ? "lower" : "upper" });
  return drawGlobe("The picture", globe, async (points) => {
    const table = await regridder({ lat, lon }, { points }, { device: "auto" });
    return taken(table.apply(plane)).finally(() => table.dispose());
  });
}
