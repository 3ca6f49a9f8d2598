// Point clouds from files. Each format's code is loaded on demand.

import { checkFlag, refuse } from "../../core/checks.ts";
import { fail, throwIfAborted } from "../../core/errors.ts";
import type { OptionNames } from "../../core/options.ts";
import { REMOTE_OPTIONS } from "../../io/remote.ts";
import { type FileSource, nameOfSource, type Origin, originOf } from "../../io/source.ts";
import { extensionOf } from "../../io/urls.ts";
import { type Input, withInput } from "../ranges.ts";
import { chooseFormat, namingFile } from "../sources.ts";
import { checkTextOptions } from "../text/options.ts";
import { assembleRecords } from "./assemble.ts";
import type {
  CodecOptions,
  LoadPointsOptions,
  PackedCloud,
  PointCloud,
  PointContents,
  PointFormat,
  PointReader,
} from "./cloud.ts";
import { withUnitsOfColumns } from "./crs/units.ts";

const las = (): Promise<PointReader> => import("./las/read.ts");
const text = (): Promise<PointReader> => import("./text.ts");
const numpy = (): Promise<PointReader> => import("./numpy.ts");

const READERS: Readonly<Record<PointFormat, () => Promise<PointReader>>> = {
  ply: () => import("./ply.ts"),
  pcd: () => import("./pcd.ts"),
  las,
  laz: las,
  xyz: text,
  pts: text,
  csv: text,
  tsv: text,
  txt: text,
  npy: numpy,
  npz: numpy,
};

const POINT_FORMATS: readonly PointFormat[] = Object.keys(READERS) as PointFormat[];

export function pointFormatOf(path: string): PointFormat | undefined {
  return extensionOf(path, POINT_FORMATS);
}

/** Reads a point cloud. */
export async function loadPoints(source: FileSource, options: LoadPointsOptions = {}): Promise<PointCloud> {
  checkPointOptions("loadPoints", options);
  const { name, origin, decode } = await findPoints(source, options);
  return namingFile(name, () =>
    withInput(origin, async (input) => {
      const found = await decode(input);
      if ("data" in found) return withUnitsOfColumns(found);
      const clouds: PointCloud[] = [];
      for await (const cloud of assembleRecords(found, found.count, options)) clouds.push(cloud);
      return withUnitsOfColumns(found.finish?.(clouds[0], "all") ?? clouds[0]);
    }),
  );
}

export interface FoundPoints {
  readonly name: string | undefined;
  readonly format: PointFormat;
  readonly origin: Origin;
  decode(input: Input): Promise<PointCloud | PackedCloud>;
  /** As `decode`, but a file of more than `partBytes` may come in parts. */
  decodeInParts(input: Input, partBytes: number): Promise<PointContents>;
}

export async function findPoints(source: FileSource, options: LoadPointsOptions): Promise<FoundPoints> {
  const format = chooseFormat(source, options.format, POINT_FORMATS);
  throwIfAborted(options.signal);
  const [reader, origin] = [await READERS[format](), await originOf(source, options)];
  const request = { ...options, format, origin };
  const decode: FoundPoints["decode"] = async (input) => {
    if (input.size === 0) fail("INVALID_FILE", "The file is empty.");
    const contents = await reader.decode(input, request);
    // Without `partBytes`, the first part is the only one.
    return "next" in contents ? (await contents.next()).value : contents;
  };
  const decodeInParts: FoundPoints["decodeInParts"] = (input, partBytes) =>
    input.size > partBytes ? reader.decode(input, { ...request, partBytes }) : decode(input);
  return { name: nameOfSource(source), format, origin, decode, decodeInParts };
}

export function checkPointOptions(
  operation: string,
  options: LoadPointsOptions,
  others: OptionNames = [],
): void {
  checkTextOptions(operation, options, [
    "columns",
    "attributes",
    "name",
    "format",
    "device",
    "signal",
    ...others,
    ...REMOTE_OPTIONS,
  ]);
  const { columns, attributes } = options;
  const isColumn = (column: unknown): boolean =>
    typeof column === "string" || (Number.isInteger(column) && (column as number) >= 0);
  if (columns !== undefined && !(Array.isArray(columns) && columns.length > 0 && columns.every(isColumn)))
    refuse("columns", "a list of names, or of positions from 0", columns);
  checkFlag("attributes", attributes);
  checkCodecDevice(options);
}

/** Only LAZ opens it, but a mistake should not wait for that. */
export function checkCodecDevice({ device }: CodecOptions): void {
  if (typeof device === "object" && !("backend" in device)) refuse("device", "a device or its name", device);
}
