// Turns a formula's tree into kernel values.
import { plural, suggestion } from "../../../core/text.ts";
import { isBool, type Value } from "../ir.ts";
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
import { recorder } from "../recorder.ts";
import { compare, convert, isWeak, known, type Operand, toValue } from "../values.ts";
import { type Formula, refuseAt, type Term, type TermOf } from "./tree.ts";

export interface FormulaFunction {
  /** The least and greatest number of arguments. */
  readonly arity: readonly [number, number];
  readonly emit: (...args: Value[]) => Value;
  /** The same function on plain numbers. */
  readonly fold?: (...args: number[]) => number | boolean;
}

export type FunctionTable = Readonly<Record<string, FormulaFunction>>;

/** The meaning that a family gives to a formula's names. */
export interface Scope {
  /** `pow` and `rem` also serve the operators `**` and `%`. */
  readonly functions: FunctionTable;
  /** For suggestions. */
  readonly names: readonly string[];
  /** Every number is a float, as in JavaScript. Kernels' own formulas have integers too. */
  readonly floatsOnly: boolean;
  resolve(name: string): Operand | undefined;
  index?(term: TermOf<"index">): Operand | undefined;
  /** Applied to the result of each operator. */
  readonly finish?: (value: Value) => Value;
}

export const CONSTANTS: Readonly<Record<string, number>> = {
  pi: Math.PI,
  PI: Math.PI,
  Infinity: Number.POSITIVE_INFINITY,
  NaN: Number.NaN,
};

const binary = (emit: FormulaFunction["emit"], fold?: FormulaFunction["fold"]): FormulaFunction => ({
  arity: [2, 2],
  emit,
  fold,
});

export const OPERATORS: FunctionTable = {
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

export function evaluate({ text, root }: Formula, scope: Scope): Value {
  const asNumber = (value: Value): Value =>
    scope.floatsOnly && isBool(value.type) ? convert(value, recorder().real) : value;

  const apply = ({ emit, fold }: FormulaFunction, terms: readonly Term[]): Value => {
    const args = terms.map((term) => asNumber(visit(term)));
    if (fold && args.every(isWeak)) return toValue(fold(...args.map((arg) => known(arg) as number)));
    return emit(...args);
  };

  const name = (term: TermOf<"name">): Operand => {
    const value =
      scope.resolve(term.name) ?? (Object.hasOwn(CONSTANTS, term.name) ? CONSTANTS[term.name] : undefined);
    if (value !== undefined) return value;
    const advice = Object.hasOwn(scope.functions, term.name)
      ? `It is a function: write ${term.name}(x).`
      : suggestion(term.name, scope.names) ||
        (scope.names.length > 0 ? `Known: ${scope.names.join(", ")}.` : "");
    return refuseAt(text, term, `Unknown name "${term.name}"`, advice);
  };

  const call = (term: TermOf<"call">): Value => {
    const { callee, args } = term;
    if (callee.kind === "member") visit(callee);
    if (callee.kind !== "name") refuseAt(text, callee, "Not a function", "For a product write a * (b).");
    if (!Object.hasOwn(scope.functions, callee.name)) {
      const names = Object.keys(scope.functions);
      const advice = suggestion(callee.name.replace(/^arc/, "a"), names) || `Known: ${names.join(", ")}.`;
      refuseAt(text, callee, `Unknown function "${callee.name}"`, advice);
    }
    const called = scope.functions[callee.name];
    const [least, most] = called.arity;
    if (args.length < least || args.length > most) {
      const wanted = `${most > least ? "at least " : ""}${plural(least, "argument")}`;
      refuseAt(text, term, `${callee.name} takes ${wanted}, but got ${args.length}`);
    }
    return apply(called, args);
  };

  /** A term of which only the truth counts. */
  const condition = (term: Term): Value => {
    if (term.kind !== "binary" || (term.operator !== "&&" && term.operator !== "||")) return visit(term);
    return (term.operator === "&&" ? and : or)(condition(term.left), condition(term.right));
  };

  const unary = ({ operator, operand }: TermOf<"unary">): Value => {
    if (operator === "!") return not(condition(operand));
    if (operator === "-") return apply({ arity: [1, 1], emit: negate, fold: (a) => -a }, [operand]);
    return operator === "~" ? bitwise("xor", visit(operand), -1) : asNumber(visit(operand));
  };

  const operation = ({ operator, left, right }: TermOf<"binary">): Value => {
    if (operator === "&&" || operator === "||") {
      const [a, b] = [operator === "&&" ? condition(left) : visit(left), visit(right)];
      // JavaScript would give one of the operands here, and not 1 or 0.
      const number = !isBool(b.type) ? right : operator === "||" && !isBool(a.type) ? left : undefined;
      if (number && scope.floatsOnly)
        refuseAt(
          text,
          number,
          `A number as the result of ${operator}`,
          "Compare it, as in x != 0, or choose with x ? x : y.",
        );
      return (operator === "&&" ? and : or)(a, b);
    }
    const result = apply(OPERATORS[operator] ?? scope.functions[operator === "%" ? "rem" : "pow"], [
      left,
      right,
    ]);
    return scope.finish && !isWeak(result) ? scope.finish(result) : result;
  };

  const conditional = ({ test, yes, no }: TermOf<"conditional">): Value => {
    const branch = (term: Term): Value => {
      const value = visit(term);
      return scope.floatsOnly && isWeak(value) ? convert(value, recorder().real) : value;
    };
    return select(condition(test), branch(yes), branch(no));
  };

  const visit = (term: Term): Value => {
    switch (term.kind) {
      case "literal":
        return toValue(term.value);
      case "name":
        return toValue(name(term));
      case "unary":
        return unary(term);
      case "binary":
        return operation(term);
      case "conditional":
        return conditional(term);
      case "call":
        return call(term);
      case "index": {
        const value = scope.index?.(term);
        if (value !== undefined) return toValue(value);
        visit(term.object);
        return refuseAt(text, term, "This cannot be indexed");
      }
      case "member": {
        const bare = Object.hasOwn(scope.functions, term.name) || Object.hasOwn(CONSTANTS, term.name);
        return refuseAt(text, term, "Unsupported use of a dot", bare ? `Write ${term.name} alone.` : "");
      }
      case "arrow":
        return refuseAt(text, term, "A function cannot stand here", "To compare, write >=.");
    }
  };

  return visit(root);
}
