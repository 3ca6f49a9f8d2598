// Point clouds to and from files. Each format's code is loaded on demand.

import { checkFlag, refuse } from "../../core/checks.ts";
import { fail, throwIfAborted } from "../../core/errors.ts";
import { checkOptions } from "../../core/options.ts";
import type { ArrayInput } from "../../core/source.ts";
import { writeFiles } from "../../io/files.ts";
import { REMOTE_OPTIONS, type RemoteOptions } from "../../io/remote.ts";
import type { FileSource } from "../../io/source.ts";
import { nameOfSource, originOf } from "../../io/source.ts";
import { extensionOf } from "../../io/urls.ts";
import { withInput } from "../ranges.ts";
import { chooseFormat, namingFile } from "../sources.ts";
import { checkTextOptions } from "../text/options.ts";
import type { LoadPointsOptions, PointCloud, PointFormat, PointReader } from "./cloud.ts";
import { withUnitsOfColumns } from "./crs/units.ts";
import { encodePoints, type SavePointsOptions } from "./ply-write.ts";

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

const POINT_FORMATS: readonly PointFormat[] = Object.keys(READERS) as PointFormat[];

export function pointFormatOf(path: string): PointFormat | undefined {
  return extensionOf(path, POINT_FORMATS);
}

/** Reads a point cloud. */
export async function loadPoints(source: FileSource, options: LoadPointsOptions = {}): Promise<PointCloud> {
  checkPointOptions(options);
  const format = chooseFormat(source, options.format, POINT_FORMATS);
  throwIfAborted(options.signal);
  const [reader, origin] = [await READERS[format](), await originOf(source, options)];
  return namingFile(nameOfSource(source), () =>
    withInput(origin, async (input) =>
      input.size > 0
        ? reader.decode(input, { ...options, format }).then(withUnitsOfColumns)
        : fail("INVALID_FILE", "The file is empty."),
    ),
  );
}

/** Writes a binary PLY file, whole or not at all. */
export async function savePoints(
  path: string,
  points: ArrayInput,
  options: SavePointsOptions & RemoteOptions = {},
): Promise<void> {
  checkOptions("savePoints", options, ["attributes", "colors", ...REMOTE_OPTIONS]);
  if (typeof path !== "string" || pointFormatOf(path) !== "ply")
    refuse("The path", "a name that ends in .ply", path);
  const { attributes, colors } = options;
  await writeFiles([{ path, bytes: await encodePoints(points, { attributes, colors }) }], options);
}

function checkPointOptions(options: LoadPointsOptions): void {
  checkTextOptions("loadPoints", options, [
    "columns",
    "attributes",
    "name",
    "format",
    "signal",
    ...REMOTE_OPTIONS,
  ]);
  const { columns, attributes } = options;
  const isColumn = (column: unknown): boolean =>
    typeof column === "string" || (Number.isInteger(column) && (column as number) >= 0);
  if (columns !== undefined && !(Array.isArray(columns) && columns.length > 0 && columns.every(isColumn)))
    refuse("columns", "a list of names, or of positions from 0", columns);
  checkFlag("attributes", attributes);
}
