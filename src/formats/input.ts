// Brings callers' arrays into ordinary memory, wherever they are.
import { isRecord } from "../core/checks.ts";
import { checkDType, dtypeOf, isTypedArray, newTypedArray } from "../core/dtypes.ts";
import { checkShape, sizeOf } from "../core/shapes.ts";
import { type ArrayInput, checkHostArray, isArraySource } from "../core/source.ts";
import { describe } from "../core/text.ts";
import { type Layout, type LoadedArray, SOLE_NAME } from "./dataset.ts";

export type NamedArrays = Readonly<Record<string, ArrayInput>>;

/** An array whose layout can be checked before its values are fetched. */
export interface PendingArray extends Layout {
  fetch(): Promise<LoadedArray>;
}

export function acceptArray(name: string, value: unknown): PendingArray {
  if (!isArraySource(value)) {
    const { data, shape } = checkHostArray(name, value);
    const dtype = dtypeOf(data);
    return { shape, dtype, fetch: async () => ({ data, shape, dtype }) };
  }
  const shape = checkShape(`${name}'s shape`, value.shape);
  const dtype = checkDType(`${name}'s dtype`, value.dtype);
  const fetch = async (): Promise<LoadedArray> => {
    const array = { data: newTypedArray(dtype, sizeOf(shape)), shape, dtype };
    await value.readRegion({ start: shape.map(() => 0), shape }, array.data);
    return array;
  };
  return { shape, dtype, fetch };
}

export function acceptArrays(given: ArrayInput | NamedArrays): [string, PendingArray][] {
  if (!isNamed(given)) return [[SOLE_NAME, acceptArray("The array", given)]];
  return Object.entries(given).map(([name, value]) => [name, acceptArray(`Array ${describe(name)}`, value)]);
}

function isNamed(value: unknown): value is NamedArrays {
  if (!isRecord(value) || isArraySource(value)) return false;
  const isHostArray = Array.isArray(value.shape) && (isTypedArray(value.data) || Array.isArray(value.data));
  return !isHostArray;
}
