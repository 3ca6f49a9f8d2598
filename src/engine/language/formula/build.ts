// Turns a formula of plain numbers into a graph.
import { MATH_FUNCTIONS } from "../functions.ts";
import { apply, convert, literal, negate, not, type Operand, operate, select } from "./arithmetic.ts";
import { evaluate, type Scope } from "./evaluate.ts";
import type { Node } from "./graph.ts";
import { formulaOf } from "./template.ts";
import type { Formula } from "./tree.ts";

/** What users' formulas can call on numbers. */
export const NUMBER_FUNCTIONS: Readonly<Record<string, { readonly arity: readonly [number, number] }>> = {
  ...MATH_FUNCTIONS,
  bit: { arity: [2, 2] },
};

export function build(formula: Formula, scope: Scope<Node>): Node {
  return evaluate<Node>(formula, scope, {
    functions: NUMBER_FUNCTIONS,
    literal: (value, exact) => literal(exact ?? value),
    unary: (operator, x) =>
      operator === "!" ? not(x) : operator === "-" ? negate(x) : x.type === "bool" ? convert(x, "int") : x,
    binary: operate,
    call: (name, args) => apply(name, ...args),
    select,
    isNumber: ({ type }) => type !== "bool",
  });
}

/** The template `f` for nodes. Its operands and its result are `real`. */
export function nodeOf(strings: TemplateStringsArray, ...operands: Operand[]): Node {
  const resolve = (name: string): Node | undefined =>
    name[0] === "$" ? convert(operands[Number(name.slice(1))], "real") : undefined;
  const result = build(formulaOf(strings), { names: [], resolve });
  return result.type === "bool" ? result : convert(result, "real");
}
