// Folds whose few results the library itself needs on the host.

import { convertData, type DType } from "../../../core/dtypes.ts";
import { type Shape, sizeOf } from "../../../core/shapes.ts";
import { f } from "../../language/functions.ts";
import { registerType, type Value } from "../../language/ir.ts";
import { and } from "../../language/operators.ts";
import type { Arguments } from "../../memory/launch.ts";
import type { Resident } from "../../memory/storage.ts";
import { broadcast, type Strided } from "../../memory/strided.ts";
import { readResident } from "../../memory/transfer.ts";
import type { Workspace } from "../../memory/workspace.ts";
import { both, type Element, type Extreme, extreme, summing } from "./accumulators.ts";
import { type Elements, type Fold, fold, WORDS } from "./fold.ts";

export function elementsOf(array: Resident): Elements {
  return { key: "", shape: array.shape, sources: [broadcast(array)], elementOf: (values) => ({ values }) };
}

/** The `length` numbers that a fold would put in a target of `dtype`. */
export async function foldToHost<Inputs extends Arguments, EndingInputs extends Arguments>(
  call: Workspace,
  length: number,
  dtype: DType,
  job: Omit<Fold<Inputs, EndingInputs>, "target">,
): Promise<Float64Array> {
  const target = await call.allocate([length], dtype);
  await fold(call, { ...job, target });
  const results = convertData(await readResident(call.backend, target), "float64") as Float64Array;
  call.drop(target);
  return results;
}

/** The sums or the extremes over some axes, in the order of the others. Where there are no values they are 0. */
export async function totalsOf(
  call: Workspace,
  source: Resident,
  kind: "sum" | Extreme,
  axes: readonly number[],
): Promise<Float64Array> {
  const count = sizeOf(source.shape.filter((_, axis) => !axes.includes(axis)));
  if (sizeOf(source.shape) === 0) return new Float64Array(count);
  const accumulator = kind === "sum" ? summing(call.backend.target) : extreme(kind, source.dtype);
  const job = { accumulator, elements: elementsOf(source), axes };
  return foldToHost(call, count, kind === "sum" ? "float64" : source.dtype, job);
}

/** The least and the greatest of all live elements that are not NaN. With none, they are NaN or out of order. */
export async function rangeOf(call: Workspace, elements: Elements, dtype: DType): Promise<[number, number]> {
  const accumulator = { ...both(extreme("min", dtype, true), extreme("max", dtype, true)), name: "range" };
  const job = { accumulator, elements, axes: [...elements.shape.keys()], ending: WORDS };
  const [least, most] = await foldToHost(call, 2, registerType(dtype) as DType, job);
  return [least, most];
}

/** Likewise of the finite values, or of those above 0 if `positive`. Any sources after the first are masks, whose zeros leave out. */
export function finiteRangeOf(
  call: Workspace,
  shape: Shape,
  sources: readonly Strided[],
  positive: boolean,
): Promise<[number, number]> {
  const elementOf = ([x, ...masks]: Value[]): Element => ({
    values: [x],
    live: and(f`isFinite(${x}) && (${!positive} || ${x} > 0)`, ...masks),
  });
  return rangeOf(call, { key: `finite ${positive}`, shape, sources, elementOf }, sources[0].array.dtype);
}
