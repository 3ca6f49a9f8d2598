// LAS, the format of airborne lidar. Attributes have the names that laspy gives them.

import { dataViewOf } from "../../core/bytes.ts";
import { byteSize, convertData, type DType, type TypedArray } from "../../core/dtypes.ts";
import { plural } from "../../core/text.ts";
import { type Input, inMemory, readRest } from "../ranges.ts";
import { assembleRecords } from "./assemble.ts";
import type { Field, PointCloud, PointRequest } from "./cloud.ts";
import { type LasHeader, POINT_SIZES, readHeader, textOf } from "./las-header.ts";
import { bitsOf, checkRoom, columnOf, type Records } from "./records.ts";

/** By point format, the byte at which these start. */
const TIME_AT: Readonly<Record<number, number>> = {
  1: 20,
  3: 20,
  4: 20,
  5: 20,
  6: 22,
  7: 22,
  8: 22,
  9: 22,
  10: 22,
};
const COLOR_AT: Readonly<Record<number, number>> = { 2: 20, 3: 28, 5: 28, 7: 30, 8: 30, 10: 30 };
const INFRARED_AT: Readonly<Record<number, number>> = { 8: 36, 10: 36 };

const EXTRA_TYPES: readonly DType[] = [
  "uint8",
  "int8",
  "uint16",
  "int16",
  "uint32",
  "int32",
  "uint64",
  "int64",
  "float32",
  "float64",
];
const DESCRIPTOR_SIZE = 192;

export async function decode(file: Input, request: PointRequest): Promise<PointCloud> {
  const header = await readHeader(file);
  const { count, stride, isCompressed } = header;
  const notes: string[] = [];
  const [input, start] = isCompressed
    ? [inMemory(await (await import("./laz.ts")).decompress(await readRest(file), header, request.signal)), 0]
    : [file, header.start];
  checkRoom(count, "point", count * stride, input.size - start);
  // Later versions may keep waveforms and other records there.
  const spare = header.version < "1.3" || count === 0 ? Math.floor((input.size - start) / stride) - count : 0;
  if (spare > 0)
    notes.push(`The header counts ${plural(count, "point")}, but the file has room for ${spare} more.`);
  if (isInDegrees(header))
    notes.push(
      "The file says that x and y are degrees, so plain distances between its points are not lengths.",
    );
  const strays = [0, 0, 0];
  const fieldsOf = (block: Records): Field[] => [
    ...[0, 1, 2].map((axis) => coordinate(block, axis, header, strays)),
    ...standardFields(block, header.pointFormat),
    ...extraFields(block, header),
  ];
  const stored = `${isCompressed ? "LAZ" : "LAS"} ${header.version}, point format ${header.pointFormat}`;
  const cloud = await assembleRecords({ input, start, count, stride }, fieldsOf, { stored, notes }, request);
  // LAZ has no checksum, so this is the only sign of most damage to it.
  for (const [axis, found] of strays.entries())
    if (found > 0 && header.bounds.some(Boolean))
      notes.push(
        `For ${plural(found, "point")}, ${"xyz"[axis]} lies outside the header's bounds. The file may be damaged.`,
      );
  return cloud;
}

function scaled(stored: TypedArray, scale: number, offset: number): Float64Array {
  const values = convertData(stored, "float64") as Float64Array;
  for (let n = 0; n < values.length; n++) values[n] = values[n] * scale + offset;
  return values;
}

/** Adds to `strays[axis]` the values that lie outside the header's bounds. */
function coordinate(
  records: Records,
  axis: number,
  { scales, offsets, bounds }: LasHeader,
  strays: number[],
): Field {
  const { count } = records;
  const margin = 2 * Math.abs(scales[axis]);
  const rule = {
    scale: scales[axis],
    offset: offsets[axis],
    least: bounds[2 * axis + 1] - margin,
    most: bounds[2 * axis] + margin,
  };
  const fill = <T extends Float32Array | Float64Array>(target: T, step: number): T => {
    strays[axis] += rescale(records, 4 * axis, rule, target, step);
    return target;
  };
  return {
    name: "xyz"[axis],
    values: () => fill(new Float64Array(count), 1),
    direct: { dtype: "float64", count, fill },
  };
}

