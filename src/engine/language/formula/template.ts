// Tagged templates, through which kernels use the same parser as users' formulas.
import type { Value } from "../ir.ts";
import { type Operand, toValue } from "../values.ts";
import { evaluate, type FunctionTable } from "./evaluate.ts";
import { parseFormula } from "./parse.ts";
import type { Formula } from "./tree.ts";

export type Template = (strings: TemplateStringsArray, ...operands: Operand[]) => Value;

const parsed = new WeakMap<TemplateStringsArray, Formula>();

/** The operands are named $0, $1 and so on. */
export function formulaOf(strings: TemplateStringsArray): Formula {
  let formula = parsed.get(strings);
  if (!formula) {
    formula = parseFormula(
      strings.reduce((text, part, n) => `${text}$${n - 1}${part}`),
      { bitwise: true },
    );
    parsed.set(strings, formula);
  }
  return formula;
}

export function makeTemplate(functions: FunctionTable, finish?: (value: Value) => Value): Template {
  return (strings, ...operands) => {
    const values = operands.map(toValue);
    const resolve = (name: string): Value | undefined =>
      name[0] === "$" ? values[Number(name.slice(1))] : undefined;
    return evaluate(formulaOf(strings), { functions, names: [], floatsOnly: false, resolve, finish });
  };
}
