// Which descents an alignment tries, and which of their ends it takes.

import { type Motion, movePoints } from "../motion.ts";
import { descend, OPENING, type Outcome } from "./descent.ts";
import { inner, weightedSum } from "./equations.ts";
import type { Job } from "./job.ts";
import { sampleNear } from "./levels.ts";
import { LOOSE } from "./verdict.ts";

export interface Found extends Outcome {
  /** How many of the six motions were left as they started. */
  readonly held: number;
}

/** With less stiffness than this, a motion slides the surfaces along each other, and only their relief resists it. */
const SLIDING = 0.15;

/** The start is kept only if it is within so many standard errors of the fit, and so many spreads. */
const CREDIBLE = { errors: 3, spreads: 2 };

/**
 * Coarse levels reach farthest, but may slide where the overlap is small. So if they fail, finer ones get to start.
 * `isSurveyed` says that the start was measured, and is no guess.
 */
export async function search(job: Job, initial: Motion, isSurveyed: boolean): Promise<Found> {
  const depths = new Set([1, 2, 3, Infinity].map((fewer) => Math.max(0, job.levels.length - fewer)));
  const starts = [...[...depths].map((depth) => [depth, OPENING.wide]), [0, OPENING.close]];
  const failures: Outcome[] = [];
  for (const [depth, opening] of starts) {
    const outcome = await descend(job, initial, depth, opening);
    if (!outcome.doubt) return { ...outcome, held: 0 };
    failures.push(outcome);
  }
  const kept = isSurveyed && job.toPlanes ? await withoutSliding(job, initial, failures) : undefined;
  return kept ?? { ...failures[0], held: 0 };
}

/** Where the relief has changed, a fit slides to hide the change. The survey's own position is then the better one. */
async function withoutSliding(
  job: Job,
  initial: Motion,
  failures: readonly Outcome[],
): Promise<Found | undefined> {
  const loose = failures.find((each) => each.scatter);
  if (!loose?.scatter) return undefined;
  const { scatter } = loose;
  const [{ moving, texture }] = job.levels;
  const allowed = scatter.modes
    .filter(
      ({ value, vector }) =>
        value < ((LOOSE.planes.error * texture.spread) / 10) ** 2 ||
        inner(vector, weightedSum(scatter.stiffness, vector)) > SLIDING,
    )
    .map(({ vector }) => vector);
  if (allowed.length === 0 || allowed.length === 6) return undefined;
  const { motion, steps, doubt } = await descend(
    { ...job, allowed },
    initial,
    job.levels.length - 1,
    OPENING.wide,
  );

  const { sample } = sampleNear(moving, motion, job.extent, texture.spread, 1024);
  const [kept, fitted] = [motion, loose.motion].map((each) => movePoints(sample.data, each));
  const apart = Math.sqrt(
    kept.reduce((sum, value, at) => sum + (value - fitted[at]) ** 2, 0) / sample.shape[0],
  );
  const isCredible = apart <= Math.min(CREDIBLE.errors * scatter.error, CREDIBLE.spreads * texture.spread);
  return isCredible && !doubt ? { motion, steps, scatter, held: 6 - allowed.length } : undefined;
}
