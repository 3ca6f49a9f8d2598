// Walks a formula's tree, and says what is wrong with its names and calls.
import { plural, suggestion } from "../../../core/text.ts";
import { type Formula, refuseAt, type Term, type TermOf } from "./tree.ts";

/** The meaning that a family gives to a formula's names. */
export interface Scope<T> {
  /** For suggestions. */
  readonly names: readonly string[];
  resolve(name: string): T | undefined;
  index?(term: TermOf<"index">): T | undefined;
  /** Is shown the value of every term. */
  observe?(value: T): void;
}

/** The meaning of everything else: nodes of a graph for users' formulas, and kernel values for our own. */
export interface Algebra<T> {
  /** With the least and greatest number of arguments. */
  readonly functions: Readonly<Record<string, { readonly arity: readonly [number, number] }>>;
  literal(value: number | boolean, exact?: bigint): T;
  unary(operator: string, x: T): T;
  binary(operator: string, a: T, b: T): T;
  call(name: string, args: T[]): T;
  select(test: T, yes: T, no: T): T;
  /** If it is given, `&&` and `||` may not end in a number. */
  isNumber?(x: T): boolean;
}

export const CONSTANTS: Readonly<Record<string, number>> = {
  pi: Math.PI,
  PI: Math.PI,
  Infinity: Number.POSITIVE_INFINITY,
  NaN: Number.NaN,
};

export function evaluate<T>({ text, root }: Formula, scope: Scope<T>, algebra: Algebra<T>): T {
  const { functions, isNumber } = algebra;

  const name = (term: TermOf<"name">): T => {
    const value = scope.resolve(term.name);
    if (value !== undefined) return value;
    if (Object.hasOwn(CONSTANTS, term.name)) return algebra.literal(CONSTANTS[term.name]);
    const advice = Object.hasOwn(functions, term.name)
      ? `It is a function: write ${term.name}(x).`
      : suggestion(term.name, scope.names) ||
        (scope.names.length > 0 ? `Known: ${scope.names.join(", ")}.` : "");
    return refuseAt(text, term, `Unknown name "${term.name}"`, advice);
  };

  const call = (term: TermOf<"call">): T => {
    const { callee, args } = term;
    if (callee.kind === "member") visit(callee);
    if (callee.kind !== "name") refuseAt(text, callee, "Not a function", "For a product write a * (b).");
    if (!Object.hasOwn(functions, callee.name)) {
      const names = Object.keys(functions);
      const advice = suggestion(callee.name.replace(/^arc/, "a"), names) || `Known: ${names.join(", ")}.`;
      refuseAt(text, callee, `Unknown function "${callee.name}"`, advice);
    }
    const [least, most] = functions[callee.name].arity;
    if (args.length < least || args.length > most) {
      const wanted = `${most > least ? "at least " : ""}${plural(least, "argument")}`;
      refuseAt(text, term, `${callee.name} takes ${wanted}, but got ${args.length}`);
    }
    return algebra.call(callee.name, args.map(visit));
  };

  /** A term of which only the truth counts. */
  const condition = (term: Term): T => {
    if (term.kind !== "binary" || (term.operator !== "&&" && term.operator !== "||")) return visit(term);
    return algebra.binary(term.operator, condition(term.left), condition(term.right));
  };

  const operation = ({ operator, left, right }: TermOf<"binary">): T => {
    const [a, b] = [operator === "&&" ? condition(left) : visit(left), visit(right)];
    if (isNumber && (operator === "&&" || operator === "||")) {
      // JavaScript would give one of the operands here, and not 1 or 0.
      const number = isNumber(b) ? right : operator === "||" && isNumber(a) ? left : undefined;
      const advice = "Compare it, as in x != 0, or choose with x ? x : y.";
      if (number) refuseAt(text, number, `A number as the result of ${operator}`, advice);
    }
    return algebra.binary(operator, a, b);
  };

  const visit = (term: Term): T => {
    const value = meaningOf(term);
    scope.observe?.(value);
    return value;
  };

  const meaningOf = (term: Term): T => {
    switch (term.kind) {
      case "literal":
        return algebra.literal(term.value, term.exact);
      case "name":
        return name(term);
      case "unary":
        return algebra.unary(term.operator, (term.operator === "!" ? condition : visit)(term.operand));
      case "binary":
        return operation(term);
      case "conditional":
        return algebra.select(condition(term.test), visit(term.yes), visit(term.no));
      case "call":
        return call(term);
      case "index": {
        const value = scope.index?.(term);
        if (value !== undefined) return value;
        visit(term.object);
        return refuseAt(text, term, "This cannot be indexed");
      }
      case "member": {
        const bare = Object.hasOwn(functions, term.name) || Object.hasOwn(CONSTANTS, term.name);
        return refuseAt(text, term, "Unsupported use of a dot", bare ? `Write ${term.name} alone.` : "");
      }
      case "arrow":
        return refuseAt(text, term, "A function cannot stand here", "To compare, write >=.");
    }
  };

  return visit(root);
}
