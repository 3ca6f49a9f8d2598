// What `sum`, `mean`, `std`, `min` and `max` are as folds, whether of an array or of a formula.

import { checkInteger, refuse } from "../../core/checks.ts";
import { type DType, isFloat } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import type { OptionNames } from "../../core/options.ts";
import { checkAxes, formatShape, type Shape, sizeOf } from "../../core/shapes.ts";
import { f } from "../language/functions.ts";
import type { Target } from "../language/ir.ts";
import { type Typed, typed } from "../memory/launch.ts";
import type { Resident } from "../memory/storage.ts";
import { broadcast } from "../memory/strided.ts";
import {
  type Accumulator,
  both,
  counting,
  extreme,
  squaring,
  summing,
} from "../primitives/fold/accumulators.ts";
import { type Elements, type Ending, fold } from "../primitives/fold/fold.ts";
import { divideWide, sqrtWide, wideOn } from "../primitives/fold/wide.ts";
import type { Argument, Call, CallOptions } from "./call.ts";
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

export type Kind = "sum" | "mean" | "std" | "min" | "max";

export function optionsOf(kind: Kind): OptionNames {
  return ["axes", "keepDims", "skipNaN", "out", ...(kind === "std" ? (["ddof"] as const) : [])];
}

/** What is reduced. */
interface Operand {
  readonly shape: Shape;
  readonly dtype: DType;
  readonly arrays: readonly Argument[];
  /** Once the call is open. */
  load(): Promise<Elements>;
}

export async function reduceElements<D extends DType>(
  call: Call,
  kind: Kind,
  options: StdOptions,
  given: Operand,
): Promise<NDArray<D>> {
  const out = call.acceptOut("out", options.out);
  const axes = checkAxes(options.axes ?? [...given.shape.keys()], given.shape.length);
  const ddof = checkInteger("ddof", options.ddof ?? 0);
  const skipNaN = options.skipNaN === true && isFloat(given.dtype);
  const count = sizeOf(axes.map((axis) => given.shape[axis]));
  const keptShape = given.shape.map((extent, axis) => (axes.includes(axis) ? 1 : extent));
  const shape = keptShape.filter((_, axis) => options.keepDims || !axes.includes(axis));
  if (count === 0 && (kind === "min" || kind === "max"))
    fail("SHAPE_MISMATCH", `There is no ${kind} of no values: the shape is ${formatShape(given.shape)}.`);
  if (out && given.arrays.some(({ handle }) => handle?.storage === out.handle?.storage))
    refuse("out", "an array other than the input", options.out);

  await call.open();
  const machine = call.backend.target;
  const elements = skipNaN ? withoutNaN(await given.load()) : await given.load();
  const target = await call.output(out, shape, resultType(kind, given.dtype));
  const average = (
    total: Accumulator,
    elements: Elements,
    target: Resident,
    isStd = false,
  ): Promise<void> => {
    const accumulator = skipNaN ? both(total, counting(machine)) : total;
    const ending = quotient(machine, (skipNaN ? 0 : count) - (isStd ? ddof : 0), isStd);
    return fold(call, { accumulator, elements, axes, ending, target });
  };
  if (kind === "mean") await average(summing(machine), elements, target);
  else if (kind === "std") {
    const centres = await call.allocate(keptShape, "float64");
    await average(summing(machine), elements, centres);
    await average(squaring(machine), withCentres(machine, elements, centres), target, true);
  } else {
    const accumulator = kind === "sum" ? summing(machine) : extreme(kind, given.dtype, skipNaN);
    await fold(call, { accumulator, elements, axes, target });
  }
  return resultOf(call, target, out);
}

function resultType(kind: Kind, input: DType): DType {
  if (kind === "min" || kind === "max") return input;
  return kind !== "sum" && input === "float32" ? input : "float64";
}

function withoutNaN(elements: Elements): Elements {
  return {
    ...elements,
    key: `no NaN ${elements.key}`,
    elementOf(...given) {
      const { values, live = true } = elements.elementOf(...given);
      return { values, live: f`${live} && !isNaN(${values[0]})` };
    },
  };
}

/** Each value is followed by the words of its output's centre. */
function withCentres({ has64Bit }: Target, elements: Elements, centres: Resident): Elements {
  const words = has64Bit ? [0] : [0, 1];
  const strides = broadcast(centres).strides.map((stride) => stride * words.length);
  return {
    ...elements,
    sources: [...elements.sources, ...words.map((offset) => ({ array: centres, strides, offset }))],
    elementOf(loaded, inputs) {
      const { values, live } = elements.elementOf(loaded.slice(0, -words.length), inputs);
      return { values: [...values, ...loaded.slice(-words.length)], live };
    },
  };
}

/** A total over its divisor, which is `rest` plus any count that follows it in the state. */
function quotient(machine: Target, rest: number, takesRoot: boolean): Ending<{ rest: Typed[] }> {
  const wide = wideOn(machine);
  return {
    key: `quotient ${takesRoot}`,
    inputs: { rest: typed(wide.dtype, wide.split(rest)) },
    resultsOf(state, { rest }) {
      const [total, count] = [state.slice(0, rest.length), state.slice(rest.length)];
      const divisor = count.length > 0 ? wide.add(count, rest) : rest;
      const mean = divideWide(total, divisor).map((word) => f`${divisor[0]} > 0 ? ${word} : NaN`);
      return [takesRoot ? sqrtWide(mean) : mean];
    },
  };
}
