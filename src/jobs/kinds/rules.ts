// What `diffuse`, `stencil` and `correlate` each mean for a window of an array.

import { refuse } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import { checkOptions, type OptionNames } from "../../core/options.ts";
import { type ArrayInput, acceptInput, type NestedList, type Region } from "../../core/source.ts";
import type { NDArray } from "../../engine/arrays/ndarray.ts";
import { userFormula } from "../../engine/language/formula/inputs.ts";
import { childrenOf, type Term } from "../../engine/language/formula/tree.ts";
import { correlate } from "../../stencil/correlate.ts";
import { diffuse } from "../../stencil/diffuse.ts";
import { formulaRule } from "../../stencil/formula-rule.ts";
import { checkUpdate, stencil } from "../../stencil/formulas.ts";
import type { Geometry } from "../../stencil/grid.ts";
import type { SteppingOptions } from "../../stencil/options.ts";
import type { CheckedJob } from "../job.ts";

export interface Pass {
  readonly fields: Readonly<Record<string, ArrayInput>>;
  /** For each updated field. */
  readonly outs: readonly (NDArray | undefined)[];
  readonly options: Omit<SteppingOptions<never>, "onSnapshot">;
  readonly geometry: Geometry;
  readonly window: Region;
  readonly firstStep: number;
  /** If a survey found it. */
  readonly dt?: number;
}

export interface Rule {
  /** The names of the inputs that it reads, with those that it updates first. */
  readonly fields: readonly string[];
  readonly updated: number;
  /** For each spatial axis. */
  radius(geometry: Geometry): readonly number[];
  run(pass: Pass): Promise<NDArray[]>;
}

/** `mask` and `diffusivity` may name inputs, unlike the options of those names in memory. */
function checkRule(kind: string, { mask, ...options }: Record<string, unknown>, own: OptionNames): void {
  if (mask !== undefined && typeof mask !== "string") refuse("mask", "the name of an input", mask);
  if (typeof options.diffusivity === "string") options.diffusivity = 1;
  checkOptions(kind, options, ["steps", "axes", "boundary", "dtype", "flushBelow", "mask", "holes", ...own]);
}

/** An option that would be an array is the name of an input. */
export function ruleOf({ kind, inputs, options }: CheckedJob): Rule {
  const { mask, diffusivity } = options;
  const names = Object.keys(inputs).filter((name) => name !== mask && name !== diffusivity);
  if (kind === "stencil") return formulas(names, options);
  if (names.length !== 1)
    fail(
      "INVALID_ARGUMENT",
      `${kind} takes one field, but the inputs are ${Object.keys(inputs).join(", ")}.`,
    );
  return (kind === "diffuse" ? diffusion : weighting)(names[0], options);
}

function diffusion(field: string, options: CheckedJob["options"]): Rule {
  checkRule("diffuse", options, ["dt", "diffusivity", "spacing", "form", "faceMean"]);
  const { diffusivity, spacing, form, faceMean } = options;
  const isField = typeof diffusivity === "string";
  return {
    fields: isField ? [field, diffusivity] : [field],
    updated: 1,
    radius: ({ spatialAxes }) => spatialAxes.map(() => 1),
    async run({ fields, outs, options: shared, dt = options.dt }) {
      const own: object = {
        diffusivity: isField ? fields[diffusivity] : diffusivity,
        spacing,
        form,
        faceMean,
        dt,
      };
      return [await diffuse(fields[field], { ...shared, ...own, out: outs[0] })];
    },
  };
}

function weighting(field: string, options: CheckedJob["options"]): Rule {
  checkRule("correlate", options, ["weights", "cval"]);
  const { weights, cval } = options as { weights: NestedList; cval?: number };
  return {
    fields: [field],
    updated: 1,
    radius: () => acceptInput("The weights", weights).shape.map((extent) => extent >> 1),
    run: async ({ fields, outs, options: shared }) => [
      await correlate(fields[field], weights, { ...shared, cval, out: outs[0] }),
    ],
  };
}

function formulas(names: readonly string[], options: CheckedJob["options"]): Rule {
  checkRule("stencil", options, ["update", "params", "cval"]);
  const { update, params, cval } = options as {
    update: Record<string, string>;
    params?: never;
    cval?: number;
  };
  const updated = checkUpdate(update, names);
  const parsed = updated.map((name) => userFormula(update[name]));
  const read = names.filter((name) => !updated.includes(name) && parsed.some((each) => each.names.has(name)));
  const fields = [...updated, ...read];
  const given = [...fields, ...Object.keys(params ?? {})];
  return {
    fields,
    updated: updated.length,
    radius: ({ spatialAxes, dtype }) =>
      formulaRule({ formulas: parsed, fields, given, params: params ?? {}, rank: spatialAxes.length, dtype })
        .radius,
    async run({ fields, outs, options: shared, geometry: { shape, spatialAxes, sides }, window, firstStep }) {
      const periods = spatialAxes.map((axis, n) =>
        sides[n][0].edge === "wrap" && window.shape[axis] < shape[axis] && !given.includes("index")
          ? shape[axis]
          : 0,
      );
      const wrapped = Object.fromEntries(
        updated.map((name) => [name, withWrappedIndex(update[name], periods)]),
      );
      const origin = spatialAxes.map((axis) => window.start[axis]);
      const out = Object.fromEntries(updated.map((name, n) => [name, outs[n]]));
      const results = await stencil(fields, {
        ...shared,
        out,
        update: wrapped,
        params,
        cval,
        origin,
        firstStep,
      });
      return updated.map((name) => results[name]);
    },
  };
}

/** A window may pass the end of a periodic axis, where `index` must start again. */
function withWrappedIndex(text: string, periods: readonly number[]): string {
  const uses = (term: Term): Term[] =>
    term.kind === "index" && term.object.kind === "name" && term.object.name === "index"
      ? [term]
      : childrenOf(term).flatMap(uses);
  return uses(userFormula(text).root).reduceRight((formula, term) => {
    const [axis] = childrenOf(term).slice(1);
    const [index, period] = [
      text.slice(term.start, term.end),
      periods[Number(text.slice(axis.start, axis.end))],
    ];
    if (!period) return formula;
    const wrapped = `(${index} < 0 ? ${index} + ${period} : ${index} >= ${period} ? ${index} - ${period} : ${index})`;
    return formula.slice(0, term.start) + wrapped + formula.slice(term.end);
  }, text);
}
