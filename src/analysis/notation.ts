// Our own formulas as nodes, written as `f` writes them for kernels.
import { CONSTANTS } from "../engine/language/formula/evaluate.ts";
import { formulaOf } from "../engine/language/formula/template.ts";
import type { Term } from "../engine/language/formula/tree.ts";
import {
  apply,
  type Comparison,
  compare,
  constant,
  convert,
  negate,
  type Operand,
  select,
} from "./arithmetic.ts";
import type { Node } from "./graph.ts";

/** Every operand is taken as a real. */
export function nodeOf(strings: TemplateStringsArray, ...operands: Operand[]): Node {
  const visit = (term: Term): Node => {
    switch (term.kind) {
      case "literal":
        return constant(Number(term.value));
      case "name":
        return convert(CONSTANTS[term.name] ?? operands[Number(term.name.slice(1))], "real");
      case "conditional":
        return select(visit(term.test), visit(term.yes), visit(term.no));
      case "binary": {
        const [{ operator }, a, b] = [term, visit(term.left), visit(term.right)];
        if (/[<>=]/.test(operator)) return compare(operator as Comparison, a, b);
        return apply(operator === "**" ? "pow" : operator, a, b);
      }
      default:
        if (term.kind === "unary" && term.operator === "-") return negate(visit(term.operand));
        if (term.kind === "call" && term.callee.kind === "name")
          return apply(term.callee.name, ...term.args.map(visit));
        throw new Error(`No node for the ${term.kind} in ${strings.join("_")}`);
    }
  };
  return visit(formulaOf(strings).root);
}
