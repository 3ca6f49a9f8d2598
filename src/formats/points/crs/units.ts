// The units of coordinates, from EPSG's codes, from sizes and from the names of columns.

import type { CoordinateSystem, CoordinateUnit } from "../../../core/crs.ts";
import type { PointCloud } from "../cloud.ts";
import { LENGTHS, VERTICAL_IN } from "./epsg.ts";

/** What a file's records say. */
export interface Reference {
  readonly crs: CoordinateSystem;
  /** Of x and y. */
  readonly across?: CoordinateUnit;
  /** Of z. */
  readonly up?: CoordinateUnit;
}

export const DEGREE: CoordinateUnit = { name: "degree" };
export const METRE_CODE = 9001;

export function unitOfCode(code: number | undefined): CoordinateUnit | undefined {
  const known = code === undefined ? undefined : LENGTHS[code];
  return known && { name: known[0], metres: known[1] };
}

/** Writers round a unit's size differently, and that must not move a point. The two feet differ by 2e-6. */
export function unitOfSize(name: string, metres: number): CoordinateUnit | undefined {
  if (!(metres > 0 && metres < Infinity)) return undefined;
  const miss = ([, size]: readonly [string, number]): number => Math.abs(size / metres - 1);
  const nearest = Object.values(LENGTHS).reduce((best, each) => (miss(each) < miss(best) ? each : best));
  return miss(nearest) < 1e-7 ? { name: nearest[0], metres: nearest[1] } : { name, metres };
}

export function verticalInMetres(code: number): number {
  return VERTICAL_IN[code]?.[1] ?? code;
}

const SYMBOLS: readonly (readonly [spelling: string, name: string, metres: number])[] = [
  ["m|met(er|re)s?", "metre", 1],
  ["km", "kilometre", 1e3],
  ["cm", "centimetre", 1e-2],
  ["mm", "millimetre", 1e-3],
  ["[uµμ]m|microns?", "micrometre", 1e-6],
  ["nm", "nanometre", 1e-9],
  ["ft|f(oo|ee)t", "foot", 0.3048],
  ["ft.?us|us.?ft|us.survey.f(oo|ee)t", ...LENGTHS[9003]],
  ["inch(es)?", "inch", 0.0254],
];

/** As in `z (ft)`, `z [ft]` or `z_ft`. */
function unitOfColumn(column: string): CoordinateUnit | undefined {
  const end = column.slice(-40).trim();
  const found = SYMBOLS.findLast(([spelling]) =>
    new RegExp(`([([]\\s*(${spelling})\\s*[)\\]]|([\\s_./-]|^[xyz])(${spelling}))$`, "i").test(end),
  );
  return found && { name: found[1], metres: found[2] };
}

export function withUnitsOfColumns(cloud: PointCloud): PointCloud {
  if (cloud.units) return cloud;
  const units = cloud.columns.map(unitOfColumn);
  return units.some(Boolean) ? { ...cloud, units } : cloud;
}
