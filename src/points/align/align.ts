import { checkChoice, checkInteger, checkPositive } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import type { OptionNames } from "../../core/options.ts";
import { operation } from "../../engine/arrays/call.ts";
import { roomFor } from "../../formats/points/assemble.ts";
import type { PointCloud } from "../../formats/points/cloud.ts";
import { extentOf } from "../../formats/points/extent.ts";
import { type Cloud, noteSkipped, withNotes } from "../cloud.ts";
import { checkProjected, frameFor, measure, ROUNDING } from "../lengths.ts";
import { composed, madeRigid, movePoints, STILL, scaling, shifting } from "../motion.ts";
import { checkMatrix, checkRigid, moved } from "../move.ts";
import { openClouds, type StepOptions } from "../step.ts";
import { type Extent, levelsOf } from "./levels.ts";
import { search } from "./search.ts";
import { Mover, place, textureOf } from "./surface.ts";

/** The options of `align`. `where` applies to both clouds. */
export interface AlignOptions extends StepOptions {
  /** The transform to start from, as 16 numbers by rows. The default is no motion. */
  readonly initial?: readonly number[];
  /** Whether a moving point is drawn to the `plane` at its nearest fixed point, as by default, or to that `point`. */
  readonly method?: "plane" | "point";
  /** A point nearer than this to the fixed cloud counts toward `fitness` and `rmse`. The default is about three times the distance between the fixed points. */
  readonly maxDistance?: number;
  /** The most steps at each level of coarseness: 100 by default. */
  readonly iterations?: number;
}

/** What `align` gives. Lengths are in the unit of x of the fixed cloud. */
export interface Alignment {
  /** The 16 numbers by rows that take `moving` onto `fixed`. They are for the coordinates as `moving` has them, in its units. */
  readonly transform: number[];
  /** `moving` after the transform, as `move` gives it. */
  readonly cloud: PointCloud;
  /** Whether it settled where the surfaces agree and hold every motion. If not, the transform is not to be trusted. */
  readonly converged: boolean;
  /** Why it did not converge, in a sentence. */
  readonly reason?: string;
  /**
   * How many of the six motions were left as they started: 0, unless two surveys in a coordinate system differ too much to
   * fix their place along the ground. A note of `cloud` then says so.
   */
  readonly held: number;
  /** How closely the surfaces fix the place of a typical point: twice its standard error. It is NaN after some failures. */
  readonly uncertainty: number;
  /** The share of the moving points that are matched: those within `maxDistance` of a fixed one. */
  readonly fitness: number;
  /** The root of the mean square of their distances to it, or NaN if there are none. */
  readonly rmse: number;
  /** As it was given or chosen. */
  readonly maxDistance: number;
  /** Steps at all the levels. */
  readonly iterations: number;
}

const OPTIONS: OptionNames = ["initial", "method", "maxDistance", "iterations", "where"];

/** In spreads of the fixed cloud. */
const USUAL_MATCH = 2;

const HELD =
  "The surfaces differ too much to fix their place along each other, so that was left as surveyed. The gap and the tilt between them were fitted.";

/**
 * Finds the rigid motion that takes `moving` onto `fixed`, by iterative closest point from coarse to fine. The clouds may
 * overlap in part, and start some degrees, or a tenth of their size, apart. Every scale is taken from the points.
 */
