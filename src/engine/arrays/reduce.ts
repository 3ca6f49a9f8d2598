import { checkInteger, refuse } from "../../core/checks.ts";
import { type DType, type FloatType, isFloat } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { checkAxes, formatShape, sizeOf } from "../../core/shapes.ts";
import type { ArrayInput, DTypeOf } from "../../core/source.ts";
import { extreme, total } from "../primitives/fold/accumulators.ts";
import { runReduction } from "../primitives/fold/fold.ts";
import { DOUBLES, PAIRS } from "../primitives/fold/wide.ts";
import { type CallOptions, operation } from "./call.ts";
import { load } from "./elementwise.ts";
import { type NDArray, resultOf } from "./ndarray.ts";

export interface ReduceOptions extends CallOptions {
  /** The axes to reduce; all of them by default. */
  readonly axes?: number | readonly number[];
  /** Leave the reduced axes in place with extent 1, ready to broadcast. */
  readonly keepDims?: boolean;
  /** Leave NaN out, as NumPy's `nansum` and its kin do. */
  readonly skipNaN?: boolean;
  /** An array of the result's shape and type to write to. */
  readonly out?: NDArray;
}

export interface StdOptions extends ReduceOptions {
  /** Divide by the count less this: 0 by default, and 1 for a sample's estimate. */
  readonly ddof?: number;
}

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

type Kind = "sum" | "mean" | "std" | "min" | "max";

function resultType(kind: Kind, input: DType): DType {
  if (kind === "min" || kind === "max") return input;
  return kind !== "sum" && input === "float32" ? input : "float64";
}

function reduce<D extends DType>(kind: Kind, input: ArrayInput, options: StdOptions): Promise<NDArray<D>> {
  return operation(
    kind,
    options,
    ["axes", "keepDims", "skipNaN", "out", ...(kind === "std" ? (["ddof"] as const) : [])],
    async (call) => {
      const [given, out] = [call.accept("The array", input), call.acceptOut("out", options.out)];
      const axes = checkAxes(options.axes ?? [...given.shape.keys()], given.shape.length);
      const ddof = checkInteger("ddof", options.ddof ?? 0);
      const skipNaN = options.skipNaN === true && isFloat(given.dtype);
      const count = sizeOf(axes.map((axis) => given.shape[axis]));
      const shape = given.shape.flatMap((extent, axis) =>
        !axes.includes(axis) ? [extent] : options.keepDims ? [1] : [],
      );
      if (count === 0 && (kind === "min" || kind === "max")) {
        fail("SHAPE_MISMATCH", `There is no ${kind} of no values: the shape is ${formatShape(given.shape)}.`);
      }
      if (out && out.handle?.storage === given.handle?.storage)
        refuse("out", "an array other than the input", options.out);

      await call.open();
      const source = await load(call, given);
      const target = await call.output(out, shape, resultType(kind, given.dtype));
      const wide = call.backend.target.has64Bit ? DOUBLES : PAIRS;
      const divisor = skipNaN ? 0 : count;
      if (kind === "std") {
        const centres = await call.allocate(shape, "float64");
        await runReduction(call, {
          accumulator: total("mean", wide, skipNaN),
          source,
          axes,
          target: centres,
          divisor,
        });
        const accumulator = total("deviation", wide, skipNaN);
        await runReduction(call, { accumulator, source, axes, target, centres, divisor: divisor - ddof });
      } else {
        const accumulator =
          kind === "min" || kind === "max" ? extreme(kind, given.dtype, skipNaN) : total(kind, wide, skipNaN);
        await runReduction(call, { accumulator, source, axes, target, divisor });
      }
      return resultOf(call, target, out);
    },
  );
}
