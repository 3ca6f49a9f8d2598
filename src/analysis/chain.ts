import { checkOptions, isRecord, refuse } from "../core/checks.ts";
import { isTypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { describe } from "../core/text.ts";
import { AXIS_OPTIONS, type AxisOptions } from "../histogram/axis.ts";
import type { LumiRanges } from "../jagged/lumi.ts";
import type { Events } from "./events.ts";
import type { AnalysisResult } from "./results.ts";
import { type RunOptions, runAnalysis } from "./run.ts";
import { checkNames, checkStep, type EntryOptions, type LookupTable, type Step } from "./steps.ts";

export interface HistogramOptions extends EntryOptions {
  readonly title?: string;
}

const ENTRY_OPTIONS = ["where", "weight"] as const;
const VERSION = 1;

/** Steps over a table of events. Each method gives a new chain, and nothing is read before `run`. */
export class Analysis {
  #steps: readonly Step[] = [];

  /** Reads what `toJSON` wrote, and checks it as the methods do. */
  static fromJSON(json: unknown): Analysis {
    if (!isRecord(json) || !Array.isArray(json.steps)) refuse("An analysis", "what toJSON gives", json);
    if (json.nearfield_analysis !== VERSION)
      fail(
        "INVALID_ARGUMENT",
        `This reads version ${VERSION} of an analysis, but got ${describe(json.nearfield_analysis)}.`,
      );
    return new Analysis().#then(...json.steps.map((step) => decode(step)));
  }

  /** @internal */
  get steps(): readonly Step[] {
    return this.#steps;
  }

  /** Names a number, an object or a list. A name such as `Jet.pt` sets a field of every jet. */
  define(name: string, formula: string): Analysis {
    return this.#then({ kind: "define", name, formula });
  }

  /** Keeps the events for which the formula is true. It is a line of the cut flow. */
  filter(formula: string, name: string = formula): Analysis {
    return this.#then({ kind: "filter", formula, name });
  }

  /** Keeps the events of certified luminosity blocks. */
  lumiMask(
    certified: LumiRanges,
    options: { readonly run?: string; readonly lumi?: string; readonly name?: string } = {},
  ): Analysis {
    checkOptions("lumiMask", options, ["run", "lumi", "name"]);
    const { run = "run", lumi = "luminosityBlock", name = "certified" } = options;
    return this.#then({ kind: "lumiMask", name, run, lumi, ranges: certified });
  }

  /** Multiplies each event's weight in every later step. */
  weight(formula: string): Analysis {
    return this.#then({ kind: "weight", formula });
  }

  /** Makes `name(x)` or `name(x, y)` look in a binned table. */
  table(name: string, table: LookupTable): Analysis {
    checkOptions("table", table, ["edges", "values", "outside"]);
    const { edges, values, outside = "clamp" } = table;
    const isNested = (list: unknown): list is ArrayLike<number>[] =>
      Array.isArray(list) && (Array.isArray(list[0]) || isTypedArray(list[0]));
    const axes = isNested(edges) ? edges : [edges as ArrayLike<number>];
    if (isNested(values) && values.some((row) => row?.length !== (axes[1]?.length ?? 0) - 1))
      fail("SHAPE_MISMATCH", `Each row of the values of ${name} needs one for each bin of the second axis.`);
    const flat = isNested(values) ? values.flatMap((row) => Array.from(row)) : values;
    return this.#then({ kind: "table", name, edges: axes, values: flat, outside });
  }

  /**
   * Repeats every later step with a column or a definition replaced by each of `shifts`. Calls with the same `name`
   * shift together.
   *
   * @example chain.vary("Jet_pt", { up: "1.03 * Jet_pt", down: "0.97 * Jet_pt" })
   */
  vary(column: string, shifts: Readonly<Record<string, string>>, name: string = column): Analysis {
    return this.#then({ kind: "vary", column, shifts, name });
  }

  /** An axis with neither `range` nor `edges` gets a range from a first reading of the events. */
  histogram(name: string, formula: string, options?: AxisOptions & HistogramOptions): Analysis;
  histogram(
    name: string,
    formulas: readonly [string, string],
    options?: { readonly x?: AxisOptions; readonly y?: AxisOptions } & HistogramOptions,
  ): Analysis;
  histogram(name: string, formula: string | readonly string[], options: object = {}): Analysis {
    const isPair = Array.isArray(formula);
    checkOptions("histogram", options, [...(isPair ? ["x", "y"] : AXIS_OPTIONS), ...ENTRY_OPTIONS, "title"]);
    const { where, weight, title, x = {}, y = {}, ...axis } = options as Record<string, unknown>;
    const [formulas, axes] = isPair ? [formula, [x, y]] : [[formula], [axis]];
    return this.#then({ kind: "histogram", name, formulas, axes, where, weight, title });
  }

  /** The weighted sum of a formula's values. */
  sum(name: string, formula: string, options: EntryOptions = {}): Analysis {
    checkOptions("sum", options, ENTRY_OPTIONS);
    return this.#then({ kind: "sum", name, formula, where: options.where, weight: options.weight });
  }

  /** Adds the steps that `build` makes, as for a control region. Later steps see none of them. */
  branch(name: string, build: (chain: Analysis) => Analysis): Analysis {
    const inner: unknown = typeof build === "function" ? build(new Analysis()) : build;
    if (!(inner instanceof Analysis)) refuse("A branch", "a function that returns a chain", inner);
    return this.#then({ kind: "branch", name, steps: inner.#steps });
  }

  /** Reads the events once, in the order given, and fills everything. */
  run(events: Events | readonly Events[], options: RunOptions = {}): Promise<AnalysisResult> {
    return runAnalysis(this.#steps, events, options);
  }

  toJSON(): { nearfield_analysis: number; steps: unknown[] } {
    return { nearfield_analysis: VERSION, steps: this.#steps.map((step) => encode(step)) };
  }

  #then(...steps: unknown[]): Analysis {
    const longer = new Analysis();
    longer.#steps = [...this.#steps, ...steps.map(checkStep)];
    checkNames(longer.#steps);
    return longer;
  }
}

/** Starts a chain. */
export function analysis(): Analysis {
  return new Analysis();
}

/** JSON has no infinity or NaN, which edges and tables may hold, so there they are text. */
function converting(convert: (leaf: unknown) => unknown): (value: unknown, key?: string) => unknown {
  const visit = (value: unknown, key = ""): unknown => {
    if (Array.isArray(value)) return value.map((each) => visit(each, key));
    if (!isRecord(value)) return ["edges", "values", "outside"].includes(key) ? convert(value) : value;
    return Object.fromEntries(
      Object.entries(value).map(([name, each]) => [name, visit(each, key === "shifts" ? "" : name)]),
    );
  };
  return visit;
}

const encode = converting((leaf) =>
  typeof leaf === "number" && !Number.isFinite(leaf) ? String(leaf) : leaf,
);
const decode = converting((leaf) =>
  typeof leaf === "string" && /^(NaN|-?Infinity)$/.test(leaf) ? Number(leaf) : leaf,
);
