// Iterative closest point from coarse to fine.

import { THICKNESSES } from "../kernels/pairs.ts";
import type { Coordinates } from "../lengths.ts";
import { composed, type Motion, movePoints } from "../motion.ts";
import { type Equations, equationsOf, inner, modesOf, motionOf, type Sums, solve } from "./equations.ts";
import type { Job } from "./job.ts";
import { type Level, sampleNear } from "./levels.ts";
import { Mover, place } from "./surface.ts";
import { judge, NO_OVERLAP, type Verdict } from "./verdict.ts";

export interface Outcome extends Verdict {
  readonly motion: Motion;
  readonly steps: number;
}

/** `sample` is the moving points that a step uses. The last `tolerance`, and the step that counts as `settled`, are in spreads. */
const COARSE = { sample: 8192, tolerance: 0.15, settled: 0.01 };
const FINEST = { sample: 65_536, tolerance: 0.02, settled: 0.001 };

/** The first tolerance of a level, in spreads: for a rough start, for what a coarser level hands on, and for a close start. */
export const OPENING = { wide: 2, handedOn: 1, close: 0.1 };

/** The tolerance shrinks by this at each step. Pairs are sought within so many tolerances, or spreads. */
const [SHRINK, REACH] = [0.6, 3];

export async function descend(job: Job, initial: Motion, start: number, opening: number): Promise<Outcome> {
  let [motion, steps, firmness] = [initial, 0, 0];
  for (let depth = start; ; depth--) {
    const [level, stage] = [job.levels[depth], depth === 0 ? FINEST : COARSE];
    const { spread } = level.texture;
    const first = spread * (depth === start ? opening : OPENING.handedOn);
    const last = Math.max(stage.tolerance * spread, depth === 0 ? THICKNESSES * job.noise : 0);
    const { sample, weight } = sampleNear(
      level.moving,
      motion,
      job.extent,
      REACH * Math.max(first, spread),
      stage.sample,
    );
    if (sample.shape[0] === 0) return { motion, steps, doubt: NO_OVERLAP };

    const mover = await Mover.of(job.call, await place(job.call, sample));
    const course = { first, last, settled: stage.settled * spread, centre: middleOf(sample, motion) };
    const fit = await settle(job, level, mover, motion, course);
    [motion, steps] = [fit.motion, steps + fit.steps];
    firmness = Math.max(firmness, modesOf(fit.equations.stiffness)[0].value / fit.equations.noise);
    const probeOf = (some: Mover) => (nudged: Motion) =>
      pair(true, level, some, nudged, fit.equations.centre, last);
    const verdict =
      depth === 0 &&
      (await judge(job, mover, { ...fit, firmness, weight, tolerance: last, sample, probeOf }));
    mover.release();
    if (verdict) return { motion, steps, ...verdict };
  }
}

function middleOf({ data, shape: [count] }: Coordinates, motion: Motion): number[] {
  const mean = new Float64Array(3);
  for (let at = 0; at < data.length; at++) mean[at % 3] += data[at] / count;
  return [...movePoints(mean, motion)];
}

interface Course {
  /** The first tolerance, and the last. */
  readonly first: number;
  readonly last: number;
  /** A smaller step ends it. */
  readonly settled: number;
  readonly centre: readonly number[];
}

interface Fit {
  readonly motion: Motion;
  readonly steps: number;
  readonly isSettled: boolean;
  readonly equations: Equations;
}

async function pair(
  toPlanes: boolean,
  { fixed, texture: { spread } }: Level,
  mover: Mover,
  motion: Motion,
  centre: readonly number[],
  roughness: number,
): Promise<Sums[]> {
  await mover.matchSurface(fixed, motion, REACH * Math.max(roughness, spread));
  // Even on one surface, two clouds' points lie some way apart.
  const tolerance = toPlanes ? roughness : Math.max(roughness, spread / 2);
  return mover.sum(fixed, { toPlanes, centre, tolerance, roughness });
}

async function settle(job: Job, level: Level, mover: Mover, initial: Motion, course: Course): Promise<Fit> {
  let [motion, centre, tolerance] = [initial, course.centre, Math.max(course.first, course.last)];
  let [gain, earlier] = [1, [0, 0, 0, 0, 0, 0]];
  for (let steps = 1; ; steps++) {
    const equations = equationsOf(await pair(job.toPlanes, level, mover, motion, centre, tolerance), centre);
    const [step, isTight] = [solve(equations, job.allowed), tolerance === course.last];
    // Points that swap between two matches would rock the result for ever.
    if (isTight && inner(step, earlier) < 0) gain /= 2;
    const size = gain * Math.sqrt(inner(step, step));
    motion = composed(
      motionOf(
        step.map((part) => gain * part),
        equations,
      ),
      motion,
    );
    const isSettled = isTight && size < course.settled;
    if (isSettled || steps === job.mostSteps) return { motion, steps, isSettled, equations };
    // While it still moves far, the tolerance stays wide.
    if (size < tolerance / 8) tolerance = Math.max(course.last, tolerance * SHRINK);
    [centre, earlier] = [equations.middle, step];
  }
}
