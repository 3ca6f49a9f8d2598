// Calls whose result, of one array or of several, may go into an `out`.

import { isRecord, refuse } from "../../core/checks.ts";
import type { DType } from "../../core/dtypes.ts";
import { checkKeys, type OptionNames } from "../../core/options.ts";
import { checkShape, type Shape } from "../../core/shapes.ts";
import type { Resident } from "../memory/storage.ts";
import { bundle } from "./bundle.ts";
import { type Argument, type Call, type CallOptions, operation } from "./call.ts";
import { Handle } from "./handle.ts";
import { type NDArray, resultOf } from "./ndarray.ts";

/** Options of a call whose result has a shape that is known beforehand. */
export interface OutOptions<Out = NDArray> extends CallOptions {
  /** Where the result goes, in place of new memory. It cannot be an input. */
  readonly out?: Out;
}

/** Gives the memory for a result, or for its next part. */
export type Place = (shape: Shape, dtype: DType) => Promise<Resident>;

interface Product {
  readonly name: string;
  /** Options besides `device`, `signal` and `out`. */
  readonly known?: OptionNames;
  /** The names of the result's arrays, if it has several. */
  readonly parts?: readonly string[];
}

/** An `operation` that takes `out`. Its result is what `body` asked `place` for, in order. */
export function producing<Options extends OutOptions<unknown>, Result>(
  { name, known = [], parts }: Product,
  operands: readonly unknown[],
  options: Options,
  body: (call: Call, options: Options, place: Place) => Promise<unknown>,
): Promise<Result> {
  return operation(name, options, [...known, "out"], async (call, copy) => {
    const outs = copy.out === undefined ? [] : acceptOuts(call, copy.out, parts);
    if (outs.length > 0) checkApart(outs, [...operands, { ...copy, out: undefined }]);
    const placed: Resident[] = [];
    await body(call, copy, async (shape, dtype) => {
      placed.push(await call.output(outs[placed.length], checkShape("The result's shape", shape), dtype));
      return placed[placed.length - 1];
    });
    const arrays = placed.map((resident, n) => resultOf(call, resident, outs[n]));
    if (!parts) return arrays[0] as Result;
    const named: Record<string, unknown> = {};
    for (const [n, part] of parts.entries()) named[part] = arrays[n];
    return bundle(named) as Result;
  });
}

function acceptOuts(call: Call, out: unknown, parts: Product["parts"]): (Argument | undefined)[] {
  if (!parts) return [call.acceptOut("out", out)];
  if (!isRecord(out) || out instanceof Handle) refuse("out", `{ ${parts.join(", ")} }`, out);
  checkKeys("out", out, parts);
  return parts.map((part) => call.acceptOut(`out.${part}`, out[part]));
}

function checkApart(outs: readonly (Argument | undefined)[], operands: readonly unknown[]): void {
  const taken = operands.flatMap((operand) => handlesIn(operand, 2));
  for (const { name, handle } of outs.filter((each) => each !== undefined)) {
    if (taken.some(({ storage }) => storage === handle?.storage)) refuse(name, "an array of its own", handle);
    taken.push(handle as Handle);
  }
}

function handlesIn(value: unknown, depth: number): Handle[] {
  if (value instanceof Handle) return [value];
  return depth > 0 && isRecord(value)
    ? Object.values(value).flatMap((inner) => handlesIn(inner, depth - 1))
    : [];
}
