// What the parser yields. Each family gives its own meaning to names, members, indexing and calls.
import { fail } from "../../../core/errors.ts";
import { withoutSecretsOf } from "../../../core/secrets.ts";

export interface Extent {
  readonly start: number;
  readonly end: number;
}

export type Term = Extent &
  /** `exact` is a whole number that `value` had to round. */
  (
    | { readonly kind: "literal"; readonly value: number | boolean; readonly exact?: bigint }
    | { readonly kind: "name"; readonly name: string }
    | { readonly kind: "unary"; readonly operator: string; readonly operand: Term }
    | { readonly kind: "binary"; readonly operator: string; readonly left: Term; readonly right: Term }
    | { readonly kind: "conditional"; readonly test: Term; readonly yes: Term; readonly no: Term }
    | { readonly kind: "call"; readonly callee: Term; readonly args: readonly Term[] }
    | { readonly kind: "index"; readonly object: Term; readonly indices: readonly Term[] }
    | { readonly kind: "member"; readonly object: Term; readonly name: string }
    | { readonly kind: "arrow"; readonly parameters: readonly string[]; readonly body: Term }
  );

export type TermOf<Kind extends Term["kind"]> = Extract<Term, { kind: Kind }>;

export interface Formula {
  readonly text: string;
  readonly root: Term;
}

/** Fails with one line that marks the place: `Unknown name "q" at column 5: a + »q«. Advice.` */
export function refuseAt(text: string, { start, end }: Extent, problem: string, advice = ""): never {
  const clip = (part: string, keep: "head" | "tail"): string => {
    if (part.length <= 40) return part;
    return keep === "head" ? `${part.slice(0, 37)}...` : `...${part.slice(-37)}`;
  };
  const marked = `${clip(text.slice(0, start), "tail")}»${clip(text.slice(start, end), "head")}«${clip(text.slice(end), "head")}`;
  const line = marked.replace(/[\s\p{Cc}]+/gu, " ").trim();
  const message = `${problem} at column ${start + 1}: ${line}.${advice && ` ${advice.trim()}`}`;
  // The marks would hide a URL, given here by mistake, from the usual filter.
  return fail("INVALID_FORMULA", withoutSecretsOf([text], message));
}

export function childrenOf(term: Term): readonly Term[] {
  switch (term.kind) {
    case "unary":
      return [term.operand];
    case "binary":
      return [term.left, term.right];
    case "conditional":
      return [term.test, term.yes, term.no];
    case "call":
      return term.args;
    case "index":
      return [term.object, ...term.indices];
    case "member":
      return [term.object];
    case "arrow":
      return [term.body];
    default:
      return [];
  }
}

/** The names that a term reads, function names aside. */
export function namesIn(term: Term, found = new Set<string>()): Set<string> {
  if (term.kind === "name") found.add(term.name);
  for (const child of childrenOf(term)) namesIn(child, found);
  return found;
}
