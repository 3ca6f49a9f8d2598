// What lies beyond each side of a box.
import { checkChoice, checkInteger, isRecord, refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { checkKeys } from "../core/options.ts";
import { plural } from "../core/text.ts";

const EDGES = {
  fixed: "fixed",
  periodic: "wrap",
  "zero-flux": "nearest",
  constant: "constant",
  nearest: "nearest",
  wrap: "wrap",
  reflect: "reflect",
  mirror: "mirror",
} as const;

export type BoundaryName = keyof typeof EDGES;

/** A named rule, or the number of layers on that side which the array itself supplies. */
export type BoundaryRule = BoundaryName | { readonly halo: number };

type AxisBoundary = BoundaryRule | { readonly low: BoundaryRule; readonly high: BoundaryRule };

/** One setting for all spatial axes, or one for each. */
export type Boundary = AxisBoundary | readonly AxisBoundary[];

export type Edge = (typeof EDGES)[BoundaryName];

export interface Side {
  readonly edge: Edge;
  readonly halo: number;
}

export const BOUNDARY_NAMES = Object.keys(EDGES) as BoundaryName[];

/** A setting that is given once or for each spatial axis, as a list for each. */
export function perAxis<T>(name: string, setting: unknown, rank: number, check: (value: unknown) => T): T[] {
  if (!Array.isArray(setting)) return new Array<T>(rank).fill(check(setting));
  if (setting.length !== rank) {
    const counts = `${plural(setting.length, "entry", "entries")}, but there ${rank === 1 ? "is" : "are"} ${plural(rank, "spatial axis", "spatial axes")}`;
    fail("INVALID_ARGUMENT", `${name} has ${counts}. Give one for each, or one for all.`);
  }
  return Array.from(setting, check);
}

export function checkBoundary(
  boundary: unknown,
  rank: number,
  names: readonly BoundaryName[],
): [Side, Side][] {
  const side = (rule: unknown): Side => {
    if (!isRecord(rule)) return { edge: EDGES[checkChoice("boundary", rule, names)], halo: 0 };
    checkKeys("boundary", rule, ["halo"]);
    // What a frozen outer layer gets wrong moves in by one radius a step, and so stays within the halo.
    return { edge: "fixed", halo: checkInteger("halo", rule.halo, 1) };
  };
  return perAxis("boundary", boundary, rank, (axis): [Side, Side] => {
    if (!isRecord(axis) || "halo" in axis) return [side(axis), side(axis)];
    checkKeys("boundary", axis, ["low", "high", "halo"]);
    const [low, high] = [side(axis.low), side(axis.high)];
    if ((low.edge === "wrap") !== (high.edge === "wrap"))
      refuse("An axis", "periodic on both sides or neither", [axis.low, axis.high]);
    return [low, high];
  });
}
