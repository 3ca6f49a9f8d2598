// From a value to its cell, as a kernel expression.
import type { DType } from "../core/dtypes.ts";
import type { Constants } from "../jagged/constants.ts";
import { planSearch, type Search } from "../jagged/search.ts";
import { nextUp } from "../jagged/thresholds.ts";
import type { Builder } from "../language/builder.ts";
import { f } from "../language/functions.ts";
import type { Value } from "../language/ir.ts";
import { convert, convertInRange } from "../language/values.ts";
import type { Axis } from "./axis.ts";

/** The position, as int32, in C order and among the flow cells, of a point whose coordinates have these dtypes. */
export function planCells(
  constants: Constants,
  axes: readonly Axis[],
  dtypes: readonly DType[],
): (k: Builder, point: readonly Value[]) => Value {
  const searches = axes.map((axis, n) => planAxis(constants, axis, dtypes[n]));
  const extents = axes.map(({ bins }) => constants.number(bins + 2, "int32"));
  return (k, point) =>
    searches
      .map((search, n) => search(k, point[n]))
      .reduce((position, cell, n) => f`${position} * ${extents[n](k)} + ${cell}`);
}

export function cellCount(axes: readonly Axis[]): number {
  return axes.reduce((cells, { bins }) => cells * (bins + 2), 1);
}

function planAxis(constants: Constants, { kind, edges, bins, closedLast }: Axis, dtype: DType): Search {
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
  return (k, value) => {
    const [first, last, perUnit, width, count] = numbers.map((number) => number(k));
    const x = convert(value, "float64");
    const scaled = f`(${x} - ${first}) * ${perUnit}`;
    const capped = f`${scaled} < ${count} ? ${scaled} : ${count}`;
    const nearest = f`round(${capped} > 0 ? ${capped} : 0)`;
    const edge = f`${nearest} == ${count} ? ${last} : ${first} + ${nearest} * ${width}`;
    return convertInRange(f`${nearest} + (${x} < ${edge} ? 0 : 1)`, "int32");
  };
}
