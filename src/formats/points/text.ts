// Points in delimited text: .xyz, .pts, .csv, .tsv and .txt.

import type { TypedArray } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { describe, plural } from "../../core/text.ts";
import { nameGiver } from "../names.ts";
import type { Input } from "../ranges.ts";
import { LineCursor } from "../text/cursor.ts";
import { describeDialect } from "../text/dialect.ts";
import { type Layout, openText, type TextPart } from "../text/layout.ts";
import type { Row } from "../text/lines.ts";
import { type NamedColumns, nameColumns } from "../text/names.ts";
import { readAll } from "../text/read-all.ts";
import type { Targets } from "../text/scan-rows.ts";
import { LongWholes, noteRounded } from "../text/wholes.ts";
import { toDegrees } from "./angles.ts";
import { checkRows } from "./ascii.ts";
import { attributeName, roomFor } from "./assemble.ts";
import type { PointCloud, PointParts, PointRequest } from "./cloud.ts";
import { type Choice, chooseCoordinates, refuseNames } from "./coordinates.ts";

/** A .pts file gives the number of its points before each scan, and some .xyz files do at their start. */
const COUNT = /^\s*(\d+)[\s,;]*$/;

/** Where a scan starts among the rows of the whole file. */
interface Scan {
  readonly start: number;
  readonly promised: number;
}

/** What the first part decides, and what each hands on to the next. */
interface Reading extends Choice {
  readonly names: readonly string[];
  readonly numeric: readonly boolean[];
  readonly columns: readonly string[];
  /** The names of the attributes, by column, less those that have turned out to hold text. */
  readonly attributes: Map<number, string>;
  readonly scans: Scan[];
  count: number;
  /** Whole numbers that were too long for their floats. */
  rounded: number;
}

export async function decode(file: Input, request: PointRequest): Promise<PointParts> {
  const asides = request.format === "pts" ? COUNT : undefined;
  async function* parts(): PointParts {
    let reading: Reading | undefined;
    for await (const part of openText(file, { ...request, asides }, request.partBytes)) {
      reading ??= begin(part, request);
      yield await readPart(part, reading, asides);
    }
  }
  return parts();
}

function begin({ layout, reader }: TextPart, request: PointRequest): Reading {
  const named = nameColumns(layout);
  const { numeric } = named;
  const names = numeric.map((_, column) => named.names?.[column] || `column_${column}`);
  const choice = choose({ ...layout, ...named }, names, request);
  const [coordinates, give] = [new Set(choice.axes), nameGiver()];
  // pandas and R leave the name of their row numbers empty.
  const isAttribute = (column: number): boolean =>
    request.attributes !== false &&
    numeric[column] &&
    !coordinates.has(column) &&
    (column > 0 || named.names?.[0] !== "");
  const isAnonymous = !named.names && choice.axes.length <= 3;
  return {
    ...choice,
    names,
    numeric,
    columns: choice.axes.map((column, axis) => (isAnonymous ? "xyz"[axis] : names[column])),
    attributes: new Map(
      [...names.keys()].filter(isAttribute).map((column) => [column, give(attributeName(names[column]))]),
    ),
    scans: firstScan(reader.bytes, layout, request),
    count: 0,
    rounded: 0,
  };
}

async function readPart(
  { layout: { notes }, reader, isLast }: TextPart,
  reading: Reading,
  asides: RegExp | undefined,
): Promise<PointCloud> {
  const { names, numeric, axes, columns, geographic, sky, scans } = reading;
  const axisOf = new Map(axes.map((column, axis) => [column, axis]));
  const room = reader.mostRows(names.length);
  // The coordinates go straight to their places.
  const data = roomFor("float64", room * axes.length);
  const targets: Targets = names.map((_, column) =>
    axisOf.has(column)
      ? data.subarray(axisOf.get(column))
      : reading.attributes.has(column)
        ? roomFor("float64", room)
        : undefined,
  );
  const steps = names.map((_, column) => (axisOf.has(column) ? axes.length : 1));
  const isDispensable = (column: number, { line, cells }: Row): boolean => {
    if (!reading.attributes.delete(column)) return false;
    notes.push(`Left out column ${describe(names[column])}: line ${line} has ${describe(cells[column])}.`);
    return true;
  };
  const isAside = ({ text }: Row, index: number): boolean => {
    const start = reading.count + index;
    const promised = (scans.length > 0 || start === 0) && asides?.exec(text)?.[1];
    if (promised) scans.push({ start, promised: Number(promised) });
    return Boolean(promised);
  };
  const longs = new LongWholes();
  const count = await readAll(reader, targets, room, {
    steps,
    isDispensable,
    numeric,
    isAside,
    onLongWhole: longs.add,
  });
  reading.count += count;
  reader.noteSkipped(notes);
  if (isLast) checkScans(reading, notes);

  const attributes: Record<string, TypedArray> = Object.create(null);
  for (const [column, name] of reading.attributes) {
    const floats = (targets[column] as Float64Array).subarray(0, count);
    // An attribute has no nulls, so only a float can have a gap.
    const [type] = longs.has(column) && !floats.includes(Number.NaN) ? longs.typesFor(column, floats) : [];
    if (type) targets[column] = undefined;
    attributes[name] = type ? longs.fill(column, floats, roomFor(type, count)) : floats;
  }
  for (const [column, target] of targets.entries()) if (target) reading.rounded += longs.countRounded(column);
  if (isLast) noteRounded([reading.rounded], notes);
  const coordinates = data.subarray(0, count * axes.length);
  if (geographic) toDegrees(coordinates, columns, notes);
  return {
    data: coordinates,
    shape: [count, axes.length],
    dtype: "float64",
    columns,
    geographic,
    ...(sky && { sky }),
    attributes,
    stored: describeDialect(reader.dialect, names.length === 1),
    notes,
  };
}

function checkScans({ scans, count }: Reading, notes: string[]): void {
  for (const [scan, { start, promised }] of scans.entries())
    checkRows(promised, (scans[scan + 1]?.start ?? count) - start, "point");
  if (scans.length > 1) notes.push(`Joined ${plural(scans.length, "scan")} in the order of the file.`);
}

function choose(
  layout: Layout & NamedColumns,
  names: readonly string[],
  { columns, format }: PointRequest,
): Choice {
  const { numeric, notes } = layout;
  const chosen =
    columns || layout.names
      ? chooseCoordinates(columns ? names : (layout.names ?? []), columns, notes)
      : undefined;
  if (chosen) return chosen;
  const axes = [...numeric.keys()].filter((column) => numeric[column]);
  const isXyz = format === "xyz" || format === "pts";
  if (layout.names && !isXyz && layout.header) refuseNames(names.filter((_, column) => numeric[column]));
  if (axes.length < 2 && isXyz)
    fail("INVALID_FILE", "A point needs at least x and y, but the rows have one number.");
  if (axes.length > 3 || layout.names) {
    const taken = isXyz ? `the first ${Math.min(3, axes.length)}` : `all ${axes.length}`;
    notes.push(`Took ${taken} columns of numbers as the coordinates. For others, set columns.`);
  }
  return { axes: isXyz ? axes.slice(0, 3) : axes, geographic: false };
}

/** The count on the first line, unless the reader of the rows will meet it. */
function firstScan(bytes: Uint8Array, { dialect, start }: Layout, { format }: PointRequest): Scan[] {
  if (format !== "xyz" && format !== "pts") return [];
  const promised = COUNT.exec(new LineCursor(bytes.subarray(0, start), dialect.encoding).nextLine())?.[1];
  return promised ? [{ start: 0, promised: Number(promised) }] : [];
}
