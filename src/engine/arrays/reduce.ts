import type { DType, FloatType } from "../../core/dtypes.ts";
import type { ArrayInput, DTypeOf } from "../../core/source.ts";
import { elementsOf } from "../primitives/fold/totals.ts";
import { operation } from "./call.ts";
import { load } from "./elementwise.ts";
import type { NDArray } from "./ndarray.ts";
import { type Kind, optionsOf, type ReduceOptions, reduceElements, type StdOptions } from "./reduction.ts";

/** The sum, accumulated and returned as float64. */
export function sum(source: ArrayInput, options: ReduceOptions = {}): Promise<NDArray<"float64">> {
  return reduce("sum", source, options);
}

/** The mean, accumulated as float64. It is float32 for float32 input, and float64 otherwise. */
export function mean(source: ArrayInput, options: ReduceOptions = {}): Promise<NDArray<FloatType>> {
  return reduce("mean", source, options);
}

/** The standard deviation, in two passes, with the types of `mean`. */
export function std(source: ArrayInput, options: StdOptions = {}): Promise<NDArray<FloatType>> {
  return reduce("std", source, options);
}

/** The least value, in the input's type. */
export function min<Input extends ArrayInput>(
  source: Input,
  options: ReduceOptions = {},
): Promise<NDArray<DTypeOf<Input>>> {
  return reduce("min", source, options);
}

/** The greatest value, in the input's type. */
export function max<Input extends ArrayInput>(
  source: Input,
  options: ReduceOptions = {},
): Promise<NDArray<DTypeOf<Input>>> {
  return reduce("max", source, options);
}

function reduce<D extends DType>(kind: Kind, input: ArrayInput, options: StdOptions): Promise<NDArray<D>> {
  return operation(kind, options, optionsOf(kind), (call, copy) => {
    const given = call.accept("The array", input);
    const { shape, dtype } = given;
    return reduceElements(call, kind, copy, {
      shape,
      dtype,
      arrays: [given],
      load: async () => elementsOf(await load(call, given)),
    });
  });
}
