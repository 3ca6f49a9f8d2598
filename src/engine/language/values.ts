// Constants, variables, and how operands of different types and lane counts are brought together.
import { type DType, integerRange, isFloat } from "../../core/dtypes.ts";
import { describe } from "../../core/text.ts";
import { bitsOf, isBool, isInteger, isUnsigned, type Local, type Scalar, type Value } from "./ir.ts";
import { invalidKernel, newValue, recorder, refuseJavaScriptOperator } from "./recorder.ts";

/** Whatever may stand in an expression. Plain numbers take the type of what they meet. */
export type Operand = Value | Variable | number | bigint | boolean;

/** The types that kernels compute in. `index` is the device's integer for positions in memory. */
export type ValueType = Exclude<Scalar, "bool64"> | "index";

/** A value that can be reassigned, and so carried out of a branch or round a loop. */
export class Variable {
  readonly #local: Local;

  /** @internal */
  constructor(initial: Operand, type?: ValueType) {
    const value = type ? convert(initial, type) : firm(toValue(initial));
    this.#local = recorder().local(value.type, value.lanes);
    this.set(value);
  }

  /** @internal */
  [Symbol.toPrimitive](): never {
    return refuseJavaScriptOperator();
  }

  /** What it holds at this point. */
  get(): Value {
    return recorder().effect({ op: "read", local: this.#local }, this.#local.type, this.#local.lanes);
  }

  /** Assigns to it. */
  set(operand: Operand): void {
    const value = spread(assignable(operand, this.#local.type), this.#local.lanes);
    recorder().add({ kind: "assign", local: this.#local, value }, [value]);
  }
}

export function resolveType(type: ValueType | Scalar): Scalar {
  return type === "index" ? recorder().target.indexType : type;
}

export function constant(value: number | bigint, type: Scalar): Value {
  return newValue({ op: "constant", value: represent(value, type) }, type);
}

function represent(value: number | bigint, type: Scalar): number | bigint {
  if (isBool(type)) return value ? 1 : 0;
  if (isFloat(type)) return type === "float32" ? Math.fround(Number(value)) : Number(value);
  const wrapped = (isUnsigned(type) ? BigInt.asUintN : BigInt.asIntN)(bitsOf(type), BigInt(value));
  return bitsOf(type) === 64 ? wrapped : Number(wrapped);
}

export function toValue(operand: Operand): Value {
  if (typeof operand === "number") return newValue({ op: "constant", value: operand, weak: true }, "float64");
  if (typeof operand === "boolean") return constant(Number(operand), "bool");
  if (typeof operand === "bigint") return constant(operand, operand < 2n ** 63n ? "int64" : "uint64");
  if (operand instanceof Variable) return operand.get();
  if (typeof operand?.op === "string") return operand;
  return invalidKernel(`expected a number or a kernel value, but got ${describe(operand)}.`);
}

/** The number that a value is known to be while recording, if any. */
export function known(value: Value): number | undefined {
  const scalar = value.op === "splat" ? value.args[0] : value;
  return scalar.op === "constant" ? Number(scalar.value) : undefined;
}

export function isWeak(value: Value): boolean {
  return value.op === "constant" && value.weak === true;
}

/** Gives a plain number that met no typed value a type: `index` if it is whole. */
export function firm(value: Value): Value {
  if (!isWeak(value)) return value;
  return convert(value, Number.isSafeInteger(known(value)) ? "index" : recorder().real);
}

/** Converts for an assignment, which must not drop a fraction unasked. */
export function assignable(operand: Operand, type: Scalar): Value {
  const value = toValue(operand);
  if (isInteger(type) && isFloat(value.type) && !(isWeak(value) && Number.isInteger(known(value)))) {
    invalidKernel(
      `a float cannot be stored as ${type}. Convert it, or start the variable with a float type.`,
    );
  }
  return convert(value, type);
}

export function spread(value: Value, lanes: number): Value {
  if (value.lanes === lanes) return value;
  if (value.lanes > 1)
    invalidKernel("a vector stands where a scalar is needed. Reduce it, or start from k.splat().");
  if (!isBool(value.type)) return recorder().pure({ op: "splat" }, value.type, lanes, [firm(value)]);
  const flags = spread(convert(value, "int32"), lanes);
  return recorder().pure({ op: "ne" }, "bool", lanes, [flags, spread(constant(0, "int32"), lanes)]);
}

/** Floats beat integers, wide beats narrow, and signed beats unsigned of the same width. */
const PROMOTION: readonly Scalar[] = ["uint32", "int32", "uint64", "int64", "float32", "float64"];

export function commonType(values: readonly Value[]): Scalar {
  const ranks = values.filter((value) => !isWeak(value)).map((value) => PROMOTION.indexOf(value.type));
  const type: Scalar | undefined = PROMOTION[Math.max(-1, ...ranks)];
  const fractional = values.some((value) => isWeak(value) && !Number.isInteger(known(value)));
  if (fractional && !(type && isFloat(type))) return recorder().real;
  return type ?? "int32";
}

/** The operands as numbers of one type and one lane count. */
export function unify(...operands: Operand[]): Value[] {
  const values = operands.map(toValue);
  const type = commonType(values);
  const lanes = Math.max(...values.map((value) => value.lanes));
  return values.map((value) => spread(convert(value, type), lanes));
}

/** Integers wrap; floats are cut toward zero and saturate, with NaN giving 0. */
export function convert(operand: Operand, to: ValueType | Scalar): Value {
  const value = toValue(operand);
  const type = resolveType(to);
  if (value.type === type && !isWeak(value)) return value;
  const narrows = isFloat(value.type) && isInteger(type);
  if (value.op === "constant") {
    const exact = !narrows || (isWeak(value) && Number.isInteger(value.value));
    if (exact) return constant(value.value, type);
    return saturate(constant(value.value, isWeak(value) ? recorder().real : value.type), type as DType);
  }
  if (isBool(type)) return isBool(value.type) ? resizeMask(value, type) : convert(nonZero(value), type);
  if (isBool(value.type)) return choose(value, constant(1, type), constant(0, type));
  return narrows ? saturate(value, type as DType) : convertInRange(value, type);
}

/** A conversion whose caller knows that the value fits. */
export function convertInRange(value: Value, type: Scalar): Value {
  if (value.type === type) return value;
  if (value.op === "splat") return spread(convertInRange(value.args[0], type), value.lanes);
  return recorder().pure({ op: "convert" }, type, value.lanes, [value]);
}

function resizeMask(mask: Value, type: Scalar): Value {
  return mask.lanes === 1 ? mask : convertInRange(mask, type);
}

export function compare(op: "eq" | "ne" | "lt" | "le", a: Operand, b: Operand): Value {
  const [x, y] = unify(a, b);
  const type = x.lanes > 1 && bitsOf(x.type) === 64 ? "bool64" : "bool";
  return recorder().pure({ op }, type, x.lanes, [x, y]);
}

export function nonZero(value: Value): Value {
  if (isBool(value.type)) return value;
  return value.op === "constant" ? constant(Number(known(value) !== 0), "bool") : compare("ne", value, 0);
}

/** `condition ? yes : no` for two values of one type. Both are always computed. */
export function choose(condition: Value, yes: Value, no: Value): Value {
  const lanes = Math.max(condition.lanes, yes.lanes, no.lanes);
  const mask = resizeMask(spread(condition, lanes), bitsOf(yes.type) === 64 ? "bool64" : "bool");
  return recorder().pure({ op: "select" }, yes.type, lanes, [mask, spread(yes, lanes), spread(no, lanes)]);
}

export function isNotANumber(value: Value): Value {
  if (!isFloat(value.type)) return constant(0, "bool");
  const type = value.lanes > 1 && value.type === "float64" ? "bool64" : "bool";
  return recorder().pure({ op: "isNaN" }, type, value.lanes, [value]);
}

/** A float as an integer within the range of `dtype`, in the register type `type`. */
export function saturate(value: Value, dtype: DType, type: Scalar = dtype as Scalar): Value {
  const [least, most] = integerRange(dtype);
  const below = compare("lt", value, Number(least));
  const above = compare("le", Number(most + 1n), value);
  const zero = constant(0, value.type);
  const safe = choose(isNotANumber(value), zero, choose(below, zero, choose(above, zero, value)));
  const inside = convertInRange(safe, type);
  return choose(below, constant(least, type), choose(above, constant(most, type), inside));
}

/** The same bits read as another type of the same width. */
export function bitcast(operand: Operand, type: Scalar): Value {
  const value = firm(toValue(operand));
  if (isBool(value.type) || bitsOf(value.type) !== bitsOf(type)) {
    invalidKernel(`the bits of ${value.type} cannot be read as ${type}.`);
  }
  return value.type === type ? value : recorder().pure({ op: "bitcast" }, type, value.lanes, [value]);
}
