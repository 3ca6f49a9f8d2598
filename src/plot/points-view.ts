// Chooses from where a cloud is seen, and projects it.
import type { ValueRange } from "./options.ts";

/** From where a cloud is seen, in degrees, with z up. */
export interface ViewAngles {
  /** At 0, x points to the right. */
  readonly azimuth: number;
  /** 90 looks straight down. */
  readonly elevation: number;
}

/** For each point, how far it lies to the right, upward, and toward the eye. */
export interface Projection {
  readonly right: Float64Array;
  readonly up: Float64Array;
  readonly near: Float64Array;
}

const FROM_ABOVE: ViewAngles = { azimuth: 0, elevation: 90 };

const MOST_SAMPLED = 20_000;

/** Some of the finite values among every `step`th from `first`, in order. */
export function sortedSample(values: ArrayLike<number>, first = 0, step = 1): Float64Array {
  const count = values.length / step;
  const sample: number[] = [];
  for (let n = 0; n < Math.min(count, MOST_SAMPLED); n++) {
    // The golden ratio keeps clear of a scanner's period.
    const row = count <= MOST_SAMPLED ? n : Math.floor(((n * 0.6180339887498949) % 1) * count);
    const value = values[first + row * step];
    if (Number.isFinite(value)) sample.push(value);
  }
  return Float64Array.from(sample).sort();
}

/** The range of all but a hundredth at either end, widened by up to `reach` of its length to take in more. */
export function robustRange(sorted: Float64Array, reach: number): ValueRange {
  if (sorted.length === 0) return [0, 0];
  const cut = sorted.length < 20 ? 0 : Math.ceil(sorted.length / 100);
  const [low, high] = [sorted[cut], sorted[sorted.length - 1 - cut]];
  const margin = high > low ? reach * (high - low) : Number.POSITIVE_INFINITY;
  const within = sorted.filter((value) => value >= low - margin && value <= high + margin);
  return [within[0], within[within.length - 1]];
}

/** Terrain is seen from the air, a scan that faces along z from the front, and anything else from the side. */
export function chooseView(data: ArrayLike<number>, dimensions: number): ViewAngles {
  if (dimensions < 3) return FROM_ABOVE;
  const [x, y, z] = [0, 1, 2].map((axis) => {
    const [low, high] = robustRange(sortedSample(data, axis, dimensions), 0);
    return high - low;
  });
  if (z === 0) return FROM_ABOVE;
  if (z < 0.4 * Math.min(x, y)) return { azimuth: x > y ? 20 : 70, elevation: 45 };
  return z < 0.8 * Math.min(x, y) ? FROM_ABOVE : { azimuth: x > y ? 30 : 60, elevation: 25 };
}

/** A point that is not finite has no finite place. Coordinates past the third are left out. */
export function project(
  data: ArrayLike<number>,
  dimensions: number,
  { azimuth, elevation }: ViewAngles,
): Projection {
  const count = data.length / dimensions;
  const [right, up, near] = [0, 1, 2].map(() => new Float64Array(count));
  const [sinAzimuth, cosAzimuth] = sineAndCosine(azimuth);
  const [sinElevation, cosElevation] = sineAndCosine(elevation);
  for (let n = 0; n < count; n++) {
    const x = data[n * dimensions];
    const y = data[n * dimensions + 1];
    const z = dimensions > 2 ? data[n * dimensions + 2] : 0;
    const away = y * cosAzimuth - x * sinAzimuth;
    right[n] = x * cosAzimuth + y * sinAzimuth + 0 * z;
    up[n] = away * sinElevation + z * cosElevation;
    near[n] = z * sinElevation - away * cosElevation;
  }
  return { right, up, near };
}

function sineAndCosine(degrees: number): [number, number] {
  const radians = (degrees * Math.PI) / 180;
  const exact = degrees % 90 === 0 ? Math.round : Number;
  return [exact(Math.sin(radians)), exact(Math.cos(radians))];
}
