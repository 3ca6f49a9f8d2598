// A Gaussian mean over the sphere, for maps in RING order. Lanes are neighbouring pixels of one ring, and each source
// within reach of any of them is offered to all, in the order of its index. One out of reach adds exactly 0, so the
// result does not depend on the number of lanes.
import type { FloatType } from "../../core/dtypes.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { forRuns } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import { factorial, polynomial } from "../../engine/language/math/basic.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import { constant, convert, convertInRange } from "../../engine/language/values.ts";
import { circleOf } from "./angles.ts";
import type { Pixels } from "./pixels.ts";

/** In standard deviations. What lies beyond is 0.03% of the weight. */
export const REACH = 4;

export interface Blur {
  readonly pixels: Pixels;
  /** Missing pixels hold 0 in both. */
  readonly values: KernelArray;
  readonly weights: KernelArray;
  /** Of the centres of pixels. */
  readonly x: KernelArray;
  readonly y: KernelArray;
  readonly target: KernelArray;
  /** The square of the chord that the Gaussian reaches, and the rings that this may span on each side. */
  readonly reach: Value;
  readonly rings: Value;
  /** The position in `target` of item 0. */
  readonly first: Value;
}

/** exp(-t × REACH² / 2) for t from 0 to 1, to 2e-6: a short series for an eighth of it, squared three times. */
function gaussian(t: Value): Value {
  const series = Array.from(
    { length: 7 },
    (_, n) => (Math.exp(-0.5) * (-(REACH ** 2) / 16) ** n) / factorial(n),
  );
  return [1, 2, 3].reduce((root) => f`${root} * ${root}`, polynomial(f`${t} - 0.5`, series));
}

export function blur(k: Builder, job: Blur): void {
  const { pixels, values, weights, x, y, target, reach, rings } = job;
  const type = target.dtype as FloatType;
  const real = (value: Value): Value => convert(value, type);
  const count = f`index(${pixels.count})`;
  const perReach = f`1 / ${reach}`;

  /** `length` pixels from `pixel`, all on the ring `ring`. */
  const blurRun = (base: Value, pixel: Value, ring: Value, along: Value, length: Value): void => {
    const span = k.span(pixel, f`${k.laneIndex} < ${length}`);
    const [ownX, ownY] = [x.load(span), y.load(span)];
    const circle = circleOf(pixels, ring, type);
    const [west, east] = [f`${along} - 1`, f`${along} + ${length} + 1`].map(
      (at) => f`${real(at)} / ${real(pixels.quarter(ring))}`,
    );
    const [origin, sum, total] = [0, 0, 0].map(() => k.variable(k.splat(constant(0, type))));

    k.for(f`max(1, ${ring} - ${rings})`, f`min(4 * ${pixels.n}, ${ring} + ${rings} + 1)`, (other) => {
      const { radius, z } = circleOf(pixels, other, type);
      const rise = f`(${z} - ${circle.z}) * (${z} - ${circle.z})`;
      const spare = f`1.01 * ${reach} - ${rise} - (${radius} - ${circle.radius}) * (${radius} - ${circle.radius})`;
      k.if(f`${spare} > 0`, () => {
        // The sine of half the reach in longitude, and a bound on that reach in right angles.
        const sine = f`sqrt(min(1, ${spare} / (4 * ${radius} * ${circle.radius})))`;
        const turns = f`${4 / Math.PI} * ${sine} * (1 + ${Math.PI / 2 - 1} * ${sine} * ${sine})`;
        const quarter = pixels.quarter(other);
        const size = f`4 * ${quarter}`;
        const [low, high] = [f`${west} - ${turns}`, f`${east} + ${turns}`].map((at) =>
          convertInRange(f`floor(${at} * ${real(quarter)})`, "int32"),
        );
        const width = f`min(${size}, ${high} - ${low} + 1)`;
        const first = f`${width} == ${size} ? 0 : ${low} < 0 ? ${low} + ${size} : ${low}`;
        const wrapped = f`max(0, ${first} + ${width} - ${size})`;
        const start = f`index(${pixels.indexOnRing({ ring: other, along: f`int32(0)` })})`;
        k.for(f`int32(0)`, width, (n) => {
          const at = f`${start} + index(${n} < ${wrapped} ? ${n} : ${first} + ${n} - ${wrapped})`;
          const [dx, dy] = [f`${ownX} - ${x.load(at)}`, f`${ownY} - ${y.load(at)}`];
          const t = f`(${dx} * ${dx} + ${dy} * ${dy} + ${rise}) * ${perReach}`;
          const weight = f`${t} < 1 ? ${weights.load(f`${base} + ${at}`)} * ${gaussian(t)} : 0`;
          // Summing differences from the first value that counts keeps a constant field exactly constant.
          const value = values.load(f`${base} + ${at}`);
          origin.set(f`${total} > 0 ? ${origin} : ${value}`);
          sum.set(f`${sum} + ${weight} * (${value} - ${origin})`);
          total.set(f`${total} + ${weight}`);
        });
      });
    });
    target.store(span.plus(base), f`${total} > 0 ? ${origin} + ${sum} / ${total} : NaN`);
  };

  forRuns(
    f`${job.first} + ${k.begin}`,
    f`${job.first} + ${k.end}`,
    [count, count],
    ([map, first], length) => {
      const [next, end] = [k.variable(first), f`${first} + ${length}`];
      k.while(
        () => f`${next} < ${end}`,
        () => {
          const pixel = next.get();
          const { ring, along } = pixels.ringPlaceOfIndex(pixel);
          const run = f`min(int32(min(${k.lanes}, ${end} - ${pixel})), 4 * ${pixels.quarter(ring)} - ${along})`;
          blurRun(f`${map} * ${count}`, pixel, ring, along, run);
          next.set(f`${pixel} + index(${run})`);
        },
      );
    },
  );
}
