// Each lane holds a direction, and sweeps a run of others for those within a distance.
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { Position } from "../../engine/language/memory.ts";
import { convert } from "../../engine/language/values.ts";
import { type Runs, sweep } from "../../engine/primitives/segments/sweep.ts";
import { type Direction, deltaR2 } from "../kinematics.ts";

export interface Nearness {
  /** η and φ, as `read` gives them too. */
  readonly own: readonly Value[];
  /** The square of the cut, in the type to compute in. */
  readonly reach: Value;
  readonly runs: Runs;
  read(at: Position): Value[];
}

/** The place in its run of the nearest, the first on a tie, or -1. */
export function nearestWithin(k: Builder, { own, reach, runs, read }: Nearness): Value {
  const direction = ([eta, phi]: readonly Value[]): Direction => ({
    eta: convert(eta, reach.type),
    phi: convert(phi, reach.type),
  });
  const [least, nearest] = [k.variable(k.splat(reach)), k.variable(k.splat(f`int32(-1)`))];
  sweep(k, runs, read, (other, inside, local) => {
    const distance = deltaR2(direction(own), direction(other));
    const closer = f`${inside} && ${distance} < ${least}`;
    least.set(f`${closer} ? ${distance} : ${least}`);
    nearest.set(f`${closer} ? ${local} : ${nearest}`);
  });
  return nearest.get();
}

/** Up to this, a difference of angles wraps at most once. */
const NEAR_TURN = 9;

/**
 * Whether there is any. For float32 data on cores, float32 settles it with twice the lanes, unless the least distance
 * is too near the cut: Δφ is then off by at most 1e-6, and every other error is relative.
 */
export function anyWithin(k: Builder, search: Nearness, isFloat32: boolean): Value {
  const {
    own: [eta, phi],
    reach,
    runs,
    read,
  } = search;
  if (!isFloat32 || !k.target.exactFloats) return f`${nearestWithin(k, search)} >= 0`;
  // Floats that are not negative order as their bits do, with NaN last.
  const [least, widest] = [Infinity, 0].map((first) => k.variable(k.splat(f`bitcast(float32(${first}))`)));
  sweep(k, runs, read, ([otherEta, otherPhi], inside) => {
    const turn = f`abs(${phi} - ${otherPhi})`;
    const distance = f`(${eta} - ${otherEta}) ** 2 + least(${turn}, ${2 * Math.PI} - ${turn}) ** 2`;
    least.set(f`min(${least}, bitcast(${distance}) | (${inside} ? 0 : ~uint32(0)))`);
    widest.set(f`max(${widest}, bitcast(${turn}))`);
  });
  const [found, cut] = [f`bitcast(${least})`, f`float32(${reach})`];
  const doubt = f`4e-6 * (${cut} + sqrt(${cut})) + 1e-11`;
  const close = k.variable(f`${found} < ${cut}`);
  k.if(f`any(!(abs(${found} - ${cut}) > ${doubt}) || !(bitcast(${widest}) <= ${NEAR_TURN}))`, () =>
    close.set(f`${nearestWithin(k, { ...search, runs: { ...runs, startOf: undefined } })} >= 0`),
  );
  return close.get();
}
