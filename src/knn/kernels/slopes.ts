// Gradients of distances. Each point's sum has one owner, who adds its terms in the order of their links, so the
// bits are the same on every run. A link is a position in the array of indices.
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { unravel } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import { exact } from "../../engine/language/math/basic.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import type { Operand } from "../../engine/language/values.ts";
import { Heap } from "../../engine/primitives/sort/heap.ts";
import { Axes } from "./layout.ts";
import { declarePeriods, Metric, type Point, type SpaceSpec } from "./metric.ts";

class Links {
  readonly indices: KernelArray;
  readonly clouds: Value;
  readonly queries: Value;
  readonly targets: Value;
  readonly count: Value;
  /** The queries' lengths, then the targets'. */
  readonly #lengths: KernelArray;

  constructor(readonly k: Builder) {
    this.indices = k.input("indices", "int32");
    this.#lengths = k.input("lengths", "int32");
    [this.clouds, this.queries, this.targets, this.count] = k.uniforms("sizes", "index", 4);
  }

  /** The real links of a query, each with its target. Queries and targets are numbered through the whole batch. */
  ofQuery(query: Value, body: (link: Value, target: Value) => void): void {
    const [cloud, row] = unravel(query, [this.clouds, this.queries]);
    const real = f`${row} < ${this.#lengths.load(cloud)} ? min(${this.count}, ${this.#lengths.load(f`${this.clouds} + ${cloud}`)}) : 0`;
    const first = f`${query} * ${this.count}`;
    this.k.for(first, f`${first} + ${real}`, (link) => {
      const index = this.indices.load(link);
      this.k.if(f`${index} >= 0`, () => body(link, f`${cloud} * ${this.targets} + ${index}`));
    });
  }
}

/** Returns the function that adds one link's term to the gradient of its query, or takes it from its target's. */
function termsOf(
  k: Builder,
  spec: SpaceSpec,
  side: "query" | "target",
): (link: Value, query: Value, target: Value) => void {
  const axes = new Axes(k, spec.fixedAxes);
  const metric = new Metric(k, { ...spec, periodicAxes: 0 }, axes);
  const period = declarePeriods(k, spec.dtype, spec.periodicAxes);
  const [queries, targets, weights] = ["queries", "targets", "weights"].map((name) =>
    k.input(name, spec.dtype),
  );
  const gradient = k.output("gradient", spec.dtype);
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

/** Items are queries. */
export function queryGradients(k: Builder, spec: SpaceSpec): void {
  const [links, add] = [new Links(k), termsOf(k, spec, "query")];
  k.items((query) => links.ofQuery(query, (link, target) => add(link, query, target)));
}

/** For cores. Items are stretches of each cloud's targets, and each looks through all its cloud's links for its own. */
export function targetGradientsByScan(k: Builder, spec: SpaceSpec): void {
  const [links, add] = [new Links(k), termsOf(k, spec, "target")];
  const [stretches, stretch] = k.uniforms("stretches", "index", 2);
  k.items((item) => {
    const [cloud, place] = unravel(item, [links.clouds, stretches]);
    const first = f`${cloud} * ${links.targets} + ${place} * ${stretch}`;
    k.for(f`${cloud} * ${links.queries}`, f`(${cloud} + 1) * ${links.queries}`, (query) =>
      links.ofQuery(query, (link, target) =>
        k.if(f`${first} <= ${target} && ${target} < ${first} + ${stretch}`, () => add(link, query, target)),
      ),
    );
  });
}

/** For workgroups, in three steps. Items are queries: each counts its links at their targets, and later files them there. */
export function fileLinks(k: Builder, files: boolean): void {
  const links = new Links(k);
  const [counters, filed] = [k.output("counters", "int32"), files && k.output("filed", "int32")];
  k.items((query) =>
    links.ofQuery(query, (link, target) => {
      const place = counters.atomic("add", target, 1);
      if (filed) filed.store(place, link);
    }),
  );
}

/** Items are targets. `counters` now holds where each one's links end. */
export function targetGradientsByFile(k: Builder, spec: SpaceSpec): void {
  const add = termsOf(k, spec, "target");
  const [ends, filed] = [k.input("counters", "int32"), k.output("filed", "int32")];
  const [, , , count] = k.uniforms("sizes", "index", 4);
  k.items((target) => {
    const [first, end] = [f`${target} > 0 ? ${ends.load(f`max(${target} - 1, 0)`)} : 0`, ends.load(target)];
    new Heap(k, [filed], first, ([a], [b]) => f`${a} < ${b}`).sort(f`${end} - ${first}`);
    k.for(first, end, (place) => add(filed.load(place), f`div(${filed.load(place)}, ${count})`, target));
  });
}
