// Turns a radius into the measure that searches compare, so that a target is in or out by the distance that is reported.
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import { bits, byPrecision } from "../../engine/language/math/format.ts";
import { bitcast } from "../../engine/language/values.ts";
import type { Metric } from "./metric.ts";

/** How many floats from its estimate the edge may lie: with a root that is rounded correctly, and with anything else. */
const SLACK = { root: 3, other: 24 };

/** The greatest measure whose distance is at most `radius`. It is finite, since Infinity stands for no target. */
export function lastWithin(metric: Metric, radius: Value): Value {
  const finite = f`min(${radius}, ${byPrecision(radius, 2 ** 63, 2 ** 511)})`;
  return approach(metric, finite, -1, (distance) => f`${distance} > ${finite}`);
}

/** The least measure whose distance is at least `radius`. */
export function firstBeyond(metric: Metric, radius: Value): Value {
  const finite = f`min(${radius}, ${byPrecision(radius, 2 ** 63, 2 ** 511)})`;
  const edge = approach(metric, finite, 1, (distance) => f`${distance} < ${finite}`);
  // A bound above 0 must stay so on a device that flushes small floats, or it would shut out even duplicates.
  return f`${radius} > 0 ? max(${edge}, ${byPrecision(radius, 2 ** -126, 2 ** -1022)}) : 0`;
}

/** Steps float by float while the distance `misses`. Halving would not do: a rounded arc need not rise with its chord. */
function approach(metric: Metric, radius: Value, step: 1 | -1, misses: (distance: Value) => Value): Value {
  if (metric.kind.norm !== "L2") return radius;
  const { k } = metric;
  const slack = k.target.exactFloats && !metric.kind.onSphere ? SLACK.root : SLACK.other;
  const edge = k.variable(f`max(${bits(metric.roughMeasure(radius))} - ${step * slack}, 0)`);
  const measure = (): Value => bitcast(edge.get(), radius.type);
  k.for(0, 2 * slack, () => {
    const goesOn = misses(metric.length(measure()));
    k.if(f`bitmask(${goesOn}) == 0`, () => k.break());
    edge.set(f`${goesOn} ? max(${edge} + ${step}, 0) : ${edge}`);
  });
  return measure();
}