/** Gives the number of values that are out of bounds. */
function rescale(
  { bytes, count, stride }: Records,
  start: number,
  { scale, offset, least, most }: Record<"scale" | "offset" | "least" | "most", number>,
  target: Float32Array | Float64Array,
  step: number,
): number {
  const view = dataViewOf(bytes);
  let strays = 0;
  for (let n = 0; n < count; n++) {
    const value = view.getInt32(start + n * stride, true) * scale + offset;
    target[n * step] = value;
    if (value < least || value > most) strays++;
  }
  return strays;
}

function standardFields(records: Records, format: number): Field[] {
  const whole = (name: string, at: number | undefined, dtype: DType, step = 0): Field[] =>
    at === undefined ? [] : [{ name, values: () => columnOf(records, at + step, dtype) }];
  const bits = (name: string, at: number, shift: number, width: number): Field[] => [
    { name, values: () => bitsOf(columnOf(records, at, "uint8"), shift, width) },
  ];
  const isNew = format >= 6;
  const returnBits = isNew ? 4 : 3;
  return [
    whole("intensity", 12, "uint16"),
    bits("return_number", 14, 0, returnBits),
    bits("number_of_returns", 14, returnBits, returnBits),
    isNew ? whole("classification", 16, "uint8") : bits("classification", 15, 0, 5),
    bits("withheld", 15, isNew ? 2 : 7, 1),
    isNew ? whole("scan_angle", 18, "int16") : whole("scan_angle_rank", 16, "int8"),
    whole("user_data", 17, "uint8"),
    whole("point_source_id", isNew ? 20 : 18, "uint16"),
    whole("gps_time", TIME_AT[format], "float64"),
    ...["red", "green", "blue"].map((name, channel) => whole(name, COLOR_AT[format], "uint16", 2 * channel)),
    whole("nir", INFRARED_AT[format], "uint16"),
  ].flat();
}

/** The "extra bytes" that follow the standard ones, as far as the file describes them. */
function extraFields(records: Records, header: LasHeader): Field[] {
  const descriptors = header.records.get("LASF_Spec 4") ?? new Uint8Array(0);
  const view = dataViewOf(descriptors);
  const fields: Field[] = [];
  let filled = POINT_SIZES[header.pointFormat];
  for (let at = 0; at + DESCRIPTOR_SIZE <= descriptors.length; at += DESCRIPTOR_SIZE) {
    const [type, flags] = descriptors.subarray(at + 2);
    // Type 0 is so many bytes of no known meaning. Types above 10 are pairs and triples.
    if (type === 0) filled += flags;
    const [dtype, length] = [EXTRA_TYPES[(type - 1) % 10], Math.ceil(type / 10)];
    for (let n = 0; n < length; n++) {
      const start = filled;
      filled += byteSize(dtype);
      if (length > 3 || filled > header.stride) return fields;
      const scale = flags & 8 ? view.getFloat64(at + 112 + 8 * n, true) : 1;
      const offset = flags & 16 ? view.getFloat64(at + 136 + 8 * n, true) : 0;
      const stored = (): TypedArray => columnOf(records, start, dtype);
      fields.push({
        name: textOf(descriptors, at + 4, 32) + (length > 1 ? `_${n}` : ""),
        values: scale === 1 && offset === 0 ? stored : () => scaled(stored(), scale, offset),
      });
    }
  }
  return fields;
}

function isInDegrees({ records }: LasHeader): boolean {
  const wkt = records.get("LASF_Projection 2112");
  if (wkt) return /^(COMP\w+\["[^"]*",\s*)?GEOGC/.test(textOf(wkt, 0, wkt.length));
  // GeoTIFF's keys are sorted, so the type of the model comes first.
  const keys = dataViewOf(records.get("LASF_Projection 34735") ?? new Uint8Array(0));
  return keys.byteLength >= 16 && keys.getUint16(8, true) === 1024 && keys.getUint16(14, true) === 2;
}
