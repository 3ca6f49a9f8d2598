import { floatTypeFor } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { publicLocation } from "../../core/secrets.ts";
import type { HostArray } from "../../core/source.ts";
import { listNames, plural } from "../../core/text.ts";
import type { Device } from "../../engine/devices/device.ts";
import { anglesAmong } from "../../formats/points/angles.ts";
import type { LoadPointsOptions, PointCloud } from "../../formats/points/cloud.ts";
import { plainName } from "../../formats/points/coordinates.ts";
import { loadPoints } from "../../formats/points/files.ts";
import { pointsAmong } from "../../formats/points/numpy.ts";
import { converted, shareFrame } from "../../knn/frames.ts";
import type { KnnOptions } from "../../knn/knn.ts";
import type { SearchMethod } from "../../knn/method-names.ts";
import { recenter } from "../../knn/recenter.ts";
import { EARTH_RADIUS, type MetricOptions, SKY_RADIUS } from "../../knn/space.ts";
import {
  type ColorFlags,
  type DeviceFlags,
  type InputFlags,
  type OutputFlags,
  openDevice,
  textOptions,
} from "../flags.ts";
import { readDataset, splitSource } from "../inputs.ts";
import type { JobFlags } from "../jobs/flags.ts";
import { oneOrEach } from "../parsers.ts";
import { formatNumber, notice } from "../terminal.ts";
import { isZarr } from "../zarr/locations.ts";

export interface CloudFlags
  extends DeviceFlags,
    ColorFlags,
    InputFlags,
    OutputFlags,
    Pick<LoadPointsOptions, "columns">,
    Pick<MetricOptions, "dtype" | "metric"> {
  readonly norm?: number;
  readonly box?: number[];
  readonly sphere?: number | "earth" | "sky" | false;
  readonly ignoreCrs?: boolean;
  readonly sameCrs?: boolean;
  readonly recenter?: boolean;
  readonly method?: SearchMethod;
  readonly view?: number[];
}

export interface KnnFlags
  extends CloudFlags,
    JobFlags,
    Pick<KnnOptions, "excludeSelf" | "maxDistance" | "squared"> {
  readonly neighbours?: number;
}

export interface Clouds {
  readonly device: Device;
  /** As the files have them. */
  readonly originals: readonly PointCloud[];
  /** As they are searched. */
  readonly points: readonly HostArray[];
  readonly options: MetricOptions & { readonly method?: SearchMethod };
  /** For `--json`. */
  readonly facts: object;
}

