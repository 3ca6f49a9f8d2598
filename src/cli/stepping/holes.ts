// On the command line, cells without a finite value are holes, so that they do not spread.
import { dtypeOf, isFloat } from "../../core/dtypes.ts";
import { broadcastStrides, type Shape, sizeOf, stridesOf } from "../../core/shapes.ts";
import type { HostArray } from "../../core/source.ts";
import { plural } from "../../core/text.ts";
import { checkFieldShape } from "../../stencil/options.ts";
import { notice } from "../terminal.ts";

/** The given mask joined with the fields' missing cells, or undefined if there are no holes. */
export function holesOf(
  fields: Readonly<Record<string, HostArray>>,
  given: HostArray | undefined,
  geometry: { shape: Shape; spatialAxes: readonly number[] },
): HostArray | undefined {
  const { shape } = geometry;
  let holes: Uint8Array | undefined;
  const mark = (name: string, array: HostArray, isHole: (value: number) => boolean): number => {
    const own = checkFieldShape({ name, shape: array.shape }, geometry, false);
    const [from, to] = [broadcastStrides(own, shape.length), stridesOf(shape)];
    const source = (n: number): number =>
      shape.reduce((sum, extent, axis) => sum + (Math.floor(n / to[axis]) % extent) * from[axis], 0);
    holes ??= new Uint8Array(sizeOf(shape));
    const whole = array.data.length === holes.length;
    let count = 0;
    for (let n = 0; n < holes.length; n++) {
      if (holes[n] || !isHole(Number(array.data[whole ? n : source(n)]))) continue;
      holes[n] = 1;
      count++;
    }
    return count;
  };

  const incomplete = Object.entries(fields).filter(([, field]) => hasMissing(field));
  if (incomplete.length === 0) return given;
  if (given) mark("The mask", given, (value) => value !== 0);
  for (const [name, field] of incomplete) {
    const count = mark(name, field, (value) => !Number.isFinite(value));
    if (count > 0)
      notice(
        `${name}: ${plural(count, "cell is", "cells are")} NaN, infinite or empty. Such cells are holes: they keep their values and do not spread.`,
      );
  }
  return holes && { data: holes, shape };
}

function hasMissing({ data }: HostArray): boolean {
  if (!isFloat(dtypeOf(data))) return false;
  for (let n = 0; n < data.length; n++) if (!Number.isFinite(data[n])) return true;
  return false;
}
