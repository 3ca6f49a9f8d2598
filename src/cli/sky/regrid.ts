// The `regrid` command: the grids that its flags describe.

import { roleOf } from "../../cf/coordinates.ts";
import { checkPositive } from "../../core/checks.ts";
import { convertData } from "../../core/dtypes.ts";
import { fail, NearfieldError } from "../../core/errors.ts";
import { times } from "../../core/numbers.ts";
import { mapValues, without } from "../../core/records.ts";
import type { HostArray } from "../../core/source.ts";
import { describe } from "../../core/text.ts";
import type { SourceGrid, TargetGrid } from "../../dataset/sphere/grids.ts";
import type { RegridOptions } from "../../dataset/sphere/regrid.ts";
import { isFits, NUMPY_EXTENSIONS } from "../../formats/extensions.ts";
import { loadPoints, pointFormatOf } from "../../formats/points/files.ts";
import { checkGrid, type Order } from "../../healpix/grid.ts";
import { extensionOf } from "../../io/urls.ts";
import { type Named, openDevice, textOptions } from "../flags.ts";
import { readArray, readDataset, splitSource } from "../inputs.ts";
import { isChunked } from "../jobs/arrays.ts";
import { isNumber, words } from "../parsers.ts";
import { notice } from "../terminal.ts";
import { asMap, fieldsOf, type Opened, openFields, type SkyFlags } from "./inputs.ts";
import { inFlags, present } from "./outputs.ts";

interface RegridFlags extends SkyFlags, Pick<RegridOptions, "method" | "skipMissing" | "bin"> {
  readonly lat?: string;
  readonly lon?: string;
  readonly nside?: number;
  readonly to?: Order;
  readonly step?: number;
  readonly toLat?: string;
  readonly toLon?: string;
  readonly points?: string;
  readonly neighbours?: number;
}

const MOST_VALUES = 10_000_000;

/** `FIRST:LAST` over `count` values, `FIRST:LAST:STEP`, a list, or a file. */
async function valuesOf(flag: string, text: string, count?: number): Promise<HostArray> {
  const flat = (values: readonly number[]): HostArray => ({
    data: Float64Array.from(values),
    shape: [values.length],
  });
  if (words(text).every(isNumber)) return flat(words(text).map(Number));
  const parts = text.split(":");
  if (parts.length > 3 || !parts.every(isNumber)) {
    const { data, shape } = await readArray(text, {}, { isMain: false });
    return { data: convertData(data, "float64"), shape: shape.includes(1) ? [data.length] : shape };
  }
  const [first, last, step] = parts.map(Number);
  const length = step === undefined ? count : Math.floor(Math.abs((last - first) / step) + 1e-9) + 1;
  if (length === undefined || !(length <= MOST_VALUES))
    fail(
      "INVALID_ARGUMENT",
      `${flag} needs a step that gives at most ${MOST_VALUES} values, as in ${first}:${last}:0.5.`,
    );
  const stride =
    step === undefined ? (last - first) / Math.max(1, length - 1) : Math.sign(last - first) * Math.abs(step);
  return flat(times(length, (n) => Number((first + n * stride).toPrecision(14))));
}

/** The columns of a table that are named as longitude and latitude, or by these flags, and then the others. */
async function readTable(
  path: string,
  flags: RegridFlags,
): Promise<[Record<"lon" | "lat", Float64Array>, Named<HostArray>]> {
  const { lon, lat } = flags;
  const cloud = await loadPoints(path, {
    ...textOptions(flags),
    columns: lon && lat ? [lon, lat] : undefined,
    device: await openDevice(flags),
  });
  if (cloud.shape[1] !== 2 || !(cloud.geographic || lon || /\.npy$/i.test(path)))
    fail(
      "INVALID_ARGUMENT",
      `${path} needs columns called lon and lat, but its coordinates are ${cloud.columns.map((name) => describe(name)).join(", ")}.`,
    );
  for (const note of cloud.notes) notice(`${path}: ${note}`);
  const column = (axis: number): Float64Array =>
    Float64Array.from({ length: cloud.shape[0] }, (_, n) => cloud.data[2 * n + axis]);
  return [
    { lon: column(0), lat: column(1) },
    mapValues(cloud.attributes, (data) => ({ data, shape: [data.length] })),
  ];
}

