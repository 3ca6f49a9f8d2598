// What the jagged functions give back, and where they write it.
import { type Bundle, bundle } from "../arrays/bundle.ts";
import { type Argument, type Call, type CallOptions, operation } from "../arrays/call.ts";
import { Handle } from "../arrays/handle.ts";
import { type NDArray, resultOf } from "../arrays/ndarray.ts";
import type { Resident } from "../arrays/storage.ts";
import { checkOptions, isRecord, refuse } from "../core/checks.ts";
import type { DType } from "../core/dtypes.ts";
import type { Shape } from "../core/shapes.ts";

export type JaggedResult<D extends DType = DType> = Bundle<{
  readonly offsets: NDArray<"int32">;
  readonly content: NDArray<D>;
}>;

export interface OutOptions<Out = NDArray> extends CallOptions {
  /** Where the result goes, in place of new memory. It cannot be an input. */
  readonly out?: Out;
}

export function jaggedResult<D extends DType>(
  call: Call,
  offsets: Resident,
  content: Resident,
): JaggedResult<D> {
  return bundle({ offsets: resultOf<"int32">(call, offsets), content: resultOf<D>(call, content) });
}

/** Gives the memory for a result, or for its next part. */
export type Place = (shape: Shape, dtype: DType) => Promise<Resident>;

export interface Signature {
  readonly name: string;
  /** Options besides `device`, `signal` and `out`. */
  readonly known?: readonly string[];
  /** The names of the result's arrays, if it has several. */
  readonly parts?: readonly string[];
}

/** An `operation` that takes `out`. Its result is what `body` asked `place` for, in order. */
export function producing<Options extends OutOptions<unknown>, Result>(
  { name, known = [], parts }: Signature,
  operands: readonly unknown[],
  options: Options,
  body: (call: Call, options: Options, place: Place) => Promise<unknown>,
): Promise<Result> {
  return operation(name, options, [...known, "out"], async (call, copy) => {
    const { out, ...others } = copy;
    const outs = acceptOuts(call, out, parts);
    const taken = [...operands, others].flatMap((operand) => handlesIn(operand, 2));
    for (const { name: label, handle } of outs.filter((each) => each !== undefined)) {
      if (taken.some(({ storage }) => storage === handle?.storage))
        refuse(label, "an array of its own", handle);
      taken.push(handle as Handle);
    }
    const placed: Resident[] = [];
    await body(call, copy, async (shape, dtype) => {
      placed.push(await call.output(outs[placed.length], shape, dtype));
      return placed[placed.length - 1];
    });
    const arrays = placed.map((resident, n) => resultOf(call, resident, outs[n]));
    return (
      parts ? bundle(Object.fromEntries(parts.map((part, n) => [part, arrays[n]]))) : arrays[0]
    ) as Result;
  });
}

function acceptOuts(call: Call, out: unknown, parts: Signature["parts"]): (Argument | undefined)[] {
  if (!parts || out === undefined) return [call.acceptOut("out", out)];
  if (!isRecord(out) || out instanceof Handle) refuse("out", `{ ${parts.join(", ")} }`, out);
  checkOptions("out", out, parts);
  return parts.map((part) => call.acceptOut(`out.${part}`, out[part]));
}

function handlesIn(value: unknown, depth: number): Handle[] {
  if (value instanceof Handle) return [value];
  return depth > 0 && isRecord(value)
    ? Object.values(value).flatMap((inner) => handlesIn(inner, depth - 1))
    : [];
}