export async function readClouds(given: readonly string[], flags: CloudFlags): Promise<Clouds> {
  const device = await openDevice(flags);
  const originals: PointCloud[] = [];
  const attributes = flags.output?.some((target) => /\.(ply|las|laz)$/i.test(target)) === true;
  for (const source of given) originals.push(await readCloud(source, flags, attributes));
  const sources = given.map(publicLocation);
  const [first, last] = [originals[0], originals[originals.length - 1]];
  if (first.shape[1] !== last.shape[1]) {
    const [a, b] = originals.map(
      ({ columns }, n) => `${sources[n]} has ${columns.length} (${columns.slice(0, 8).join(", ")})`,
    );
    fail(
      "SHAPE_MISMATCH",
      `The points differ in their number of coordinates: ${a} and ${b}. Choose them with --columns.`,
    );
  }
  // Once for all, so that a search in either direction has the same unit.
  const { conversions, sphere, unit, notes } = shareFrame(
    originals.map((cloud, n) => ({
      name: sources[n],
      frame: flags.ignoreCrs
        ? { geographic: cloud.geographic, sky: cloud.geographic ? first.sky : undefined }
        : cloud,
    })),
    first.shape[1],
    { sphere: sphereOf(flags), box: flags.box, sameCrs: flags.sameCrs },
    "add --ignore-crs to compare the bare numbers",
  );
  for (const note of notes) notice(note);
  const points = originals.map(({ data, shape }, n): HostArray => {
    const conversion = conversions[n];
    return { data: conversion ? converted(data, conversion) : data, shape };
  });
  const skipped = originals.map((cloud, n) => countSkipped(sources[n], cloud, flags.metric === "cosine"));
  const { norm: p, method, metric } = flags;
  // Converted points are float64, which must not widen the search.
  const usual =
    conversions.some(Boolean) && !flags.recenter
      ? floatTypeFor(originals.map(({ dtype }) => dtype))
      : undefined;
  const dtype = flags.dtype ?? usual;
  const options = {
    device,
    p,
    metric,
    dtype,
    method,
    sphere,
    box: oneOrEach(flags.box),
    skipNonFinite: true,
  };
  const facts = { points: originals.map(({ shape }) => shape[0]), skipped, sphere, unit: unit?.name };

  if (!flags.recenter) {
    const wide = originals.findIndex((cloud) => cloud.dtype === "float64");
    if (wide >= 0 && !device.info.float64 && dtype !== "float32") {
      const advice = sphere === undefined && !metric ? "--recenter" : "--dtype float32";
      fail(
        "UNSUPPORTED_DTYPE",
        `${sources[wide]} is read as float64, which ${device.name} does not have. Add ${advice} to narrow it, or use a CPU device.`,
      );
    }
    return { device, originals, points, options, facts };
  }
  if (sphere !== undefined)
    fail("INVALID_ARGUMENT", "--recenter would move longitudes and latitudes. Use --dtype float32.");
  const { clouds, origin, errorBound } = await recenter(points);
  notice(
    `recentred on (${origin.map(formatNumber).join(", ")}); narrowing moves no distance by more than ${errorBound.toPrecision(2)}.`,
  );
  return { device, originals, points: clouds, options, facts: { ...facts, origin, errorBound } };
}

/** Reads `FILE`, one array of it as `FILE.npz:NAME`, or a Zarr array or group. */
export async function readCloud(source: string, flags: CloudFlags, attributes: boolean): Promise<PointCloud> {
  const { columns } = flags;
  const { path, name } = splitSource(source);
  const cloud = isZarr(source)
    ? pointsAmong((await readDataset(source, flags)).arrays, [], { format: "npz", columns, attributes })
    : await loadPoints(path, {
        ...textOptions(flags),
        columns,
        name,
        attributes,
        device: await openDevice(flags),
      });
  for (const note of cloud.notes) notice(`${source}: ${note}`);
  if (cloud.shape[0] === 0) fail("INVALID_FILE", `${source} holds no points.`);
  const { columns: names } = cloud;
  const isFlat = flags.sphere === false || flags.box !== undefined;
  if (names.length > 2 && !isFlat && anglesAmong([...names.keys()], names.map(plainName))?.sky)
    fail(
      "INVALID_ARGUMENT",
      `The columns ${listNames(names)} mix angles in the sky with other values, which gives no distance. Choose the two angles alone for a search with --sphere, or add --no-sphere to take them as flat.`,
    );
  return cloud;
}

export function sphereOf({ sphere }: CloudFlags): MetricOptions["sphere"] {
  return sphere === "earth" ? EARTH_RADIUS : sphere === "sky" ? SKY_RADIUS : sphere;
}

function countSkipped(
  source: string,
  { data, shape: [count, axes] }: PointCloud,
  needsDirection: boolean,
): number {
  let skipped = 0;
  for (let row = 0; row < count; row++) {
    let largest = 0;
    for (let axis = 0; axis < axes; axis++) largest = Math.max(largest, Math.abs(data[row * axes + axis]));
    if (!Number.isFinite(largest) || (needsDirection && largest === 0)) skipped++;
  }
  if (skipped === count)
    fail("INVALID_FILE", `${source} holds no finite points${needsDirection ? " besides zeros" : ""}.`);
  if (skipped > 0)
    notice(
      `${source}: skipped ${plural(skipped, "point")} with NaN${needsDirection ? ", only zeros" : ""} or an infinity; rows keep their numbers.`,
    );
  return skipped;
}