async function openTable(source: string, flags: RegridFlags): Promise<[Opened, SourceGrid]> {
  const [points, columns] = await readTable(source, flags).catch((error) => {
    if (!(error instanceof NearfieldError && error.code === "INVALID_ARGUMENT") || flags.lat) throw error;
    const advice = "Give --lat and --lon, as in --lat 90:-90 --lon 0:359, or for a HEALPix map --order.";
    return fail("INVALID_ARGUMENT", `${source} does not give its latitudes. ${advice}`);
  });
  const count = { data: new Float32Array(points.lon.length), shape: [points.lon.length] };
  return [fieldsOf(flags.bin === "count" && !flags.field ? { count } : columns, flags), points];
}

/** In a table the flags name columns. Elsewhere each names a coordinate or an archive's array, or gives values. */
async function openSource(source: string, flags: RegridFlags): Promise<[Opened, SourceGrid | undefined]> {
  const isPlain = !isChunked(source) && !isFits(splitSource(source).path) && !flags.order;
  const areNames = [flags.lat, flags.lon].every(
    (text) => text === undefined || /^[\p{L}_][^.:/]*$/u.test(text),
  );
  if (isPlain && areNames && pointFormatOf(source) && !extensionOf(source, NUMPY_EXTENSIONS))
    return openTable(source, flags);
  const arrays = isPlain ? (await readDataset(source, flags)).arrays : {};
  const own = mapValues({ lat: "latitude", lon: "longitude" }, (role, axis) =>
    Object.keys(arrays).find((name) =>
      flags[axis as "lat"] ? name === flags[axis as "lat"] : roleOf(name) === role,
    ),
  );
  const opened = isPlain
    ? fieldsOf(without(arrays, [own.lat ?? "", own.lon ?? ""]), flags)
    : await openFields(source, flags);
  const [{ coords, shape, quantity }] = Object.values(opened.fields);
  if ((flags.lat ?? flags.lon) && (flags.order ?? quantity?.labels.pixels))
    fail("INVALID_ARGUMENT", `${source} is a HEALPix map, so it takes no --lat or --lon.`);
  const along = async (axis: "lat" | "lon", count?: number): Promise<SourceGrid["lat"]> => {
    const [name, text] = [own[axis], flags[axis]];
    if (name) return { data: arrays[name].data, shape: arrays[name].shape };
    return text === undefined || Object.hasOwn(coords, text) ? text : valuesOf(`--${axis}`, text, count);
  };
  const [lat, lon] = [await along("lat", shape.at(-2)), await along("lon", shape.at(-1))];
  return [opened, (lat ?? lon) ? { lat, lon } : undefined];
}

async function targetOf(flags: RegridFlags): Promise<TargetGrid> {
  const { nside, to, step, toLat, toLon, points, delimiter, decimal, encoding } = flags;
  if (
    [nside, step, toLat ?? toLon, points].filter((each) => each !== undefined).length !== 1 ||
    (toLat === undefined) !== (toLon === undefined)
  )
    fail(
      "INVALID_ARGUMENT",
      "Name one grid to regrid to: --nside, --step, --to-lat with --to-lon, or --points.",
    );
  if (nside !== undefined) return checkGrid(nside, to ?? "RING", "--to");
  if (to !== undefined) fail("INVALID_ARGUMENT", "--to is the order of a HEALPix map, so it needs --nside.");
  if (points !== undefined) return { points: (await readTable(points, { delimiter, decimal, encoding }))[0] };
  if (step !== undefined) checkPositive("--step", step);
  return {
    lat: (await valuesOf("--to-lat", toLat ?? `90:-90:${step}`)).data,
    lon: (await valuesOf("--to-lon", toLon ?? `0:359.999999:${step}`)).data,
  };
}

export async function runRegrid(source: string, flags: RegridFlags): Promise<void> {
  const { order, dtype, method, neighbours: k, skipMissing, bin } = flags;
  const [to, [opened, from]] = [await targetOf(flags), await openSource(source, flags)];
  const options = { from, order, dtype, method, k, skipMissing, bin };
  const results = inFlags(() =>
    mapValues(opened.fields, (each) => (order ? asMap(each) : each).regrid(to, options)),
  );
  await present({ source, ...opened }, results, flags);
}
