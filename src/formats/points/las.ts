// LAS, the format of airborne lidar. Attributes have the names that laspy gives them.

import { dataViewOf } from "../../core/bytes.ts";
import type { DType } from "../../core/dtypes.ts";
import { plural } from "../../core/text.ts";
import { type Input, inMemory, readRest } from "../ranges.ts";
import { assembleRecords } from "./assemble.ts";
import type { Field, PointCloud, PointRequest } from "./cloud.ts";
import { withReference } from "./crs/las.ts";
import { extraField, extrasOf, maskWideIntegers } from "./las-extras.ts";
import { type LasHeader, readHeader } from "./las-header.ts";
import { bitsOfBytes, checkRoom, columnOf, type Records } from "./records.ts";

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
const WAVE_AT: Readonly<Record<number, number>> = { 4: 28, 5: 34, 9: 30, 10: 38 };

/** Where a point's waveform is, and where the point lies along it. */
const WAVE_FIELDS: readonly (readonly [name: string, at: number, dtype: DType])[] = [
  ["wavepacket_index", 0, "uint8"],
  ["wavepacket_offset", 1, "uint64"],
  ["wavepacket_size", 9, "uint32"],
  ["return_point_wave_location", 13, "float32"],
  ["x_t", 17, "float32"],
  ["y_t", 21, "float32"],
  ["z_t", 25, "float32"],
];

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
  const [strays, extras] = [[0, 0, 0], extrasOf(header)];
  const hasWaves = !isCompressed && header.pointFormat in WAVE_AT;
  if (isCompressed && header.pointFormat in WAVE_AT && request.attributes !== false)
    notes.push("Left out the references to waveforms, which cannot be read from LAZ.");
  const fieldsOf = (block: Records): Field[] => [
    ...[0, 1, 2].map((axis) => coordinate(block, axis, header, strays)),
    ...standardFields(block, header.pointFormat),
    ...(hasWaves ? waveFields(block, header.pointFormat) : []),
    ...extras.map((extra) => extraField(block, extra)),
  ];
  const stored = `${isCompressed ? "LAZ" : "LAS"} ${header.version}, point format ${header.pointFormat}`;
  const cloud = await assembleRecords({ input, start, count, stride }, fieldsOf, { stored, notes }, request);
  maskWideIntegers(cloud.attributes, extras, notes);
  // LAZ has no checksum, so this is the only sign of most damage to it.
  for (const [axis, found] of strays.entries())
    if (found > 0 && header.bounds.some(Boolean))
      notes.push(
        `For ${plural(found, "point")}, ${"xyz"[axis]} lies outside the header's bounds. The file may be damaged.`,
      );
  return withReference(cloud, header);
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
  const taken: Uint8Array[] = [];
  const byteAt = (at: number): Uint8Array => (taken[at] ??= columnOf(records, at, "uint8") as Uint8Array);
  const bits = (name: string, at: number, shift: number, width: number): Field[] => [
    { name, values: () => bitsOfBytes(byteAt(at), shift, width) },
  ];
  const isNew = format >= 6;
  const returnBits = isNew ? 4 : 3;
  return [
    whole("intensity", 12, "uint16"),
    bits("return_number", 14, 0, returnBits),
    bits("number_of_returns", 14, returnBits, returnBits),
    isNew ? whole("classification", 16, "uint8") : bits("classification", 15, 0, 5),
    ...["synthetic", "key_point", "withheld"].map((name, n) => bits(name, 15, (isNew ? 0 : 5) + n, 1)),
    isNew ? [...bits("overlap", 15, 3, 1), ...bits("scanner_channel", 15, 4, 2)] : [],
    bits("scan_direction_flag", isNew ? 15 : 14, 6, 1),
    bits("edge_of_flight_line", isNew ? 15 : 14, 7, 1),
    isNew ? whole("scan_angle", 18, "int16") : whole("scan_angle_rank", 16, "int8"),
    whole("user_data", 17, "uint8"),
    whole("point_source_id", isNew ? 20 : 18, "uint16"),
    whole("gps_time", TIME_AT[format], "float64"),
    ...["red", "green", "blue"].map((name, channel) => whole(name, COLOR_AT[format], "uint16", 2 * channel)),
    whole("nir", INFRARED_AT[format], "uint16"),
  ].flat();
}

function waveFields(records: Records, format: number): Field[] {
  return WAVE_FIELDS.map(([name, at, dtype]) => ({
    name,
    values: () => columnOf(records, WAVE_AT[format] + at, dtype),
  }));
}
