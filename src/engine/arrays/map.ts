import { isRecord, refuse } from "../../core/checks.ts";
import { checkDType, type DType, type FloatType, floatTypeFor, isFloat } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { LIMITS } from "../../core/limits.ts";
import { broadcastShapes, checkShape, formatShape, type Shape } from "../../core/shapes.ts";
import type { ArrayInput } from "../../core/source.ts";
import type { Builder } from "../language/builder.ts";
import { evaluate } from "../language/formula/evaluate.ts";
import { checkParams, type Params, userFormula } from "../language/formula/inputs.ts";
import { MATH_FUNCTIONS } from "../language/functions.ts";
import type { Value } from "../language/ir.ts";
import { convert } from "../language/values.ts";
import { type Argument, type Call, type CallOptions, repeatable } from "./call.ts";
import { broadcast, elementwise, load, type Strided } from "./elementwise.ts";
import { type NDArray, resultOf } from "./ndarray.ts";

export interface MapOptions<D extends DType = DType> extends CallOptions {
  /** Numbers that the formula uses by name. Changing one does not compile again. */
  readonly params?: Params;
  /** The result's type. The default is that of `out`, or else the float type that the formula is computed in. */
  readonly dtype?: D;
  /** It may be one of the inputs. */
  readonly out?: NDArray<D>;
}

/**
 * Computes a formula of named arrays in one pass, broadcasting as NumPy does.
 *
 * @example await map({ T, D }, "T + dt * D", { params: { dt: 0.2 } })
 */
export function map<D extends DType = FloatType>(
  inputs: Readonly<Record<string, ArrayInput>>,
  formula: string,
  options: MapOptions<D> = {},
): Promise<NDArray<NoInfer<D>>> {
  return repeatable("map", [inputs, formula], options, ["params", "dtype", "out"], async (call, options) => {
    const parsed = userFormula(formula);
    const given = acceptNamed(call, "inputs", inputs);
    const out = call.acceptOut("out", options.out);
    const params = checkParams(options.params, Object.keys(inputs));
    const shape = resultShape(given, out);
    const used = given.filter(({ name }) => parsed.names.has(name));
    const natural = floatTypeFor((used.length > 0 ? used : given).map((each) => each.dtype));
    const dtype = checkDType("dtype", options.dtype ?? out?.dtype ?? natural);
    const real = isFloat(dtype) && options.dtype ? dtype : precisionFor(used, dtype, natural);

    await call.open();
    const sources: Strided[] = [];
    for (const argument of used) {
      if (argument.dtype.endsWith("64"))
        call.checkDType(argument.name, real === "float32" ? real : argument.dtype);
      const narrowed = argument.dtype.endsWith("64") && !call.backend.target.has64Bit;
      sources.push(broadcast(await load(call, argument, narrowed ? real : argument.dtype), shape.length));
    }
    call.checkDType("The precision that this result needs", real);
    call.checkDType("The result", dtype);
    const target = await call.output(out, shape, dtype);

    const arrayNames = used.map(({ name }) => name);
    const paramNames = Object.keys(params).filter((name) => parsed.names.has(name));
    const compute = (k: Builder) => {
      const uniforms = k.uniforms("params", real, paramNames.length);
      return (values: Value[]): Value => {
        const resolve = (name: string): Value | undefined =>
          arrayNames.includes(name)
            ? convert(values[arrayNames.indexOf(name)], real)
            : uniforms[paramNames.indexOf(name)];
        const names = [...Object.keys(inputs), ...Object.keys(params)];
        return evaluate(parsed, { functions: MATH_FUNCTIONS, floatsOnly: true, names, resolve });
      };
    };
    const launch = await elementwise(call, {
      name: "map",
      key: `${arrayNames} ${paramNames} ${formula}`,
      shape,
      sources,
      target: broadcast(target),
      dtype: real,
      weight: parsed.weight,
      bindings: { params: paramNames.map((name) => params[name]) },
      compute,
    });
    await call.run([launch]);
    return resultOf(call, target, out);
  });
}

export function acceptNamed(call: Call, what: string, arrays: unknown): Argument[] {
  const isOneArray =
    isRecord(arrays) && Array.isArray(arrays.shape) && ("data" in arrays || "dtype" in arrays);
  if (!isRecord(arrays) || isOneArray)
    refuse(`The ${what}`, "an object that names each array, such as { u: field }", arrays);
  const names = Object.keys(arrays);
  if (names.length > LIMITS.fields)
    fail("LIMIT_EXCEEDED", `There are ${names.length} ${what}; the limit is ${LIMITS.fields}.`);
  return names.map((name) => call.accept(name, arrays[name]));
}

/** A wide result of integers, such as the int32 product of two int16, needs more digits than float32 has. */
function precisionFor(inputs: readonly Argument[], result: DType, natural: FloatType): FloatType {
  const ofIntegers = inputs.length > 0 && inputs.every((input) => !isFloat(input.dtype));
  return result === "float64" || ofIntegers ? floatTypeFor([natural, result]) : natural;
}

/** Like NumPy, inputs also broadcast up to the shape of `out`. */
function resultShape(inputs: readonly Argument[], out: Argument | undefined): Shape {
  const shapes = inputs.map(({ shape }) => shape);
  const shape = broadcastShapes(shapes);
  if (!shape) {
    const list = inputs.map((input) => `${input.name} ${formatShape(input.shape)}`).join(", ");
    fail(
      "SHAPE_MISMATCH",
      `These shapes do not broadcast together: ${list}. From the right, extents must be equal or 1.`,
    );
  }
  return (out && broadcastShapes([shape, out.shape])) ?? checkShape("The result's shape", shape);
}
