import { refuse } from "../core/checks.ts";
import { convertData } from "../core/dtypes.ts";
import { type ArrayInput, acceptInput, type HostArray } from "../core/source.ts";
import { checkStillThere } from "../core/transfers.ts";
import { checkMatch, shapeOfCloud } from "./cloud.ts";
import { converted, frameOf, shareFrame } from "./frames.ts";

/** What `recenter` gives. */
export interface Recentered {
  /** The clouds in the order given, in one unit, less `origin`, as float32. */
  readonly clouds: HostArray<Float32Array>[];
  /** The middle of the box around all finite coordinates. */
  readonly origin: number[];
  /** No straight-line distance between two of the points has changed by more than this. */
  readonly errorBound: number;
}

/** Narrows clouds that lie far from zero, such as map coordinates, for a device that has no float64. */
export async function recenter(clouds: readonly ArrayInput[]): Promise<Recentered> {
  if (!Array.isArray(clouds) || clouds.length === 0)
    refuse("clouds", "a list of one or more arrays of points", clouds);
  const given = clouds.map((cloud, n) => acceptInput(`clouds[${n}]`, cloud));
  const shapes = given.map(({ shape }, n) => ({ ...shapeOfCloud(`clouds[${n}]`, shape), clouds: 1 }));
  if (shapes.every(({ shape }) => shape.length === 1))
    refuse("clouds", "a list of arrays of shape [P, D], as in recenter([points])", clouds);
  for (const shape of shapes) checkMatch(shape, shapes[0]);
  const { columns } = shapes[0];
  const framed = clouds.map((cloud, n) => ({ name: shapes[n].name, frame: frameOf(cloud) }));
  const { conversions } = shareFrame(framed, columns, { sphere: columns === 2 ? false : undefined });
  const all = await Promise.all(
    given.map(async ({ fetch }, n) => {
      const [data, conversion] = [await fetch(), conversions[n]];
      checkStillThere({ data, shape: given[n].shape });
      return conversion ? converted(data, conversion) : (convertData(data, "float64") as Float64Array);
    }),
  );

  const narrowed = all.map(({ length }) => new Float32Array(length));
  const origin: number[] = [];
  let squaredError = 0;
  for (let axis = 0; axis < columns; axis++) {
    let [low, high, error] = [Infinity, -Infinity, 0];
    for (const values of all) {
      for (let at = axis; at < values.length; at += columns) {
        if (!Number.isFinite(values[at])) continue;
        low = Math.min(low, values[at]);
        high = Math.max(high, values[at]);
      }
    }
    const middle = low <= high ? low / 2 + high / 2 : 0;
    for (const [n, values] of all.entries()) {
      for (let at = axis; at < values.length; at += columns) {
        narrowed[n][at] = values[at] - middle;
        error = Math.max(error, Math.abs(narrowed[n][at] - (values[at] - middle)) || 0);
      }
    }
    origin.push(middle);
    squaredError += (error + Math.max(0, high - low) * Number.EPSILON) ** 2;
  }
  // Both ends of a distance may have moved, in opposite directions.
  const errorBound = 2 * Math.sqrt(squaredError);
  return { clouds: narrowed.map((data, n) => ({ data, shape: [...given[n].shape] })), origin, errorBound };
}
