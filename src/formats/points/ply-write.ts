// Writes binary PLY as CloudCompare and MeshLab read it.

import { bytesOfData } from "../../core/bytes.ts";
import { isRecord, refuse } from "../../core/checks.ts";
import { byteSize, convertData, dtypeOf, isFloat, type TypedArray } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { checkOptions } from "../../core/options.ts";
import { formatShape } from "../../core/shapes.ts";
import type { ArrayInput } from "../../core/source.ts";
import { describe, formatBytes } from "../../core/text.ts";
import { MOST_FILE_BYTES } from "../../io/stores/store.ts";
import { copyCells } from "../cells.ts";
import { acceptArray, type PendingArray } from "../input.ts";
import { referenceLines } from "./crs/ply.ts";
import { PLY_TYPES, SCALAR_PREFIX } from "./ply-header.ts";

/** The options of `savePoints` and `encodePoints`. */
export interface SavePointsOptions {
  /** One value for each point, by name. The default is the cloud's own, if it has any. */
  readonly attributes?: Readonly<Record<string, ArrayInput>>;
  /** Red, green and blue, of shape [P, 3]: from 0 to 255, or floats from 0 to 1. */
  readonly colors?: ArrayInput;
}

/** Properties of one type, whose values lie side by side for each point. */
interface Group {
  readonly names: readonly string[];
  readonly data: TypedArray;
}

const CHANNELS = ["red", "green", "blue"];
/** Viewers know these by their own names. */
const STANDARD = ["nx", "ny", "nz", ...CHANNELS, "alpha", "quality"];

/** The bytes of a binary PLY file of points of shape [P, 3], or [P, 2] for z = 0. */
export async function encodePoints(points: ArrayInput, options: SavePointsOptions = {}): Promise<Uint8Array> {
  checkOptions("encodePoints", options, ["attributes", "colors"]);
  const cloud = acceptArray("The points", points);
  const [count, dimensions] = cloud.shape;
  if (cloud.shape.length !== 2 || dimensions < 2 || dimensions > 3)
    fail(
      "SHAPE_MISMATCH",
      `PLY holds points of shape [P, 3] or [P, 2], but got ${formatShape(cloud.shape)}.`,
    );
  const given =
    options.attributes ?? (isRecord(points) && isRecord(points.attributes) ? points.attributes : {});
  if (!isRecord(given)) refuse("attributes", "an object of arrays by name", given);
  const attributes = Object.entries(given).filter(([name]) => !(options.colors && CHANNELS.includes(name)));
  const pending = [
    cloud,
    ...attributes.map(([name, values]) => accept(`Attribute ${describe(name)}`, values, [count])),
    ...(options.colors ? [accept("colors", options.colors, [count, 3])] : []),
  ];
  const [coordinates, ...others] = (await Promise.all(pending.map(({ fetch }) => fetch()))).map(
    ({ data }) => data,
  );

  const dtype = cloud.dtype === "float32" ? "float32" : "float64";
  const groups: Group[] = [
    { names: ["x", "y", "z"].slice(0, dimensions), data: convertData(coordinates, dtype) },
  ];
  if (dimensions === 2) groups.push({ names: ["z"], data: convertData(new Float32Array(count), dtype) });
  const channels = others.filter(
    (_, index) => index === attributes.length || CHANNELS.includes(attributes[index][0]),
  );
  const factor = colorFactor(channels);
  for (const [index, values] of others.entries()) {
    const names = index < attributes.length ? [propertyName(attributes[index][0])] : CHANNELS;
    const data = CHANNELS.includes(names[0])
      ? asColor(values, factor)
      : inPlyType(attributes[index][0], values);
    groups.push({ names, data });
  }
  return write(groups, count, referenceLines(points));
}

function accept(name: string, value: unknown, shape: readonly number[]): PendingArray {
  const array = acceptArray(name, value);
  const isFlat = array.shape.length === 1 && array.shape[0] === shape[0] * (shape[1] ?? 1);
  const isColumn = shape.length === 1 && formatShape(array.shape) === formatShape([shape[0], 1]);
  if (isFlat || isColumn || formatShape(array.shape) === formatShape(shape)) return array;
  return fail(
    "SHAPE_MISMATCH",
    `${name} must have shape ${formatShape(shape)}, but has ${formatShape(array.shape)}.`,
  );
}

/** A name in the header is one word of ASCII. */
function propertyName(name: string): string {
  return STANDARD.includes(name) ? name : SCALAR_PREFIX + name.replace(/[^!-~]+/g, "_").slice(0, 200);
}

/** PLY has no 64-bit integers. This is the first of them that a double would round. */
export function firstUnwritable(values: TypedArray): bigint | undefined {
  if (!(values instanceof BigInt64Array || values instanceof BigUint64Array)) return undefined;
  return values.find((value) => value !== BigInt(Number(value)));
}

function inPlyType(name: string, values: TypedArray): TypedArray {
  const unwritable = firstUnwritable(values);
  if (unwritable)
    fail(
      "INVALID_ARGUMENT",
      `Attribute ${describe(name)} holds ${unwritable}, which no type of PLY keeps exactly. Leave it out of attributes, or split it in two.`,
    );
  return PLY_TYPES.has(dtypeOf(values)) ? values : convertData(values, "float64");
}

/** Colours come from 0 to 1, in 8 bits or, from LAS, in 16. */
function colorFactor(channels: readonly TypedArray[]): number {
  let most = 0;
  for (const values of channels)
    for (let n = 0; n < values.length; n++) if (values[n] > most) most = Number(values[n]);
  return most > 255 ? 1 / 257 : most <= 1 && channels.every((values) => isFloat(dtypeOf(values))) ? 255 : 1;
}

function asColor(values: TypedArray, factor: number): TypedArray {
  const bytes = new Uint8ClampedArray(values.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = Number(values[n]) * factor;
  return bytes;
}

function write(groups: readonly Group[], count: number, comments: readonly string[]): Uint8Array {
  const names = groups.flatMap((group) => group.names);
  const twin = names.find((name, index) => names.indexOf(name) < index);
  if (twin)
    fail("INVALID_ARGUMENT", `Two attributes would both be written as ${describe(twin)}. Rename one.`);
  const properties = groups.flatMap(({ names, data }) =>
    names.map((name) => `property ${PLY_TYPES.get(dtypeOf(data))} ${name}`),
  );
  const lines = [
    "ply",
    "format binary_little_endian 1.0",
    ...comments,
    `element vertex ${count}`,
    ...properties,
    "end_header\n",
  ];
  const header = new TextEncoder().encode(lines.join("\n"));
  const widths = groups.map(({ names, data }) => names.length * byteSize(dtypeOf(data)));
  const stride = widths.reduce((sum, width) => sum + width);
  const size = header.length + count * stride;
  if (size > MOST_FILE_BYTES)
    fail("LIMIT_EXCEEDED", `The points take ${formatBytes(size)}; a file must be under 4 GiB.`);
  const file = new Uint8Array(size);
  file.set(header);
  let start = header.length;
  for (const [index, { data }] of groups.entries()) {
    copyCells(bytesOfData(data), widths[index], file.subarray(start), stride, count, widths[index]);
    start += widths[index];
  }
  return file;
}
