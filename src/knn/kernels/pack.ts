// Copies callers' points into slots, and notices any that a search cannot take.
import type { FloatType } from "../../core/dtypes.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { forRuns } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import { bits, formatOf } from "../../engine/language/math/format.ts";
import { sinCosOfDegrees } from "../../engine/language/math/trigonometric.ts";
import { constant, type Operand } from "../../engine/language/values.ts";
import { Axes, Clouds } from "./layout.ts";
import { declarePeriods, type SpaceSpec } from "./metric.ts";

/** Up to here, sums of squares stay finite. */
export const LARGEST_COORDINATE: Readonly<Record<FloatType, number>> = {
  float32: 2 ** 50,
  float64: 2 ** 500,
};

export interface PackSpec extends Omit<SpaceSpec, "norm"> {
  /** The rows and counts are there already. Otherwise every row is taken. */
  readonly selects: boolean;
}

/** Items are slots. */
export function packPoints(
  k: Builder,
  { dtype, fixedAxes, selects, onSphere, periodicAxes }: PackSpec,
): void {
  const axes = new Axes(k, fixedAxes);
  const into = new Clouds(k, "target", dtype, axes, "output");
  const [source, alarm] = [k.input("source", dtype), k.output("alarm", "int32")];
  const size = k.uniform("size", "index");
  const period = declarePeriods(k, dtype, periodicAxes);

  // As integers, NaN is larger than any number.
  const limit = constant(LARGEST_COORDINATE[dtype], dtype);
  const largest = k.variable(0, formatOf(limit).integer);
  const watched = (x: Value): Value => {
    largest.set(f`max(${largest}, ${bits(f`abs(${x})`)})`);
    return x;
  };

  forRuns(k.begin, k.end, [into.clouds, into.slots], ([cloud, first], length) => {
    const count = selects ? into.count(cloud) : size;
    if (!selects) k.if(f`${first} == 0`, () => into.rows.store(into.countAt(cloud), size));
    k.for(first, f`min(${first} + ${length}, ${count})`, (place) => {
      const slot = f`${into.firstSlot(cloud)} + ${place}`;
      const row = selects ? into.rows.load(slot) : place;
      const given = (axis: Operand): Value =>
        watched(source.load(f`(${cloud} * ${size} + ${row}) * ${onSphere ? 2 : axes.count} + ${axis}`));
      const put = (axis: Operand, x: Value): void => into.points.store(into.at(axis, slot), x);
      if (!selects) into.rows.store(slot, row);
      if (!onSphere) {
        axes.each((axis) => put(axis, period ? wrapped(given(axis), period(axis)) : given(axis)));
        return;
      }
      const latitude = given(1);
      watched(f`abs(${latitude}) > 90 ? Infinity : ${latitude}`);
      const [east, north] = [sinCosOfDegrees(f`rem(${given(0)}, 360)`), sinCosOfDegrees(latitude)];
      put(0, f`${north.cosine} * ${east.cosine}`);
      put(1, f`${north.cosine} * ${east.sine}`);
      put(2, north.sine);
    });
  });
  k.if(f`${largest} > ${bits(limit)}`, () => alarm.store(0, 1));
}

function wrapped(x: Value, period: Value): Value {
  return f`isFinite(${period}) ? mod(${x}, ${period}) : ${x}`;
}
