// The one kernel behind the lookups: some values for each pixel or direction.

import type { DType } from "../core/dtypes.ts";
import { sizeOf } from "../core/shapes.ts";
import type { Call } from "../engine/arrays/call.ts";
import type { Place } from "../engine/arrays/results.ts";
import { registerType, type Value } from "../engine/language/ir.ts";
import { convert } from "../engine/language/values.ts";
import { run } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import type { HealpixGrid } from "./grid.ts";
import { isWide, Pixels } from "./kernels/pixels.ts";
import { forSpans, lanesFor, storeRows } from "./kernels/spans.ts";
import { checking, type Positions, readChecked } from "./positions.ts";
import { realType } from "./results.ts";

/** A result with `width` values for each position, on a last axis if it has one. */
interface Column {
  readonly dtype: DType;
  readonly width?: number;
}

interface Lookup<T> {
  readonly name: string;
  readonly grid: HealpixGrid;
  readonly positions: Positions<T>;
  readonly columns: readonly Column[];
  /** Nanoseconds for a position. */
  readonly cost: number;
  /** Gives the memory of each column in turn. */
  readonly place: Place;
  /** The values of each column. */
  readonly compute: (pixels: Pixels, position: T) => Value[][];
}

export async function lookUp<T>(
  call: Call,
  { name, grid, positions, columns, cost, place, compute }: Lookup<T>,
): Promise<Resident[]> {
  const { nside, order } = grid;
  const results: Resident[] = [];
  for (const { dtype, width } of columns)
    results.push(await place(width ? [...positions.shape, width] : positions.shape, dtype));
  await checking(call, positions, (arrays, fault) =>
    run(call, {
      name,
      key: `${order} ${isWide(nside)} ${positions.key}`,
      dtype: realType(call),
      lanes: lanesFor(call.backend.target),
      inputs: { arrays, nside },
      outputs: { results, fault },
      size: sizeOf(positions.shape),
      cost,
      body: (k, args) =>
        forSpans(k, k.begin, k.end, (span) => {
          const values = compute(
            new Pixels(args.nside, order, isWide(nside)),
            readChecked(k, positions, args, span),
          );
          for (const [n, result] of args.results.entries())
            storeRows(
              k,
              result,
              span,
              values[n].map((value) => convert(value, registerType(result.dtype))),
            );
        }),
    }),
  );
  return results;
}
