// From a chain and the columns of a table to the passes that run it. Nothing here depends on the data's values.
import type { DType } from "../core/dtypes.ts";
import { planCells } from "../histogram/cells.ts";
import { Tallies } from "../histogram/tallies.ts";
import { Constants } from "../jagged/constants.ts";
import { planLumiMask } from "../jagged/lumi.ts";
import { planLookup } from "../jagged/table.ts";
import type { Builder } from "../language/builder.ts";
import type { Target, Value } from "../language/ir.ts";
import { axesOf, type Bound, bind, type Setting, variationsOf } from "./bind.ts";
import { arrayName, type Catalog } from "./formulas/names.ts";
import { COSTLY, type Node, nodesUnder, ownCost, withGraph } from "./graph.ts";
import { storedType } from "./kernels/evaluate.ts";
import type { Input, Pass } from "./kernels/pass.ts";
import { plan } from "./plan.ts";
import { type Plan, rootsOf, rootsOfFill } from "./stages.ts";
import { allSteps, type Step } from "./steps.ts";

export interface Compiled extends Pass {
  readonly bound: Bound;
  readonly constants: Constants;
  /** Everything that the kernel's code depends on. */
  readonly key: string;
  /** Roughly its instructions. */
  readonly size: number;
  readonly usesReals: boolean;
}

/** Past this size, variations are shared out among several kernels, which then compile side by side. */
const LARGEST_PASS = 60 * COSTLY;

/** Checks every formula, and names the columns and collections that the results depend on. */
export function discover(steps: readonly Step[], setting: Setting): { bound: Bound; used: Set<string> } {
  return withGraph(() => {
    const bound = bind(steps, variationsOf(steps), setting);
    const roots = [...bound.selections.map(({ verdict }) => verdict), ...bound.fills.flatMap(rootsOfFill)];
    const inputs = inputsOf(nodesUnder(roots), bound, setting.catalog);
    return { bound, used: new Set(inputs.map(({ column }) => column)) };
  });
}

export function compile(
  steps: readonly Step[],
  setting: Setting,
  target: Target,
  variations = variationsOf(steps),
): Compiled[] {
  const whole = withGraph(() => {
    const bound = bind(steps, variations, setting);
    return passOf(allSteps(steps), bound, plan(bound, target.schedule === "cores"), setting.catalog, target);
  });
  if (whole.size <= LARGEST_PASS || variations.length === 1) return [whole];
  const halves = [variations.slice(0, variations.length >> 1), variations.slice(variations.length >> 1)];
  const parts = halves.flatMap((half) => compile(steps, setting, target, half));
  // Variations of weights alone share nearly everything, and gain nothing by being parted.
  return parts.every(({ size }) => size > 0.8 * whole.size) ? [whole] : parts;
}

function passOf(
  steps: readonly Step[],
  bound: Bound,
  planned: Plan,
  catalog: Catalog,
  target: Target,
): Compiled {
  const perStage = planned.stages.map((stage) => nodesUnder(rootsOf(stage)));
  const nodes = new Set(perStage.flatMap((each) => [...each]));
  const real = target.has64Bit ? "float64" : "float32";
  const [constants, tallies] = [new Constants(target), new Tallies(target, bound.tallies)];
  const searches = new Map<Node, Search>();
  const planOnce = new Map<string, Search>();
  for (const each of nodes) {
    if (each.op !== "cell" && each.op !== "table") continue;
    const dtypes = each.args.map(({ type }) => storedType(type, real));
    const key = `${each.detail} ${dtypes}`;
    planOnce.set(key, planOnce.get(key) ?? searchFor(steps[Number(each.detail)], constants, dtypes));
    searches.set(each, planOnce.get(key) as Search);
  }
  const inputs = inputsOf(nodes, bound, catalog);
  const params = [...nodes].filter(({ op }) => op === "param").map(({ detail }) => String(detail));
  return {
    ...{ bound, plan: planned, inputs, params, real, constants, tallies, searches },
    key: `analysis ${constants.key} ${tallies.key} ${serialise([planned, inputs])}`,
    size: perStage.flatMap((each) => [...each]).reduce((sum, each) => sum + ownCost(each), 0),
    usesReals: [...nodes].some(({ type, op }) => type === "real" && op !== "constant"),
  };
}

type Search = (k: Builder, point: readonly Value[]) => Value;

function searchFor(step: Step, constants: Constants, dtypes: readonly DType[]): Search {
  if (step.kind === "histogram") return planCells(constants, axesOf(step), dtypes);
  if (step.kind === "lumiMask") {
    const isCertified = planLumiMask(constants, step.ranges, [dtypes[0], dtypes[1]]);
    return (k, [run, lumi]) => isCertified(k, run, lumi);
  }
  const { edges, values, outside } = step as Step & { kind: "table" };
  const table = {
    edges: edges.map((axis) => Float64Array.from(axis)),
    contents: Float64Array.from(values),
    fill: outside === "clamp" ? undefined : outside,
  };
  return planLookup(constants, table, dtypes, constants.target.has64Bit ? "float64" : "float32");
}

function inputsOf(nodes: ReadonlySet<Node>, { fills }: Bound, catalog: Catalog): Input[] {
  const details = (...ops: string[]): string[] =>
    [...nodes].filter(({ op }) => ops.includes(op)).map(({ detail }) => String(detail));
  const arrays = new Set(details("column", "field"));
  const values = [...catalog.columns.values()].flatMap(({ name, dtype, lengths }): Input[] =>
    (["content", "valid"] as const)
      .filter((part) => arrays.has(arrayName(name, part)))
      .map((part) => ({
        column: name,
        part,
        dtype: part === "valid" ? "uint8" : dtype,
        collection: lengths?.collection,
      })),
  );
  const collections = [
    ...details("length", "start", "place", "self"),
    ...fills.flatMap(({ collection }) => collection ?? []),
  ];
  return [
    ...[...new Set(collections)].map((column): Input => ({ column, part: "offsets", dtype: "int32" })),
    ...values,
  ];
}

/** Nodes are numbered as they are met, so that equal plans give equal text. */
function serialise(data: unknown): string {
  const numbers = new Map<unknown, number>();
  return JSON.stringify(data, (key, value) => {
    if (key === "selection" || key === "key") return undefined;
    if (key === "frame" || key === "into") return [value.id, value.list];
    if (typeof value === "number") return Object.is(value, -0) ? "-0" : String(value);
    if (!value?.anchors) return value;
    if (numbers.has(value)) return `#${numbers.get(value)}`;
    numbers.set(value, numbers.size);
    return [value.op, value.type, value.detail, value.args];
  });
}
