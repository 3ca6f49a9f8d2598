// `searchsorted` as a kernel expression. The leading bits of a value pick a slot, a table gives the edges before that
// slot, and a fixed number of bisections, most often one, settles those within it. Nothing branches.

import {
  byteSize,
  copyInto,
  type DType,
  integerRange,
  isFloat,
  newTypedArray,
  type TypedArray,
} from "../core/dtypes.ts";
import { bitsOfFloat32 } from "../core/floats.ts";
import { clamp } from "../core/numbers.ts";
import type { Builder } from "../engine/language/builder.ts";
import { f } from "../engine/language/functions.ts";
import { registerType, type Value } from "../engine/language/ir.ts";
import { bits } from "../engine/language/math/format.ts";
import { comparable } from "../engine/language/math/order.ts";
import { convert, type Operand } from "../engine/language/values.ts";
import type { Constants } from "../engine/memory/constants.ts";
import { thresholdsOf } from "./thresholds.ts";

/** An int32 for a scalar or a vector of values. */
export type Search = (k: Builder, value: Value) => Value;

/**
 * Counts the sorted `edges` that are at most a value of `dtype`; those from `strictFrom` on count only if they are
 * below it. NaN gives their number.
 */
export function planSearch(
  constants: Constants,
  edges: TypedArray,
  dtype: DType,
  strictFrom = edges.length,
): Search {
  const type = registerType(dtype) as Exclude<DType, `${string}${8 | 16}`>;
  const real = byteSize(type) === 8 ? "float64" : "float32";
  const thresholds = thresholdsOf(edges, type, strictFrom);
  const slots = chooseSlots(thresholds, real);
  const steps = 32 - Math.clz32(slots.crowd);
  // Vectors gain from unrolling the bisections. Scalars loop, and so compile once for all edges.
  const loops = constants.target.vectorBytes === 0;
  constants.note(`search ${loops || steps}`);
  const depth = constants.number(steps, "int32");

  const padded = newTypedArray(type, thresholds.length + 2 ** steps);
  const beyond = isFloat(type) ? Number.NaN : integerRange(type)[1];
  padded.fill((byteSize(type) === 4 ? Number(beyond) : beyond) as never);
  copyInto(padded, thresholds);
  const [threshold, before] = [constants.table(padded), constants.table(slots.before)];
  const origin = constants.number(slots.origin, real);
  const wholes = [bitsOfFloat32(slots.least), bitsOfFloat32(slots.most), slots.shift];
  const [least, most, shift] = wholes.map((whole) => constants.number(whole, "int32"));
  const total = constants.number(isFloat(type) ? edges.length : thresholds.length, "int32");

  return (k, value) => {
    const x = convert(value, type);
    const distance = f`float32(${convert(x, real)} - ${origin(k)})`;
    const count = k.variable(
      before(k, f`(clamp(${bits(distance)}, ${least(k)}, ${most(k)}) - ${least(k)}) >> ${shift(k)}`),
    );
    const bisect = (stride: Operand): void => {
      const edge = threshold(k, f`${count} + (${stride} - 1)`);
      count.set(f`${count} + (${comparable(edge)} <= ${comparable(x)} ? ${stride} : 0)`);
    };
    if (loops) k.for(0, depth(k), (step) => bisect(f`1 << (${depth(k)} - 1 - ${step})`));
    else for (let stride = (2 ** steps) >> 1; stride > 0; stride >>= 1) bisect(stride);
    return isFloat(type) ? f`isNaN(${x}) ? ${total(k)} : ${count}` : f`min(${count}, ${total(k)})`;
  };
}

/** A value's slot is the leading bits of its distance from `origin`, as a float32 kept between two bounds. */
interface Slots {
  readonly origin: number;
  readonly least: number;
  readonly most: number;
  readonly shift: number;
  /** For each slot, the thresholds that lie before it. */
  readonly before: Int32Array;
  /** The most thresholds in one slot. */
  readonly crowd: number;
}

/** A distant origin gives slots of nearly equal width, and a near one gives slots that grow like a logarithm's. */
function chooseSlots(thresholds: TypedArray, real: DType): Slots {
  const round = real === "float32" ? Math.fround : Number;
  const points = new Float64Array(thresholds.length);
  for (let n = 0; n < points.length; n++) points[n] = round(Number(thresholds[n]));
  const [low, high] = [points.find(Number.isFinite) ?? 0, points.findLast(Number.isFinite) ?? 0];
  const origins = [1, 2 ** -5, 2 ** -12].map((share) => round(low - share * (high - low)));
  let best: Slots | undefined;
  for (const origin of [...origins.filter(Number.isFinite), 0]) {
    const slots = slotsFrom(points, origin, low, high);
    if (!best || slots.crowd < best.crowd) best = slots;
    if (best.crowd <= 1) break;
  }
  return best as Slots;
}

function slotsFrom(points: Float64Array, origin: number, low: number, high: number): Slots {
  // The bounds lie a little outside the edges, which leaves infinite edges slots of their own.
  const [least, most] = [0.875 * (low - origin), 1.125 * (high - origin)].map((bound) =>
    Math.fround(clamp(bound, 2 ** -100, 2 ** 127)),
  );
  const [lowest, range] = [bitsOfFloat32(least), bitsOfFloat32(most) - bitsOfFloat32(least)];
  const wanted = clamp(16 * points.length, 256, Math.max(4096, points.length));
  const shift = Math.max(0, Math.ceil(Math.log2(range / wanted)));
  const slotOf = (point: number, error: number): number =>
    clamp(bitsOfFloat32(clamp(point - origin, least, most)) + error - lowest, 0, range) >> shift;

  // A GPU may round the distance either way, so a threshold on the border of two slots belongs to both.
  const before = new Int32Array((range >> shift) + 1);
  let [passed, reached, crowd] = [0, 0, 0];
  for (let slot = 0; slot < before.length; slot++) {
    while (passed < points.length && slotOf(points[passed], 1) < slot) passed++;
    while (reached < points.length && slotOf(points[reached], -1) <= slot) reached++;
    before[slot] = passed;
    crowd = Math.max(crowd, reached - passed);
  }
  return { origin, least, most, shift, before, crowd };
}
