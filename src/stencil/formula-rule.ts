// The rule for a user's update formulas: `u[-1, 0]` is a neighbour, `index[0]` the cell's place, `step` the step.

import type { FloatType } from "../core/dtypes.ts";
import { plural } from "../core/text.ts";
import { convert } from "../engine/language/formula/arithmetic.ts";
import { build } from "../engine/language/formula/build.ts";
import { emitGraph } from "../engine/language/formula/emit.ts";
import type { Scope } from "../engine/language/formula/evaluate.ts";
import { type Node, node, withGraph } from "../engine/language/formula/graph.ts";
import type { UserFormula } from "../engine/language/formula/inputs.ts";
import type { Params } from "../engine/language/formula/params.ts";
import { childrenOf, refuseAt, type Term, type TermOf } from "../engine/language/formula/tree.ts";
import type { Value } from "../engine/language/ir.ts";
import { typed } from "../engine/memory/launch.ts";
import { type Cell, type Rule, taking } from "./rule.ts";

export interface FormulaSystem {
  /** For the first fields, in order. */
  readonly formulas: readonly UserFormula[];
  /** The fields that are updated or read. */
  readonly fields: readonly string[];
  /** Every name that the caller gave, used or not. */
  readonly given: readonly string[];
  readonly params: Params;
  readonly rank: number;
  readonly dtype: FloatType;
}

type Read = (cell: Cell) => Value;

export function formulaRule({ formulas, fields, given, params, rank, dtype }: FormulaSystem): Rule {
  const paramNames = Object.keys(params).filter((name) =>
    formulas.some((formula) => formula.names.has(name)),
  );
  const radius = new Array<number>(rank).fill(0);
  const indexed = new Set<number>();
  const meanings = new Map<Term, Read>();

  const survey = (text: string, term: Term): void => {
    const name = term.kind === "index" && term.object.kind === "name" ? term.object.name : undefined;
    if (term.kind === "index" && name !== undefined && fields.includes(name)) {
      const offsets = offsetsIn(text, term, name, rank);
      for (const [axis, offset] of offsets.entries()) radius[axis] = Math.max(radius[axis], Math.abs(offset));
      meanings.set(term, (cell) => cell.at(fields.indexOf(name), offsets));
    } else if (term.kind === "index" && name === "index" && !given.includes(name)) {
      const axis = axisIn(text, term, rank);
      indexed.add(axis);
      meanings.set(term, (cell) => cell.index(axis));
    } else if (term.kind === "name" && term.name === "index" && !given.includes("index")) {
      refuseAt(text, term, "index needs an axis", "Write index[0].");
    } else for (const child of childrenOf(term)) survey(text, child);
  };
  for (const { text, root } of formulas) survey(text, root);

  const numbers = paramNames.map((name) => typed(dtype, Number(params[name])));
  const arithmetic = taking({ numbers }, (k, { numbers }) => {
    const reads: Read[] = [];
    const input = (read?: Read): Node | undefined => read && node("input", "real", reads.push(read) - 1);
    const named = (name: string): Read | undefined => {
      if (fields.includes(name)) return (cell) => cell.at(fields.indexOf(name));
      if (paramNames.includes(name)) return () => numbers[paramNames.indexOf(name)];
      return name === "step" ? (cell) => cell.step : undefined;
    };
    const scope: Scope<Node> = {
      names: [...given, "index", "step"],
      index: (term) => input(meanings.get(term)),
      resolve: (name) => input(named(name)),
    };
    const roots = withGraph({ real: dtype, has64Bit: k.target.has64Bit }, () =>
      formulas.map((formula) => convert(build(formula, scope), "real")),
    );
    const update = (cell: Cell): Value[] =>
      emitGraph(roots, dtype, ({ detail }) => reads[Number(detail)](cell));
    return { update };
  });
  return {
    name: "stencil",
    key: JSON.stringify([fields, paramNames, formulas.map(({ text }) => text)]),
    updated: formulas.length,
    radius,
    indexed: [...indexed],
    weight: formulas.reduce((sum, { weight }) => sum + weight + 2, 0),
    ...arithmetic,
  };
}

function wholeNumber(term: Term): number | undefined {
  if (term.kind === "literal") return Number.isInteger(term.value) ? (term.value as number) : undefined;
  if (term.kind !== "unary" || term.operator === "!") return undefined;
  const size = wholeNumber(term.operand);
  return size !== undefined && term.operator === "-" ? 0 - size : size;
}

function offsetsIn(text: string, term: TermOf<"index">, name: string, rank: number): number[] {
  const example = `${name}[${["-1", "0", "0"].slice(0, rank).join(", ")}]`;
  if (term.indices.length !== rank) {
    const problem = `${name} needs ${plural(rank, "offset")}, one for each spatial axis, but has ${term.indices.length}`;
    refuseAt(text, term, problem, `Write ${example}, or choose the spatial axes with axes.`);
  }
  return term.indices.map(
    (offset) =>
      wholeNumber(offset) ??
      refuseAt(
        text,
        offset,
        "An offset must be a whole number",
        `It counts from the cell, as in ${example}.`,
      ),
  );
}

function axisIn(text: string, term: TermOf<"index">, rank: number): number {
  const axis = term.indices.length === 1 ? wholeNumber(term.indices[0]) : undefined;
  if (axis !== undefined && axis >= 0 && axis < rank) return axis;
  return refuseAt(text, term, `index takes the number of one spatial axis, from 0 to ${rank - 1}`);
}
