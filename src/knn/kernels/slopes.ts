// Gradients of distances. A link is a position in the array of indices, and has one term for each of its ends.
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { unravel } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import { exact } from "../../engine/language/math/basic.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import type { Operand } from "../../engine/language/values.ts";
import type { Declared } from "../../engine/memory/launch.ts";
import type { Resident } from "../../engine/memory/storage.ts";
import type { Add } from "../../engine/primitives/scatter-add/owners.ts";
import { Axes } from "./layout.ts";
import { Metric, type MetricArguments, type Point, periodsOf, type SpaceSpec } from "./metric.ts";

export type Links = {
  readonly indices: Resident;
  /** The queries' lengths, then the targets'. */
  readonly lengths: Resident;
  readonly clouds: number;
  /** In each cloud. */
  readonly queries: number;
  readonly targets: number;
  /** For each query. */
  readonly count: number;
};

export type Slopes = {
  readonly queries: Resident;
  readonly targets: Resident;
  /** One for each link. */
  readonly weights: Resident;
  readonly columns: number;
  readonly metric: MetricArguments;
};

/** The real links of a query, each with its target. Queries and targets are numbered through the whole batch. */
export function forLinks(
  k: Builder,
  { indices, lengths, clouds, queries, targets, count }: Declared<Links>,
  query: Value,
  body: (link: Value, target: Value) => void,
): void {
  const [cloud, row] = unravel(query, [clouds, queries]);
  const real = f`${row} < ${lengths.load(cloud)} ? min(${count}, ${lengths.load(f`${clouds} + ${cloud}`)}) : 0`;
  const first = f`${query} * ${count}`;
  k.for(first, f`${first} + ${real}`, (link) => {
    const index = indices.load(link);
    k.if(f`${index} >= 0`, () => body(link, f`${cloud} * ${targets} + ${index}`));
  });
}

/** Returns the function that adds one link's term to the gradient of its query, or takes it from its target's. */
export function termsOf(
  k: Builder,
  spec: SpaceSpec,
  { queries, targets, weights, columns, metric: numbers }: Declared<Slopes>,
  gradient: KernelArray,
  side: "query" | "target",
): Add {
  const axes = new Axes(columns, spec.fixedAxes);
  const metric = new Metric(k, spec, axes, { ...numbers, periods: [] });
  const period = periodsOf(k, numbers.periods);
  return (link, query, target) => {
    const at = (point: Value, axis: Operand): Value => f`${point} * ${axes.count} + ${axis}`;
    const apart: Point = (axis) => {
      const e = exact`${queries.load(at(query, axis))} - ${targets.load(at(target, axis))}`;
      return period
        ? f`isFinite(${period(axis)}) ? ${e} - ${period(axis)} * round(${e} / ${period(axis)}) : ${e}`
        : e;
    };
    const [slope, weight] = [metric.slope(apart), weights.load(link)];
    axes.each((axis) => {
      const [own, term] = [at(side === "query" ? query : target, axis), exact`${weight} * ${slope(axis)}`];
      gradient.store(
        own,
        side === "query" ? f`${gradient.load(own)} + ${term}` : f`${gradient.load(own)} - ${term}`,
      );
    });
  };
}
