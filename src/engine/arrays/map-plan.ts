// The graph of a call of `map`, for the types of its arguments.
import { type DType, type FloatType, floatTypeFor, isFloat } from "../../core/dtypes.ts";
import { storable } from "../language/formula/arithmetic.ts";
import { build } from "../language/formula/build.ts";
import { element, isWhole } from "../language/formula/carriers.ts";
import { type Node, node, nodesUnder, signatureOf, withGraph } from "../language/formula/graph.ts";
import { userFormula } from "../language/formula/inputs.ts";
import { param } from "../language/formula/params.ts";

export interface MapTypes {
  readonly formula: string;
  /** Of the arrays that the formula reads, which nodes know by their place here. */
  readonly arrays: readonly (readonly [name: string, dtype: DType])[];
  /** With the size of each that counts as whole. */
  readonly params: readonly (readonly [name: string, bits: number])[];
  readonly result: DType;
  readonly real: FloatType;
  readonly has64Bit: boolean;
}

export interface MapPlan {
  readonly root: Node;
  readonly params: readonly Node[];
  readonly key: string;
  /** Whether any of its arithmetic is on floats. */
  readonly rounds: boolean;
}

const RECENT_PLANS = 256;
const recent = new Map<string, MapPlan>();

/** `names` are for suggestions. */
export function planMap(types: MapTypes, names: readonly string[]): MapPlan {
  const { formula, arrays, params, result, real, has64Bit } = types;
  // The names are those in the formula, so they hold no line break or comma.
  let key = `${result} ${real} ${has64Bit}`;
  for (const [name, type] of [...arrays, ...params]) key += `,${name} ${type}`;
  key += `\n${formula}`;
  let plan = recent.get(key);
  if (!plan) {
    plan = withGraph(types, () => newPlan(types, names));
    if (recent.size >= RECENT_PLANS) recent.clear();
    recent.set(key, plan);
  }
  return plan;
}

function newPlan({ formula, arrays, params, result }: MapTypes, names: readonly string[]): MapPlan {
  const meanings = new Map(params.map(([name, bits]) => [name, param(name, bits)]));
  for (const [n, [name, dtype]] of arrays.entries())
    meanings.set(
      name,
      isFloat(dtype) ? node("input", "real", n) : element(dtype, (type) => node("input", type, n)),
    );
  let rounds = false;
  const observe = (x: Node): void => {
    rounds ||= x.op !== "constant" && !isWhole(x);
  };
  const value = build(userFormula(formula), { names, resolve: (name) => meanings.get(name), observe });
  const root = storable(value, result);
  const used = [...nodesUnder([root])].filter(({ op }) => op === "param");
  return { root, params: used, key: signatureOf(root), rounds };
}

/** No input is narrowed, and a wide result of integers, as the int32 quotient of two int16, gets the digits it holds. */
export function precisionFor(inputs: readonly DType[], result: DType): FloatType {
  const ofIntegers = inputs.length > 0 && !inputs.some(isFloat);
  return floatTypeFor(result === "float64" || ofIntegers ? [...inputs, result] : inputs);
}
