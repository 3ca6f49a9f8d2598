// What every family does with a user's formula before it compiles it.
import { BASIC_FUNCTIONS } from "../math/basic.ts";
import { parseFormula } from "./parse.ts";
import { childrenOf, type Formula, namesIn, type Term } from "./tree.ts";

export interface UserFormula extends Formula {
  readonly names: ReadonlySet<string>;
  /** Roughly how many vector instructions it takes. */
  readonly weight: number;
}

const RECENT_FORMULAS = 256;
const recent = new Map<string, UserFormula>();

export function userFormula(text: string): UserFormula {
  let formula = recent.get(text);
  if (!formula) {
    const parsed = parseFormula(text);
    formula = { ...parsed, names: namesIn(parsed.root), weight: weigh(parsed.root) };
    if (recent.size >= RECENT_FORMULAS) recent.clear();
    recent.set(text, formula);
  }
  return formula;
}

function weigh(term: Term): number {
  if (term.kind === "literal" || term.kind === "name") return 0;
  if (term.kind === "index") return 1;
  return childrenOf(term).reduce((sum, child) => sum + weigh(child), ownWeight(term));
}

function ownWeight(term: Term): number {
  if (term.kind === "call" && term.callee.kind === "name") {
    const { name } = term.callee;
    return Object.hasOwn(BASIC_FUNCTIONS, name) && name !== "rem" && name !== "mod" ? 2 : 60;
  }
  if (term.kind !== "binary") return 1;
  const isSquare = term.right.kind === "literal" && term.right.value === 2;
  return term.operator === "%" || (term.operator === "**" && !isSquare) ? 60 : 1;
}
