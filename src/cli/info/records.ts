// What `nearfield info` says of tables of events and of point clouds.

import { NearfieldError } from "../../core/errors.ts";
import { plural } from "../../core/text.ts";
import { CLOUD_EXTENSIONS, isTablePath, TEXT_EXTENSIONS } from "../../formats/extensions.ts";
import { loadPoints, pointFormatOf } from "../../formats/points/files.ts";
import { openTable } from "../../formats/tables/open.ts";
import type { TableSource } from "../../formats/tables/source.ts";
import type { TextOptions } from "../../formats/text/options.ts";
import { extensionOf } from "../../io/urls.ts";
import { textOptions } from "../flags.ts";
import type { Report } from "../report.ts";
import { formatStatistics, statisticsOf } from "../statistics.ts";
import { notice } from "../terminal.ts";

/** Gives undefined for a file whose name says neither events nor points. */
export async function describeRecords(file: string, flags: TextOptions): Promise<Report | undefined> {
  if (extensionOf(file, CLOUD_EXTENSIONS)) return describeCloud(file, textOptions(flags));
  if (!isTablePath(file)) return undefined;
  const table = await openTable(file);
  for (const note of table.notes) notice(`${file}: ${note}`);
  return describeTable(/^\w+/.exec(table.stored)?.[0].toLowerCase(), table);
}

/** The columns of delimited text, if it has a header and all of them can be read. */
export async function describeNamedColumns(file: string, flags: TextOptions): Promise<Report | undefined> {
  if (!extensionOf(file, TEXT_EXTENSIONS)) return undefined;
  try {
    const table = await openTable(file, textOptions(flags));
    const names = table.columns.map(({ name }) => name);
    if (names.every((name) => /^(column_)?\d+$/.test(name))) return undefined;
    for await (const _ of table.read(names, { reuse: true }));
    return describeTable(pointFormatOf(file), table);
  } catch (error) {
    if (error instanceof NearfieldError) return undefined;
    throw error;
  }
}

function describeTable(
  format: string | undefined,
  { stored, rows, columns, unreadable }: TableSource,
): Report {
  const entries = [
    ...columns.map(({ name, stored }) => [name, stored]),
    ...unreadable.map(({ name, stored }) => [name, `${stored}, which cannot be read`]),
  ];
  return {
    facts: { format, stored, rows, columns, unreadable },
    lines: [`${plural(rows, "row")}, ${plural(entries.length, "column")} (${stored})`, ...aligned(entries)],
  };
}

async function describeCloud(file: string, options: TextOptions): Promise<Report> {
  const { data, shape, dtype, columns, geographic, crs, units, attributes, stored, notes } = await loadPoints(
    file,
    options,
  );
  for (const note of notes) notice(`${file}: ${note}`);
  const [count, dimensions] = shape;
  const coordinates = columns.map((name, axis) => ({
    name,
    ...statisticsOf(new Float64Array(count).map((_, point) => data[point * dimensions + axis])),
  }));
  const others = Object.entries(attributes).map(([name, values]) => ({ name, ...statisticsOf(values) }));
  return {
    facts: {
      format: pointFormatOf(file),
      stored,
      points: count,
      shape,
      dtype,
      geographic,
      crs,
      units,
      coordinates,
      attributes: others,
    },
    lines: [
      `${plural(count, "point")} in ${plural(dimensions, "dimension")}, ${dtype} (${stored})`,
      ...(crs ? [`Coordinate system: ${crs.name}`] : []),
      ...(units ? [`Units: ${units.map((unit) => unit?.name ?? "not stated").join(", ")}`] : []),
      ...aligned([...coordinates, ...others].map((column) => [column.name, formatStatistics(column)])),
    ],
  };
}

function aligned(entries: readonly string[][]): string[] {
  const width = entries.reduce((most, [name]) => Math.max(most, Math.min(40, name.length)), 0);
  return entries.map(([name, text]) => `  ${name.padEnd(width)}  ${text}`);
}
