// Reductions whose few results the library itself needs on the host.

import { convertData } from "../../../core/dtypes.ts";
import { sizeOf } from "../../../core/shapes.ts";
import type { Resident } from "../../memory/storage.ts";
import { readResident } from "../../memory/transfer.ts";
import type { Workspace } from "../../memory/workspace.ts";
import { extreme, total } from "./accumulators.ts";
import { runReduction } from "./fold.ts";
import { DOUBLES, PAIRS } from "./wide.ts";

/** The sums or the extremes over some axes, in the order of the others. Where there are no values they are 0. */
export async function totalsOf(
  call: Workspace,
  source: Resident,
  kind: "sum" | "min" | "max",
  axes: readonly number[],
): Promise<Float64Array> {
  const count = sizeOf(source.shape.filter((_, axis) => !axes.includes(axis)));
  if (sizeOf(source.shape) === 0) return new Float64Array(count);
  const wide = call.backend.target.has64Bit ? DOUBLES : PAIRS;
  const accumulator = kind === "sum" ? total(kind, wide, false) : extreme(kind, source.dtype, false);
  const target = await call.allocate([count], kind === "sum" ? "float64" : source.dtype);
  await runReduction(call, { accumulator, source, axes, target });
  const totals = convertData(await readResident(call.backend, target), "float64") as Float64Array;
  call.drop(target);
  return totals;
}
