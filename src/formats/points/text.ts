// Points in delimited text: .xyz, .pts, .csv, .tsv and .txt.
import { fail } from "../../core/errors.ts";
import { describe } from "../../core/text.ts";
import { describeDialect } from "../text/dialect.ts";
import { findLayout, type TextLayout, withoutTotals } from "../text/layout.ts";
import { narrowText } from "../text/lines.ts";
import { type Row, RowReader } from "../text/rows.ts";
import type { Targets } from "../text/scan-rows.ts";
import { checkRows } from "./ascii.ts";
import { assemble } from "./assemble.ts";
import type { PointCloud, PointRequest } from "./cloud.ts";
import { type Choice, chooseCoordinates, refuseNames } from "./coordinates.ts";

export function decode(file: Uint8Array, request: PointRequest): PointCloud {
  const bytes = narrowText(file);
  const layout = findLayout(bytes, request);
  const { dialect, numeric, notes } = layout;
  const names = numeric.map((_, column) => layout.names?.[column] || `column_${column}`);
  const { axes, geographic } = choose(layout, names, request);

  const reader = new RowReader(withoutTotals(bytes, notes), dialect, layout.start, layout.line);
  const room = reader.mostRows(names.length);
  // pandas and R leave the name of their row numbers empty.
  const isAttribute = (column: number): boolean =>
    request.attributes !== false && numeric[column] && (column > 0 || layout.names?.[0] !== "");
  const targets: Targets = names.map((_, column) =>
    axes.includes(column) || isAttribute(column) ? new Float64Array(room) : undefined,
  );
  const isDispensable = (column: number, { line, cells }: Row): boolean => {
    if (axes.includes(column)) return false;
    notes.push(`Left out column ${describe(names[column])}: line ${line} has ${describe(cells[column])}.`);
    return true;
  };
  const count = reader.read(targets, room, { isDispensable, endsInText: !numeric.at(-1) });
  const surplus = reader.nextRow(targets.length);
  if (surplus) reader.store(surplus, targets, room);
  reader.noteSkipped(notes);
  checkRows(promisedCount(bytes, layout, request), count, "point");

  const kept = [...names.keys()].filter((column) => targets[column]);
  const isAnonymous = !layout.names && axes.length <= 3;
  const fields = kept.map((column) => ({
    name: isAnonymous && axes.includes(column) ? "xyz"[axes.indexOf(column)] : names[column],
    values: () => (targets[column] as Float64Array).subarray(0, count),
  }));
  const choice = { axes: axes.map((axis) => kept.indexOf(axis)), geographic };
  return assemble({ fields, choice, stored: describeDialect(dialect, names.length === 1), notes }, request);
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
