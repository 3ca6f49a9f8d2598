// Point clouds to and from paths and bytes. Each format's code is loaded on demand.
import { readBytes, writeFiles } from "#disk";
import { checkChoice, refuse } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import { showPath } from "../../core/paths.ts";
import type { ArrayInput } from "../../core/source.ts";
import { checkBytes, checkDecodeOptions, DECODE_OPTIONS } from "../bytes.ts";
import { namingFile } from "../paths.ts";
import type { PointCloud, PointFormat, PointOptions, PointReader } from "./cloud.ts";
import { encodePoints, type SavePointOptions } from "./ply-write.ts";

const las = (): Promise<PointReader> => import("./las.ts");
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

export const POINT_FORMATS: readonly PointFormat[] = Object.keys(READERS) as PointFormat[];

export function pointFormatOf(path: string): PointFormat | undefined {
  return POINT_FORMATS.find((format) => path.toLowerCase().endsWith(`.${format}`));
}

/** Reads a point cloud. The extension picks the format. */
export async function loadPoints(path: string, options: PointOptions = {}): Promise<PointCloud> {
  if (typeof path !== "string") refuse("The path", "text", path);
  checkPointOptions("loadPoints", options);
  const format = pointFormatOf(path);
  if (!format) {
    const known = POINT_FORMATS.map((each) => `.${each}`).join(", ");
    fail("INVALID_ARGUMENT", `The format of ${showPath(path)} is unknown: points come from ${known}.`);
  }
  const bytes = await readBytes(path);
  return namingFile(path, () => decodePoints(bytes, format, options));
}

/** Reads a point cloud from the bytes of a file. */
export async function decodePoints(
  bytes: Uint8Array,
  format: PointFormat,
  options: PointOptions = {},
): Promise<PointCloud> {
  const plain = checkBytes(bytes);
  checkPointOptions("decodePoints", options);
  const reader = await READERS[checkChoice("format", format, POINT_FORMATS)]();
  if (plain.length === 0) fail("INVALID_FILE", "The file is empty.");
  return reader.decode(plain, { ...options, format });
}

/** Writes a binary PLY file, whole or not at all. */
export async function savePoints(
  path: string,
  points: ArrayInput,
  options: SavePointOptions = {},
): Promise<void> {
  if (typeof path !== "string" || pointFormatOf(path) !== "ply")
    refuse("The path", "a name that ends in .ply", path);
  await writeFiles([{ path, bytes: await encodePoints(points, options) }]);
}

function checkPointOptions(operation: string, options: PointOptions): void {
  checkDecodeOptions(operation, options, ["columns", "attributes", "name", ...DECODE_OPTIONS]);
  const { columns, attributes, name } = options;
  const isColumn = (column: unknown): boolean =>
    typeof column === "string" || (Number.isInteger(column) && (column as number) >= 0);
  if (columns !== undefined && !(Array.isArray(columns) && columns.length > 0 && columns.every(isColumn)))
    refuse("columns", "a list of names, or of positions from 0", columns);
  if (attributes !== undefined && typeof attributes !== "boolean")
    refuse("attributes", "true or false", attributes);
  if (name !== undefined && typeof name !== "string") refuse("name", "text", name);
}
