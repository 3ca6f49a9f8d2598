// What files hold, and what a format provides.
import type { DType } from "../core/dtypes.ts";
import type { Shape } from "../core/shapes.ts";
import type { HostArray } from "../core/source.ts";

export type FormatName = "npy" | "npz" | "csv" | "tsv" | "txt";

export type FileArray = HostArray & {
  readonly dtype: DType;
  /** How the file holds it, such as "big-endian int16, Fortran order". */
  readonly stored: string;
};

export interface Dataset {
  readonly format: FormatName;
  /** A file of one array names it "data". */
  readonly arrays: Record<string, FileArray>;
  /** Sentences for the user about whatever was skipped or guessed. */
  readonly notes: string[];
}

/** These settle what delimited text leaves open. Binary formats ignore them. */
export interface DecodeOptions {
  /** One character. A space stands for any run of spaces and tabs. */
  readonly delimiter?: string;
  readonly decimal?: "." | ",";
  /** Whether a row of column names comes before the numbers. */
  readonly header?: boolean;
}

export const SOLE_NAME = "data";

/** A file is one Uint8Array, and this is the longest that every supported runtime can make. */
export const MOST_FILE_BYTES = 2 ** 32 - 1;

export interface Layout {
  readonly shape: Shape;
  readonly dtype: DType;
}

export type LoadedArray = HostArray & Layout;

export interface Contents {
  readonly arrays: ReadonlyMap<string, FileArray>;
  readonly notes: string[];
}

export interface DecodeRequest extends DecodeOptions {
  readonly format: FormatName;
  /** If there is an array of this name, the others need not be decoded. */
  readonly name?: string;
}

/** The module of one format. `encode` is given only what `checkEncodable` has passed. */
export interface Codec {
  decode(bytes: Uint8Array, request: DecodeRequest): Contents | Promise<Contents>;
  encode(arrays: ReadonlyMap<string, LoadedArray>, format: FormatName): Uint8Array | Promise<Uint8Array>;
}
