// How far a settled fit may be from the truth. Ground that has changed misleads all the points of a patch alike, and a
// robust fit sheds the pairs that would pull it back, so neither their number nor their stiffness tells.

import { times } from "../../core/numbers.ts";
import { SUMS } from "../kernels/pairs.ts";
import { composed, type Motion } from "../motion.ts";
import {
  type Equations,
  equationsOf,
  inner,
  type Mode,
  modesOf,
  motionOf,
  type Sums,
  solve,
  totalOf,
  unitsOf,
  weightedSum,
} from "./equations.ts";

/** The sums of the pairs after a motion, by patches, about the centre of the fit. */
export type Probe = (motion: Motion) => Promise<Sums[]>;

export interface Scatter {
  /** The variance along each of six motions, the surest first. */
  readonly modes: readonly Mode[];
  /** The standard error of a typical point's place. */
  readonly error: number;
  readonly stiffness: Equations["stiffness"];
}

/** The overlap is cut into so many regions. */
const REGIONS = 16;

/** A fit that is not drawn back at all counts as drawn back by this share of its stiffness. */
const LEAST_PULL = 0.02;

/** In tolerances. */
const NUDGE = 0.1;

/**
 * A jackknife over regions of the overlap, enlarged where the fit is drawn back only weakly from a nudge. That takes many
 * probes, for which a `few` of the points will do.
 */
export async function scatterOf(
  probes: Readonly<Record<"all" | "few", Probe>>,
  motion: Motion,
  { centre, lever }: Equations,
  tolerance: number,
): Promise<Scatter> {
  const regions = regionsOf(await probes.all(motion));
  const atRest = equationsOf(await probes.few(motion), centre, lever);
  const { stiffness } = atRest;
  const pulls = await pullsOf(probes.few, motion, atRest, NUDGE * tolerance);
  const steps = regions.map((_, left) => {
    const force = weightedSum(stiffness, solve(equationsOf(regions.toSpliced(left, 1), centre, lever)));
    return weightedSum(
      pulls.map(({ vector }) => vector),
      pulls.map(({ value, vector }) => inner(vector, force) / Math.max(value, LEAST_PULL)),
    );
  });
  const mean = weightedSum(
    steps,
    steps.map(() => 1 / REGIONS),
  );
  const departures = times(6, (n) => steps.map((step) => step[n] - mean[n]));
  // The mean is 0 unless the fit was to points, and stopped short of where the planes meet.
  const modes = modesOf(
    departures.map((a, n) =>
      departures.map((b, m) => (inner(a, b) * (REGIONS - 1)) / REGIONS + mean[n] * mean[m]),
    ),
  );
  const error = Math.sqrt(modes.reduce((sum, { value }) => sum + Math.abs(value), 0));
  return { modes, error, stiffness };
}

/** Runs of neighbouring patches, of about equal weight. */
function regionsOf(patches: readonly Sums[]): Sums[] {
  const [regions, whole] = [times(REGIONS, (): Sums[] => []), totalOf(patches)[SUMS.weight]];
  let before = 0;
  for (const patch of patches) {
    regions[Math.min(REGIONS - 1, Math.floor((REGIONS * before) / whole) || 0)].push(patch);
    before += patch[SUMS.weight];
  }
  return regions.map(totalOf);
}

/** Motions of unit stiffness, each with the share of it that remains once the points have found new pairs and weights. */
async function pullsOf(probe: Probe, motion: Motion, at: Equations, nudge: number): Promise<Mode[]> {
  const units = unitsOf(at);
  const slopesAfter = async (unit: readonly number[], by: number): Promise<number[]> => {
    const nudged = composed(motionOf(weightedSum([unit], [by]), at), motion);
    const { slope, weight } = equationsOf(await probe(nudged), at.centre, at.lever);
    return units.map((other) => (inner(other, slope) * weight) / (at.weight * by));
  };
  const pulls: number[][] = [];
  for (const unit of units)
    pulls.push(weightedSum([await slopesAfter(unit, nudge), await slopesAfter(unit, -nudge)], [0.5, 0.5]));
  return modesOf(pulls.map((row, a) => row.map((pull, b) => (pull + pulls[b][a]) / 2))).map(
    ({ value, vector }) => ({ value, vector: weightedSum(units, vector) }),
  );
}
