// The standard fields of a LAS point, after its coordinates. They have the names that laspy gives them.

import type { DType } from "../../../core/dtypes.ts";
import type { Field, Records } from "../cloud.ts";
import { bitsOfBytes, columnOf } from "../records.ts";

export interface Slot {
  readonly name: string;
  /** The byte of a record at which it starts. */
  readonly at: number;
  readonly dtype: DType;
  /** If it has only a part of that byte. */
  readonly bits?: { readonly shift: number; readonly width: number };
}

/** By point format, the byte at which these start. */
const TIME_AT: Readonly<Record<number, number>> = { 1: 20, 3: 20, 4: 20, 5: 20 };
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

export function slotsOf(format: number): Slot[] {
  const whole = (name: string, at: number | undefined, dtype: DType, step = 0): Slot[] =>
    at === undefined ? [] : [{ name, at: at + step, dtype }];
  const bits = (name: string, at: number, shift: number, width: number): Slot[] => [
    { name, at, dtype: "uint8", bits: { shift, width } },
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
    whole("gps_time", isNew ? 22 : TIME_AT[format], "float64"),
    ...["red", "green", "blue"].map((name, channel) => whole(name, COLOR_AT[format], "uint16", 2 * channel)),
    whole("nir", INFRARED_AT[format], "uint16"),
    ...WAVE_FIELDS.map(([name, at, dtype]) => whole(name, WAVE_AT[format], dtype, at)),
  ].flat();
}

export function standardFields(records: Records, slots: readonly Slot[]): Field[] {
  const taken: Uint8Array[] = [];
  const byteAt = (at: number): Uint8Array => (taken[at] ??= columnOf(records, at, "uint8") as Uint8Array);
  return slots.map(({ name, at, dtype, bits }) => ({
    name,
    values: (room) =>
      bits
        ? bitsOfBytes(byteAt(at), bits.shift, bits.width, room as Uint8Array | undefined)
        : columnOf(records, at, dtype, room),
  }));
}
