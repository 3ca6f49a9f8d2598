// A coordinate system from its well-known text: version 1 as OGC and Esri write it, and version 2.

import type { CoordinateUnit, HorizontalSystem, VerticalSystem } from "../../../core/crs.ts";
import { DEGREE, type Reference, unitOfSize, verticalInMetres } from "./units.ts";

/** `KEYWORD["name", 1, CHILD[...]]`. Text, numbers and bare words are its values. */
interface Node {
  readonly keyword: string;
  readonly values: string[];
  readonly children: Node[];
}

const TOKEN = /"((?:[^"]|"")*)"|([^\s",[\]()]+)\s*([[(])?|[\])]/g;
const DEEPEST = 32;

const PROJECTED = /^PROJ(CS|CRS|ECTEDCRS)$/;
const GEODETIC = /^GEO(GCS|CCS|GCRS|DCRS|GRAPHICCRS|DETICCRS)$/;
const LOCAL = /^(LOCAL_CS|ENG(INEERING)?CRS)$/;
const VERTICAL = /^VERT(_CS|CS|CRS|ICALCRS)$/;
const UNIT = /^(LENGTH|ANGLE|SCALE)?UNIT$/;
const RADIANS = Math.PI / 180;

/** Gives undefined for text that describes no system. */
export function readWkt(wkt: string): Reference | undefined {
  const root = parse(wkt);
  // A bound system names the target of its transformation too, which is not the file's.
  const find = (keyword: RegExp): Node | undefined => root && below(root, keyword, /^(TARGETCRS|ABRIDGED)/);
  const [ground, height] = [find(PROJECTED) ?? find(GEODETIC) ?? find(LOCAL), find(VERTICAL)];
  const first = ground ?? height;
  if (!first) return undefined;
  const horizontal = ground && !LOCAL.test(ground.keyword) ? horizontalOf(ground) : undefined;
  const isGeographic = horizontal?.kind === "geographic";
  const third = ground && (child(ground, /^LINUNIT$/) ?? child(childrenOf(ground, /^AXIS$/)[2], UNIT));
  const name = (find(/^COMP(D_CS|OUNDCRS)$/) ?? first).values[0] ?? "";
  return {
    crs: { name, wkt, horizontal, vertical: height && verticalOf(height) },
    across: ground && (isGeographic ? angleOf(unitOf(ground)) : lengthOf(unitOf(ground))),
    up: lengthOf(height ? unitOf(height) : third),
  };
}

function parse(text: string): Node | undefined {
  const open: Node[] = [{ keyword: "", values: [], children: [] }];
  for (const [, quoted, word, opens] of text.matchAll(TOKEN)) {
    const current = open[open.length - 1];
    if (opens) {
      const node = { keyword: word.toUpperCase(), values: [], children: [] };
      current.children.push(node);
      open.push(node);
    } else if (quoted !== undefined || word) current.values.push(word ?? quoted.replaceAll('""', '"'));
    else if (open.length > 1) open.pop();
    if (open.length > DEEPEST) return undefined;
  }
  return open.length === 1 ? open[0] : undefined;
}

function childrenOf(node: Node | undefined, keyword: RegExp): Node[] {
  return node?.children.filter((each) => keyword.test(each.keyword)) ?? [];
}

function child(node: Node | undefined, keyword: RegExp): Node | undefined {
  return childrenOf(node, keyword)[0];
}

function below(node: Node, keyword: RegExp, skipped?: RegExp): Node | undefined {
  for (const each of node.children) {
    if (skipped?.test(each.keyword)) continue;
    const found = keyword.test(each.keyword) ? each : below(each, keyword, skipped);
    if (found) return found;
  }
  return undefined;
}

function codeOf(node: Node | undefined): number | undefined {
  const id = childrenOf(node, /^(AUTHORITY|ID)$/).find(({ values }) => /^epsg$/i.test(values[0]));
  const code = Number(id?.values[1]);
  return code > 0 && code !== 32767 ? code : undefined;
}

function unitOf(system: Node | undefined): Node | undefined {
  return child(system, UNIT) ?? child(child(system, /^AXIS$/), UNIT);
}

function sizeOf(unit: Node | undefined, usual: number): number {
  return Number(unit?.values[1]) || usual;
}

function lengthOf(unit: Node | undefined): CoordinateUnit | undefined {
  return unit && unitOfSize(unit.values[0], Number(unit.values[1]));
}

function angleOf(unit: Node | undefined): CoordinateUnit {
  return !unit || Math.abs(sizeOf(unit, RADIANS) / RADIANS - 1) < 1e-6 ? DEGREE : { name: unit.values[0] };
}

function horizontalOf(system: Node): HorizontalSystem {
  const isCartesian =
    system.keyword === "GEOCCS" || /^cartesian$/i.test(child(system, /^CS$/)?.values[0] ?? "");
  const kind = PROJECTED.test(system.keyword) ? "projected" : isCartesian ? "geocentric" : "geographic";
  const datum = below(system, /^(DATUM|ENSEMBLE|GEODETICDATUM|TRF)$/);
  const shape = below(system, /^(SPHEROID|ELLIPSOID)$/);
  const [radius, flattening] = [
    Number(shape?.values[1]) * sizeOf(unitOf(shape), 1),
    Number(shape?.values[2]),
  ];
  const projection = child(system, /^CONVERSION$/) ?? system;
  const method = child(projection, /^(PROJECTION|METHOD)$/)?.values[0];
  const parameters = childrenOf(projection, /^PARAMETER$/).map((each) => parameterOf(each, system));
  return {
    kind,
    epsg: codeOf(system),
    datum: datum?.values[0],
    datumEpsg: codeOf(datum),
    ellipsoid: radius > 0 && flattening >= 0 ? [radius, flattening] : undefined,
    method,
    parameters:
      kind !== "projected" || (method && parameters.every(Number.isFinite)) ? parameters : undefined,
  };
}

/** In version 1 a parameter has the unit of the system that it belongs to. */
function parameterOf(parameter: Node, system: Node): number {
  const [name = "", value] = parameter.values;
  const own = child(parameter, UNIT);
  if (/scale/i.test(name)) return Number(value) * sizeOf(own, 1);
  if (/easting|northing|height/i.test(name))
    return Number(value) * (lengthOf(own ?? unitOf(system))?.metres ?? 1);
  return (Number(value) * sizeOf(own ?? unitOf(child(system, GEODETIC)), RADIANS)) / RADIANS;
}

function verticalOf(system: Node): VerticalSystem {
  const code = codeOf(system);
  const direction = childrenOf(system, /^PARAMETER$/).find(({ values }) => /^direction$/i.test(values[0]));
  // Esri gives heights on an ellipsoid a datum of the horizontal kind.
  const datum = child(system, /^(VERT_DATUM|VDATUM|VERTICALDATUM|VRF|ENSEMBLE)$/)?.values[0];
  return {
    epsg: code && verticalInMetres(code),
    datum: datum ?? (child(system, /^DATUM$/) && "ellipsoid"),
    isDepth: /^down$/i.test(child(system, /^AXIS$/)?.values[1] ?? "") || Number(direction?.values[1]) < 0,
  };
}
