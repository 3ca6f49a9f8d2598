// Tagged templates, through which kernels use the same parser as users' formulas, with the machine's own arithmetic.
import type { Value } from "../ir.ts";
import {
  add,
  and,
  bitwise,
  divide,
  multiply,
  negate,
  not,
  or,
  select,
  shift,
  subtract,
} from "../operators.ts";
import { compare, isWeak, known, type Operand, toValue } from "../values.ts";
import { type Algebra, evaluate } from "./evaluate.ts";
import { parseFormula } from "./parse.ts";
import type { Formula } from "./tree.ts";

export interface FormulaFunction {
  /** The least and greatest number of arguments. */
  readonly arity: readonly [number, number];
  readonly emit: (...args: Value[]) => Value;
  /** The same function on plain numbers. */
  readonly fold?: (...args: number[]) => number | boolean;
}

export type FunctionTable = Readonly<Record<string, FormulaFunction>>;

const binary = (emit: FormulaFunction["emit"], fold?: FormulaFunction["fold"]): FormulaFunction => ({
  arity: [2, 2],
  emit,
  fold,
});

export const OPERATORS: FunctionTable = {
  negate: { arity: [1, 1], emit: negate, fold: (a) => -a },
  "+": binary(add, (a, b) => a + b),
  "-": binary(subtract, (a, b) => a - b),
  "*": binary(multiply, (a, b) => a * b),
  "/": binary(divide, (a, b) => a / b),
  "<": binary(
    (a, b) => compare("lt", a, b),
    (a, b) => a < b,
  ),
  "<=": binary(
    (a, b) => compare("le", a, b),
    (a, b) => a <= b,
  ),
  ">": binary(
    (a, b) => compare("lt", b, a),
    (a, b) => a > b,
  ),
  ">=": binary(
    (a, b) => compare("le", b, a),
    (a, b) => a >= b,
  ),
  "==": binary(
    (a, b) => compare("eq", a, b),
    (a, b) => a === b,
  ),
  "!=": binary(
    (a, b) => compare("ne", a, b),
    (a, b) => a !== b,
  ),
  "&": binary((a, b) => bitwise("and", a, b)),
  "|": binary((a, b) => bitwise("or", a, b)),
  "^": binary((a, b) => bitwise("xor", a, b)),
  "<<": binary(
    (a, b) => shift("shl", a, b),
    (a, b) => a * 2 ** b,
  ),
  ">>": binary(
    (a, b) => shift("shr", a, b),
    (a, b) => Math.floor(a / 2 ** b),
  ),
};

function applied({ emit, fold }: FormulaFunction, args: Value[]): Value {
  return fold && args.every(isWeak)
    ? toValue(fold(...args.map((arg) => known(arg) as number)))
    : emit(...args);
}

function algebraOf(functions: FunctionTable, finish?: (value: Value) => Value): Algebra<Value> {
  return {
    functions,
    literal: toValue,
    unary(operator, x) {
      if (operator === "!") return not(x);
      if (operator === "-") return applied(OPERATORS.negate, [x]);
      return operator === "~" ? bitwise("xor", x, -1) : x;
    },
    binary(operator, a, b) {
      if (operator === "&&" || operator === "||") return (operator === "&&" ? and : or)(a, b);
      const result = applied(OPERATORS[operator] ?? functions[operator === "%" ? "rem" : "pow"], [a, b]);
      return finish && !isWeak(result) ? finish(result) : result;
    },
    call: (name, args) => applied(functions[name], args),
    select,
  };
}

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

/** `rem` and `pow` also serve `%` and `**`. `finish` is applied to the result of each operator. */
export function makeTemplate(functions: FunctionTable, finish?: (value: Value) => Value): Template {
  const algebra = algebraOf(functions, finish);
  return (strings, ...operands) => {
    const values = operands.map(toValue);
    const resolve = (name: string): Value | undefined =>
      name[0] === "$" ? values[Number(name.slice(1))] : undefined;
    return evaluate(formulaOf(strings), { names: [], resolve }, algebra);
  };
}
