// Whether an alignment can be trusted. Iterative closest point always ends somewhere, and most wrong ends look settled.

import { clamp } from "../../core/numbers.ts";
import { plural } from "../../core/text.ts";
import { THICKNESSES } from "../kernels/pairs.ts";
import type { Coordinates } from "../lengths.ts";
import type { Motion } from "../motion.ts";
import { evenRows, takeCoordinates } from "../rows.ts";
import { type Equations, equationsOf, leastShare } from "./equations.ts";
import type { Job } from "./job.ts";
import { Mover, place } from "./surface.ts";
import { type Probe, type Scatter, scatterOf } from "./uncertainty.ts";

interface Ending {
  readonly motion: Motion;
  readonly steps: number;
  readonly isSettled: boolean;
  readonly equations: Equations;
  /** The stiffness of the freest motion over what noise would give it, at the level where that was greatest. */
  readonly firmness: number;
  /** The points that each of the sample stands for. */
  readonly weight: number;
  /** Of the last step. */
  readonly tolerance: number;
  readonly sample: Coordinates;
  probeOf(mover: Mover): Probe;
}

export interface Verdict {
  /** Why it cannot be trusted, if it cannot. */
  readonly doubt?: string;
  /** Known if nothing else is in doubt. */
  readonly scatter?: Scatter;
}

export const NO_OVERLAP = "The clouds do not overlap where they start.";

/** In spreads: how far off a point may be and agree, how far off it still counts against, and how near it coincides. */
const DISTANCE = { agrees: 0.25, counts: 6, coincides: 0.1 };

/** As a share of the smaller cloud. Clouds that only touch seem to overlap by a row of points. */
const LEAST_OVERLAP = 0.03;

/** A sampled sphere has a firmness of 3. Points that coincide need only be off a plane. */
const LEAST_FIRMNESS = { surfaces: 4, points: 0.1 };

/** Of the pairs that say something about a motion, the share that must agree with the result, for every motion. */
const LEAST_AGREEMENT = 0.31;

/** A cloud whose smoother parts are more curved than this, at every level, fills space and has no surface. */
const SOLID = 0.1;

/** The standard `error`, in spreads, beyond which a fit is no alignment. Points match to about half their spacing. */
export const LOOSE = {
  planes: { error: 0.125, doubt: "The surfaces differ too much, or are too sparse, to fix the motion." },
  points: { error: 0.3, doubt: "Drawn to points, it stopped short of where the surfaces meet. Try planes." },
};

/** A dense scan may be warped by more, so this share of the overlap's radius passes too, up to so many spreads. */
const SLIGHT = { share: 0.005, spreads: 0.5 };

const NUDGED_POINTS = 8192;

export async function judge(job: Job, mover: Mover, ending: Ending): Promise<Verdict> {
  const { motion, equations, sample, probeOf, tolerance, steps, isSettled } = ending;
  // A fit that holds some motions stands in for one that was judged already.
  if (job.allowed) return { doubt: isSettled ? undefined : stillMoving(steps) };
  const doubt = await doubtAbout(job, mover, ending);
  if (doubt) return { doubt };
  const few = await Mover.of(
    job.call,
    await place(job.call, takeCoordinates(sample, evenRows(sample.shape[0], NUDGED_POINTS))),
  );
  const scatter = await scatterOf({ all: probeOf(mover), few: probeOf(few) }, motion, equations, tolerance);
  few.release();
  const limit = LOOSE[job.toPlanes ? "planes" : "points"];
  const { spread } = job.levels[0].texture;
  const allowed = clamp(SLIGHT.share * equations.lever, limit.error * spread, SLIGHT.spreads * spread);
  const isLoose = Math.sqrt(scatter.modes[5].value) > allowed;
  return { scatter, doubt: isLoose ? limit.doubt : undefined };
}

function stillMoving(steps: number): string {
  return `It was still moving after ${plural(steps, "step")}.`;
}

async function doubtAbout(
  { levels, noise }: Job,
  mover: Mover,
  { motion, steps, isSettled, equations, firmness, weight }: Ending,
): Promise<string | undefined> {
  const [{ moving, fixed, texture }] = levels;
  const { spread } = texture;
  await mover.matchSurface(fixed, motion, DISTANCE.counts * spread);
  const { pairs, rmse } = await mover.tally();
  if (pairs === 0) return NO_OVERLAP;

  const { middle: centre, lever } = equations;
  const weighed = async (tolerance: number, roughness: number): Promise<Equations> =>
    equationsOf(await mover.sum(fixed, { toPlanes: true, centre, tolerance, roughness }), centre, lever);
  const [tight, loose] = [Math.max(THICKNESSES * noise, DISTANCE.agrees * spread), 1000 * spread];
  const agreement = leastShare(await weighed(tight, tight), await weighed(loose, tight)) || 0;
  const overlap =
    (weight * (await weighed(loose, loose)).weight) / Math.min(moving.shape[0], fixed.tree.count);
  const coincides = rmse < DISTANCE.coincides * spread;

  const doubts: [boolean, string][] = [
    [overlap < LEAST_OVERLAP, "The clouds hardly overlap."],
    [!isSettled, stillMoving(steps)],
    [
      !coincides && levels.every((level) => level.texture.curvature > SOLID),
      "The clouds have no surfaces, and their points do not coincide.",
    ],
    [
      firmness < LEAST_FIRMNESS[coincides ? "points" : "surfaces"],
      "The overlap leaves a motion free, as a plane, a cylinder or a sphere does.",
    ],
    [agreement < LEAST_AGREEMENT, "The surfaces do not agree where they overlap."],
  ];
  return doubts.find(([applies]) => applies)?.[1];
}
