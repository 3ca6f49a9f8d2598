// From a value to its cell, as a kernel expression.

import type { DType } from "../core/dtypes.ts";
import { bitsOfFloat32, nextUp } from "../core/floats.ts";
import type { Builder } from "../engine/language/builder.ts";
import { f } from "../engine/language/functions.ts";
import { bitsOf, type Value } from "../engine/language/ir.ts";
import { bits } from "../engine/language/math/format.ts";
import { convert, convertInRange } from "../engine/language/values.ts";
import type { Constants } from "../engine/memory/constants.ts";
import { planSearch, type Search } from "../jagged/search.ts";
import type { Axis } from "./axis.ts";
import type { Doubts } from "./loops.ts";

/** With `doubts` it may only guess, and note there if the guess needs checking. */
type AxisSearch = (k: Builder, value: Value, doubts?: Doubts) => Value;
export type CellSearch = (k: Builder, point: readonly Value[], doubts?: Doubts) => Value;

/** The position, as int32, in C order and among the flow cells, of a point whose coordinates have these dtypes. */
export function planCells(constants: Constants, axes: readonly Axis[], dtypes: readonly DType[]): CellSearch {
  const searches = axes.map((axis, n) => planAxis(constants, axis, dtypes[n]));
  const extents = axes.map(({ bins }) => constants.number(bins + 2, "int32"));
  return (k, point, doubts) =>
    searches
      .map((search, n) => search(k, point[n], doubts))
      .reduce((position, cell, n) => f`${position} * ${extents[n](k)} + ${cell}`);
}

function planAxis(constants: Constants, { kind, edges, bins, closedLast }: Axis, dtype: DType): AxisSearch {
  const [low, high] = [edges[0], edges[bins]];
  const scale = bins / (high - low);
  const guessesWell = (edge: number, n: number): boolean => Math.abs((edge - low) * scale - n) < 0.25;
  if (kind !== "regular" || !constants.target.has64Bit || !edges.every(guessesWell))
    return planSearch(constants, edges, dtype, closedLast ? bins : bins + 1);

  constants.note("regular");
  const numbers = [low, closedLast ? nextUp(high, "float64") : high, scale, (high - low) / bins, bins].map(
    (number) => constants.number(number, "float64"),
  );
  // Scaling only finds the nearest edge. Comparing with that very edge settles the side.
  const exactly: Search = (k, value) => {
    const [first, last, perUnit, width, count] = numbers.map((number) => number(k));
    const x = convert(value, "float64");
    const scaled = f`(${x} - ${first}) * ${perUnit}`;
    const capped = f`${scaled} < ${count} ? ${scaled} : ${count}`;
    const nearest = f`round(${capped} > 0 ? ${capped} : 0)`;
    const edge = f`${nearest} == ${count} ? ${last} : ${first} + ${nearest} * ${width}`;
    return convertInRange(f`${nearest} + (${x} < ${edge} ? 0 : 1)`, "int32");
  };
  return withShortcut(constants, edges, exactly);
}

/** The shift that finds a cell is part of the code, so all small axes share one. */
const LEAST_CELL_BITS = 7;

/**
 * Scaled and shifted into one binade, a float32's bits are a cell and a fraction of one. That never falls as x rises,
 * so by trying it on the edges we know how small a fraction leaves the cell in doubt. Only then is `exactly` needed.
 */
function withShortcut(constants: Constants, edges: Float64Array, exactly: Search): AxisSearch {
  const { fround } = Math;
  const bins = edges.length - 1;
  const cellBits = Math.max(LEAST_CELL_BITS, Math.ceil(Math.log2(bins + 2)));
  const [unit, zero] = [2 ** (23 - cellBits), bitsOfFloat32(2 ** cellBits)];
  const scale = fround(bins / (edges[bins] - edges[0]));
  const shift = fround(2 ** cellBits + 1 - edges[0] * scale);
  const missOf = (edge: number, n: number): number =>
    Math.abs(bitsOfFloat32(fround(fround(edge) * scale) + shift) - zero - (n + 1) * unit);
  const margin = edges.reduce((most, edge, n) => Math.max(most, missOf(edge, n)), 0);
  const band = 2 ** Math.ceil(Math.log2(2 * margin + 1));
  if (!(256 * band <= unit)) return exactly;

  constants.note(`shortcut ${cellBits}`);
  const reals = [scale, shift].map((number) => constants.number(number, "float32"));
  const wholes = [zero + unit / 2, zero + (bins + 1.5) * unit, zero - margin, unit - band].map((number) =>
    constants.number(number, "int32"),
  );
  return (k, x, doubts) => {
    const [perUnit, offset] = reals.map((number) => number(k));
    const [least, most, origin, pastBand] = wholes.map((number) => number(k));
    const scaled = f`float32(${bitsOf(x.type) === 64 ? convert(x, "float64") : x}) * ${perUnit} + ${offset}`;
    const place = f`clamp(${bits(scaled)}, ${least}, ${most}) - ${origin}`;
    const [guess, distance] = [f`${place} >> ${23 - cellBits}`, f`${place} & ${pastBand}`];
    if (doubts) {
      doubts.note(distance, scaled);
      return guess;
    }
    const cell = k.variable(guess);
    k.if(f`any(${distance} == 0 || isNaN(${scaled}))`, () => cell.set(exactly(k, x)));
    return cell.get();
  };
}
