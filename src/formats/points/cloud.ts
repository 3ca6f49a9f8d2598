// What a point cloud is, and what the reader of each format provides.

import type { CoordinateSystem, CoordinateUnit, SkySystem } from "../../core/crs.ts";
import type { FloatType, TypedArray } from "../../core/dtypes.ts";
import type { Device, DeviceChoice } from "../../engine/devices/device.ts";
import type { RemoteOptions } from "../../io/remote.ts";
import type { Origin } from "../../io/source.ts";
import type { Input } from "../ranges.ts";
import type { TextOptions } from "../text/options.ts";

/** The formats of point clouds, by their extensions. */
export type PointFormat =
  "ply" | "pcd" | "las" | "laz" | "xyz" | "pts" | "csv" | "tsv" | "txt" | "npy" | "npz";

/** The coordinates of P points in D dimensions. It serves wherever an array is taken. */
export interface PointCloud {
  /** Point by point. Rows that are not finite stay, so that row numbers are the file's. */
  readonly data: Float32Array | Float64Array;
  /** [P, D]. */
  readonly shape: readonly [points: number, dimensions: number];
  /** float32 if the file holds all coordinates as binary float32. Text, integers and float64 give float64. */
  readonly dtype: FloatType;
  /** The names of the coordinates, as the file spells them. */
  readonly columns: readonly string[];
  /** Whether the coordinates are longitude and latitude in degrees, in that order. */
  readonly geographic: boolean;
  /** Where those are places in the sky, such as right ascension and declination. A search then gives degrees. */
  readonly sky?: SkySystem;
  /** The coordinate system that the file states. A search refuses two that differ. */
  readonly crs?: CoordinateSystem;
  /** The unit of each coordinate, if the file states any. `data` is in these, and a search converts it. */
  readonly units?: readonly (CoordinateUnit | undefined)[];
  /** The other numeric columns, with a value for each point. Normals are nx, ny, nz; colours red, green, blue. */
  readonly attributes: Readonly<Record<string, TypedArray>>;
  /** How the file holds it, such as "PLY, binary little-endian". */
  readonly stored: string;
  /** Sentences for the user about whatever was skipped or guessed. */
  readonly notes: readonly string[];
  /**
   * What a LAS or LAZ file needs to be written back as it was: its version, point format, scale, offset and records. It has
   * nothing for any one point, so `{ ...cloud, data, shape, attributes }` keeps it for a selection, or for moved points.
   */
  readonly fileLayout?: FileLayout;
}

/** Only `savePoints` and `saveGeoTiff` look inside it. */
export interface FileLayout {
  /** The family of formats that it serves. */
  readonly format: "las";
}

/** The least and the greatest value of each coordinate. */
export interface PointExtent {
  /** In the order of the columns. */
  readonly min: readonly number[];
  /** In the order of the columns. */
  readonly max: readonly number[];
}

/** For reading and writing alike. */
export interface CodecOptions {
  /** The CPU device whose threads code LAZ. A GPU stands for `auto`. */
  readonly device?: Device | DeviceChoice;
  /** Stops the work, and leaves no new file. */
  readonly signal?: AbortSignal;
}

/** The options of `loadPoints`. */
export interface LoadPointsOptions extends TextOptions, RemoteOptions, CodecOptions {
  /** By default the extension tells it. Bytes and a Blob without a name need it. */
  readonly format?: PointFormat;
  /** Which columns are the coordinates, by name in any letter case, or by position from 0. */
  readonly columns?: readonly (string | number)[];
  /** False reads the coordinates alone. */
  readonly attributes?: boolean;
  /** Which array of a .npz file. */
  readonly name?: string;
}

export interface PointRequest extends LoadPointsOptions {
  readonly format: PointFormat;
  readonly origin?: Origin;
  /** Where the file is to be read in parts, the most bytes of one. */
  readonly partBytes?: number;
}

/** One value for each point, decoded only if it is wanted. */
export interface Field {
  readonly name: string;
  /** It may fill `room`, which has its type and length, and give that. */
  values(room?: TypedArray): TypedArray;
  /** Where they can go straight into the coordinates, with no array of their own. */
  readonly direct?: Direct;
}

export interface Direct {
  readonly dtype: FloatType;
  readonly count: number;
  /** Where they start in a record, if they lie there just as they do in memory. */
  readonly offset?: number;
  /** Writes every `step`th value of `target`. */
  fill(target: Float32Array | Float64Array, step: number): void;
}

export interface Records {
  readonly bytes: Uint8Array;
  readonly count: number;
  /** The bytes from one record to the next. */
  readonly stride: number;
  readonly bigEndian?: boolean;
}

/** Packed records in a file, from byte `start` on. */
export interface RecordRange {
  readonly input: Input;
  readonly start: number;
  readonly count: number;
}

/** A cloud whose points are still in their file, as records of one size. Any part of it can be read alone. */
export interface PackedCloud extends Omit<Records, "bytes"> {
  readonly stored: string;
  readonly notes: string[];
  /** As the header states it, by the names of the fields. */
  readonly bounds?: ReadonlyMap<string, readonly [least: number, most: number]>;
  /** All the records in order. Each range is lent until the next is asked for. */
  ranges(): Iterable<RecordRange> | AsyncIterable<RecordRange>;
  fieldsOf(block: Records): Field[];
  /** A quicker way to the first three fields, side by side in float64. */
  fillPositions?(block: Records, target: Float64Array): void;
  /** Adds what the header says to all the points, or to a batch of them. */
  finish?(cloud: PointCloud, part: "all" | "batch" | "last batch"): PointCloud;
}

/** The points in order, in one part or more. An attribute may change its type from one to the next, or be left out. */
export type PointParts = AsyncGenerator<PointCloud>;

export type PointContents = PointCloud | PackedCloud | PointParts;

export interface PointReader {
  decode(input: Input, request: PointRequest): Promise<PointContents>;
}
