// Points in delimited text: .xyz, .pts, .csv, .tsv and .txt.

import { fail } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";
import { type Input, readRest } from "../ranges.ts";
import { describeDialect } from "../text/dialect.ts";
import { findLayout, type TextLayout } from "../text/layout.ts";
import { narrowText, withoutTotals } from "../text/lines.ts";
import { type Row, RowReader } from "../text/rows.ts";
import type { Targets } from "../text/scan-rows.ts";
import { checkRows } from "./ascii.ts";
import { attributesOf, roomFor } from "./assemble.ts";
import type { PointCloud, PointRequest } from "./cloud.ts";
import { type Choice, chooseCoordinates, refuseNames } from "./coordinates.ts";

export async function decode(input: Input, request: PointRequest): Promise<PointCloud> {
  const bytes = narrowText(await readRest(input));
  const layout = findLayout(bytes, request);
  const { dialect, numeric, notes } = layout;
  const names = numeric.map((_, column) => layout.names?.[column] || `column_${column}`);
  const { axes, geographic } = choose(layout, names, request);
  const axisOf = new Map(axes.map((column, axis) => [column, axis]));

  const reader = new RowReader(withoutTotals(bytes, notes), dialect, layout.start, layout.line);
  const room = reader.mostRows(names.length);
  // pandas and R leave the name of their row numbers empty.
  const isAttribute = (column: number): boolean =>
    request.attributes !== false && numeric[column] && (column > 0 || layout.names?.[0] !== "");
  // The coordinates go straight to their places.
  const data = roomFor("float64", room * axes.length);
  const targets: Targets = names.map((_, column) =>
    axisOf.has(column)
      ? data.subarray(axisOf.get(column))
      : isAttribute(column)
        ? roomFor("float64", room)
        : undefined,
  );
  const steps = names.map((_, column) => (axisOf.has(column) ? axes.length : 1));
  const isDispensable = (column: number, { line, cells }: Row): boolean => {
    if (axisOf.has(column)) return false;
    notes.push(`Left out column ${describe(names[column])}: line ${line} has ${describe(cells[column])}.`);
    return true;
  };
  const count = reader.read(targets, room, { steps, isDispensable, endsInText: !numeric.at(-1) });
  const surplus = reader.nextRow(targets.length);
  // Only a row that is too short can be past the room, and storing it says so.
  if (surplus) reader.store(surplus, targets, room, { steps });
  reader.noteSkipped(notes);
  checkRows(promisedCount(bytes, layout, request), count, "point");

  const others = targets.flatMap((target, column) =>
    target && !axisOf.has(column) ? { name: names[column], values: () => target.subarray(0, count) } : [],
  );
  const isAnonymous = !layout.names && axes.length <= 3;
  return {
    data: data.subarray(0, count * axes.length),
    shape: [count, axes.length],
    dtype: "float64",
    columns: axes.map((column, axis) => (isAnonymous ? "xyz"[axis] : names[column])),
    geographic,
    attributes: attributesOf(others, request),
    stored: describeDialect(dialect, names.length === 1),
    notes,
  };
}

function choose(layout: TextLayout, names: readonly string[], { columns, format }: PointRequest): Choice {
  const { numeric, notes } = layout;
  const chosen =
    columns || layout.names
      ? chooseCoordinates(columns ? names : (layout.names ?? []), columns, notes)
      : undefined;
  if (chosen) return chosen;
  const axes = [...numeric.keys()].filter((column) => numeric[column]);
  const isXyz = format === "xyz" || format === "pts";
  if (layout.names && !isXyz && !layout.isHeaderComment)
    refuseNames(names.filter((_, column) => numeric[column]));
  if (axes.length < 2 && isXyz)
    fail("INVALID_FILE", "A point needs at least x and y, but the rows have one number.");
  if (axes.length > 3 || layout.names) {
    const taken = isXyz ? `the first ${Math.min(3, axes.length)}` : `all ${axes.length}`;
    notes.push(`Took ${taken} columns of numbers as the coordinates. For others, set columns.`);
  }
  return { axes: isXyz ? axes.slice(0, 3) : axes, geographic: false };
}

/** A .pts file, and some .xyz files, start with the number of their points. */
function promisedCount(bytes: Uint8Array, { dialect, start }: TextLayout, { format }: PointRequest): number {
  if (format !== "xyz" && format !== "pts") return 0;
  const first = new RowReader(bytes.subarray(0, start), dialect).nextLine();
  return /^\s*\d+\s*$/.test(first) ? Number(first) : 0;
}