export function align(moving: Cloud, fixed: Cloud, options: AlignOptions = {}): Promise<Alignment> {
  return operation("align", options, OPTIONS, async (call, options) => {
    const initial = options.initial ? checkMatrix("initial", options.initial) : STILL;
    const toPlanes = checkChoice("method", options.method ?? "plane", ["plane", "point"]) === "plane";
    const mostSteps = checkInteger("iterations", options.iterations ?? 100, 1);
    if (options.maxDistance !== undefined) checkPositive("maxDistance", options.maxDistance);
    const given = await openClouds(
      call,
      { "the moving cloud": moving, "the fixed cloud": fixed },
      options.where,
      [3],
    );
    for (const [name, cloud] of Object.entries(given)) checkProjected("align", name, cloud);
    const { scales, notes } = frameFor(given);
    checkRigid("initial", initial, scales[0]);

    const [from, onto] = Object.entries(given).map(([name, cloud], n) => centred(name, cloud, scales[n]));
    const measured = await measure(call, { from: from.cloud, onto: onto.cloud });
    const rounding = [0, measured.rounding[1] + Math.max(from.rounding, onto.rounding)] as const;
    const [start, end] = [from, onto].map(({ middle }) =>
      middle.map((value, axis) => value + measured.origin[axis]),
    );
    const [toLengths, toOwn] = [scaling(scales[0]), scaling(scales[0], -1)];

    const { levels, spread } = await levelsOf(call, measured.clouds, rounding);
    const [finest] = levels;
    if (!(spread > 0))
      fail(
        "INVALID_ARGUMENT",
        "The fixed cloud has no surface to align to: its points are too few, all equal, or on a line.",
      );
    const whole = await place(call, finest.moving);
    const { thickness } = await textureOf(call, finest.moving, whole.tree, rounding);
    const noise = Math.max(finest.texture.thickness, thickness || 0);
    const { motion, steps, doubt, scatter, held } = await search(
      { call, levels, extent: onto.extent, noise, toPlanes, mostSteps },
      madeRigid(composed(shifting(end, -1), toLengths, initial, toOwn, shifting(start))),
      !options.initial && Object.values(given).every(({ crs }) => crs),
    );

    const { maxDistance = USUAL_MATCH * spread } = options;
    const mover = await Mover.of(call, whole);
    await mover.match(finest.fixed.tree, motion, maxDistance);
    const { pairs, rmse } = await mover.tally();
    const transform = [...composed(toOwn, shifting(end), motion, shifting(start, -1), toLengths)];
    const skipped = [whole.tree, finest.fixed.tree].reduce(
      (sum, { packed, count }) => sum + packed.size - count,
      0,
    );
    const cloud = withNotes(moved(given["the moving cloud"], transform, scales[0]), [
      ...notes,
      ...measured.notes,
      ...noteSkipped(skipped, "not used"),
      ...(held > 0 ? [HELD] : []),
    ]);
    const fitness = pairs / whole.tree.count;
    return {
      transform,
      cloud,
      converged: !doubt,
      ...(doubt && { reason: doubt }),
      held,
      uncertainty: 2 * (scatter?.error ?? Number.NaN),
      fitness,
      rmse,
      maxDistance,
      iterations: steps,
    };
  });
}

interface Centred {
  /** In one unit, from its middle. */
  readonly cloud: PointCloud;
  readonly middle: readonly number[];
  readonly extent: Extent;
  /** How far the file's own precision may have moved a point. */
  readonly rounding: number;
}

/** Each cloud has its own middle, so that float32 can hold it wherever the other lies. */
function centred(name: string, cloud: PointCloud, scales: readonly number[]): Centred {
  const own = extentOf(cloud) ?? fail("INVALID_ARGUMENT", `There are no points to align in ${name}.`);
  const [min, max] = [own.min, own.max].map((corner) => corner.map((value, axis) => value * scales[axis]));
  const middle = min.map((low, axis) => low / 2 + max[axis] / 2);
  const data = movePoints(
    cloud.data,
    composed(shifting(middle, -1), scaling(scales)),
    roomFor("float64", cloud.data.length),
  );
  return {
    cloud: { ...cloud, data, dtype: "float64", crs: undefined, units: undefined },
    middle,
    extent: [min.map((low, axis) => low - middle[axis]), max.map((high, axis) => high - middle[axis])],
    rounding: ROUNDING[cloud.dtype] * Math.max(...[...min, ...max].map(Math.abs)),
  };
}
