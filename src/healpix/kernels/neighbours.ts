// Stepping from a pixel to the next, across the edges of faces.
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { Place } from "./pixels.ts";

/** The steps in x and y to the SW, W, NW, N, NE, E, SE and S. */
// biome-ignore format: a table
export const STEPS = [[-1, 0], [-1, 1], [0, 1], [1, 1], [1, 0], [1, -1], [0, -1], [-1, -1]] as const;

/** Where only three faces meet there is no diagonal neighbour, and the place is of no use. */
export function neighbourOf(
  n: Value,
  { face, x, y }: Place,
  [dx, dy]: readonly number[],
): { place: Place; exists: Value } {
  const beyond = (at: Value): Value => f`int32(${at} >= ${n}) - int32(${at} < 0)`;
  const [east, west] = [beyond(f`${x} + ${dx}`), beyond(f`${y} + ${dy}`)];
  const [u, v] = [f`${x} + ${dx} - ${east} * ${n}`, f`${y} + ${dy} - ${west} * ${n}`];
  // Faces form a lattice of diamonds in three rows. A step off its top or bottom turns about the pole instead.
  const [row, north] = [f`${face} >> 2`, f`${east} + ${west}`];
  const next = f`${row} - ${north}`;
  const [overNorth, overSouth] = [f`${next} < 0`, f`${next} > 2`];
  const turns = f`${overNorth} || ${overSouth}`;
  const isHalfTurn = f`${east} == ${west}`;
  const column = f`(2 * (${face} & 3) + int32(${row} != 1) + ${east} - ${west}) >> 1`;
  const turnedColumn = f`${face} + (${isHalfTurn} ? 2 : ${east} - ${west})`;
  const [flipsU, flipsV] = [f`${east} != 0`, f`${west} != 0`];
  const [a, b] = [f`${flipsU} ? ${n} - 1 - ${u} : ${u}`, f`${flipsV} ? ${n} - 1 - ${v} : ${v}`];
  return {
    place: {
      face: f`${turns} ? 4 * ${row} + (${turnedColumn} & 3) : 4 * ${next} + (${column} & 3)`,
      x: f`${turns} ? ${b} : ${u}`,
      y: f`${turns} ? ${a} : ${v}`,
    },
    exists: f`${east} * ${west} != (${row} == 1 ? 1 : -1)`,
  };
}
