// Writes a grid on a map as GeoTIFF: one band in uncompressed strips.

import { piecesOfData } from "../../core/bytes.ts";
import { checkFinite, checkPositive, isRecord, refuse } from "../../core/checks.ts";
import { type CoordinateSystem, type CoordinateUnit, statedReference } from "../../core/crs.ts";
import { byteSize, isFloat } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { checkOptions } from "../../core/options.ts";
import { formatShape } from "../../core/shapes.ts";
import type { ArrayInput } from "../../core/source.ts";
import { writeLargeFile } from "../../io/files.ts";
import { REMOTE_OPTIONS, type RemoteOptions } from "../../io/remote.ts";
import { acceptArray } from "../input.ts";
import type { FileLayout } from "../points/cloud.ts";
import { headerStating } from "../points/crs/las.ts";
import { forCells, GEO_TAGS, type GeoKeys, keysByCode, keysByText } from "../points/crs/write-geokeys.ts";
import { ascii, type Tag, tiffHead } from "./tiff.ts";

/** Values in square cells on a map. */
export interface GeoGrid {
  /** Of shape [rows, columns]. Rows run from north to south, and NaN is no data. */
  readonly values: ArrayInput;
  /** The x of the grid's left edge. */
  readonly west: number;
  /** The y of its top edge. */
  readonly north: number;
  /** The side of a cell, in the unit of x and y. */
  readonly cell: number;
  /** As a cloud has it. */
  readonly crs?: CoordinateSystem;
  /** Of x, y and z, as a cloud has them. */
  readonly units?: readonly (CoordinateUnit | undefined)[];
  /** Of the cloud that it was made from. It keeps a system that has neither a code nor a text. */
  readonly fileLayout?: FileLayout;
}

const TAGS = { cellSize: 33550, tiePoint: 33922, noData: 42113 };

/** Writes a grid as GeoTIFF in its own dtype, to a path or to S3, whole or not at all. The `notes` name what it cannot hold. */
export async function saveGeoTiff(
  path: string,
  grid: GeoGrid,
  options: RemoteOptions = {},
): Promise<{ readonly notes: readonly string[] }> {
  checkOptions("saveGeoTiff", options, REMOTE_OPTIONS);
  if (typeof path !== "string") refuse("The path", "text", path);
  if (!isRecord(grid)) refuse("The grid", "an object with values, west, north and cell", grid);
  const { shape, dtype, fetch } = acceptArray("values", grid.values);
  if (shape.length !== 2 || shape.includes(0))
    fail(
      "SHAPE_MISMATCH",
      `GeoTIFF holds rows and columns, at least one of each, but values has shape ${formatShape(shape)}.`,
    );
  const [west, north, cell] = [
    checkFinite("west", grid.west),
    checkFinite("north", grid.north),
    checkPositive("cell", grid.cell),
  ];
  const notes: string[] = [];
  const tags: Tag[] = [
    [TAGS.cellSize, Float64Array.of(cell, cell, 0)],
    [TAGS.tiePoint, Float64Array.of(0, 0, 0, west, north, 0)],
    ...keyTags(keysOf(grid, notes)),
  ];
  if (isFloat(dtype)) tags.push([TAGS.noData, ascii("nan")]);
  const { data } = await fetch();
  const head = tiffHead({ rows: shape[0], rowBytes: shape[1] * byteSize(dtype), dtype }, tags);
  await writeLargeFile(
    path,
    (write) => {
      write(head, 0);
      for (const [bytes, at] of piecesOfData(data)) write(bytes, head.length + at);
    },
    options,
  );
  return { notes };
}

function keysOf(grid: GeoGrid, notes: string[]): GeoKeys | undefined {
  const { crs, units } = statedReference(grid);
  if (!crs) return undefined;
  const records = headerStating(grid)?.records;
  const [directory, doubles, texts] = Object.values(GEO_TAGS).map((tag) =>
    records?.get(`LASF_Projection ${tag}`),
  );
  // Heights without a code are kept only by the text.
  const isTextFuller = crs.wkt && crs.vertical && !crs.vertical.epsg;
  const keys =
    (isTextFuller ? undefined : keysByCode(crs, units)) ??
    (crs.wkt ? keysByText(crs.wkt) : directory && { directory, doubles, texts });
  if (!keys)
    notes.push(`GeoTIFF cannot hold the coordinate system, ${crs.name}, which has no EPSG code and no text.`);
  return keys && forCells(keys);
}

function keyTags(keys: GeoKeys | undefined): Tag[] {
  if (!keys) return [];
  const { directory, doubles, texts } = keys;
  const tags: Tag[] = [[GEO_TAGS.directory, new Uint16Array(directory.slice().buffer)]];
  if (doubles && doubles.length >= 8)
    tags.push([GEO_TAGS.doubles, new Float64Array(doubles.slice(0, doubles.length & ~7).buffer)]);
  // LAS may end each text with a zero, where GeoTIFF has a bar.
  if (texts?.length) tags.push([GEO_TAGS.texts, Uint8Array.from([...texts.map((byte) => byte || 0x7c), 0])]);
  return tags;
}
