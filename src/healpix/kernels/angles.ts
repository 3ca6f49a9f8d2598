// Directions on the sphere, to and from pixels. Near a pole everything is measured from that pole, to keep its digits.
import type { FloatType } from "../../core/dtypes.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import { sinCosOfDegrees } from "../../engine/language/math/trigonometric.ts";
import { convert, convertInRange } from "../../engine/language/values.ts";
import type { Pixels, Place, RingPlace } from "./pixels.ts";

export interface Direction {
  readonly isSouth: Value;
  /** From the nearer pole, in degrees. */
  readonly polar: Value;
  /** East of longitude 0, in right angles from 0 up to 4. */
  readonly turns: Value;
}

export const DEGREES = 180 / Math.PI;

function wrapped(turns: Value): Value {
  const rest = f`${turns} - 4 * floor(0.25 * ${turns})`;
  return f`${rest} < 4 ? ${rest} : 0`;
}

export function directionOfLonLat(lon: Value, lat: Value): Direction {
  return { isSouth: f`${lat} < 0`, polar: f`90 - abs(${lat})`, turns: wrapped(f`${lon} / 90`) };
}

export function directionOfThetaPhi(theta: Value, phi: Value): Direction {
  const isSouth = f`${theta} > ${Math.PI / 2}`;
  const polar = f`(${isSouth} ? ${Math.PI} - ${theta} : ${theta}) * ${DEGREES}`;
  return { isSouth, polar, turns: wrapped(f`${phi} * ${2 / Math.PI}`) };
}

export function directionOfVector(x: Value, y: Value, z: Value): Direction {
  const polar = f`atan2(hypot(${x}, ${y}), abs(${z})) * ${DEGREES}`;
  return { isSouth: f`${z} < 0`, polar, turns: wrapped(f`atan2(${y}, ${x}) * ${2 / Math.PI}`) };
}

/** For a float that is not negative. */
export const floorOf = (value: Value): Value => convertInRange(value, "int32");

/** Rings lie at whole `ringsFromPole`, which runs up to 2 × nside at the equator. */
export function heightOf(n: Value, polar: Value): { inCap: Value; ringsFromPole: Value } {
  const half = sinCosOfDegrees(f`0.5 * ${polar}`).sine;
  const inCap = f`${half} < ${1 / Math.sqrt(6)}`;
  return {
    inCap,
    ringsFromPole: f`${n} * (${inCap} ? ${Math.sqrt(6)} * ${half} : 0.5 + 3 * ${half} * ${half})`,
  };
}

/** The pixel that holds a direction. */
export function placeAt(pixels: Pixels, { isSouth, polar, turns }: Direction): Place {
  const { n } = pixels;
  const side = convert(n, polar.type);
  const { inCap, ringsFromPole } = heightOf(side, polar);
  const quadrant = floorOf(turns);
  const east = f`${turns} - floor(${turns})`;
  // The edges of pixels lie on two families of lines, which run south-east and south-west.
  const down = f`0.5 * (${isSouth} ? 3 * ${side} - ${ringsFromPole} : ${ringsFromPole} - ${side})`;
  const rising = f`${inCap} ? ${east} * ${ringsFromPole} : ${east} * ${side} + ${down}`;
  const falling = f`${inCap} ? (1 - ${east}) * ${ringsFromPole} : ${east} * ${side} + (${side} - ${down})`;
  const most = f`${inCap} ? ${n} - 1 : 2 * ${n} - 1`;
  const [a, d] = [rising, falling].map((line) => f`clamp(${floorOf(line)}, 0, ${most})`);
  const belt = pixels.crossing(quadrant, a, d);
  return {
    face: f`${inCap} ? (${isSouth} ? 8 + ${quadrant} : ${quadrant}) : ${belt.face}`,
    x: f`${inCap} ? (${isSouth} ? ${a} : ${n} - 1 - ${d}) : ${belt.x}`,
    y: f`${inCap} ? (${isSouth} ? ${d} : ${n} - 1 - ${a}) : ${belt.y}`,
  };
}

/** A ring's distance from the axis, and its height over the equator. Ring 0 is the north pole. */
export function circleOf(pixels: Pixels, ring: Value, type: FloatType): { radius: Value; z: Value } {
  const { n } = pixels;
  const [m, side] = [convert(pixels.fromPole(ring), type), convert(n, type)];
  const inBelt = f`${convert(f`abs(${ring} - 2 * ${n})`, type)} / (1.5 * ${side})`;
  const drop = f`${m} * ${m} / (3 * ${side} * ${side})`;
  const [height, depth] = [
    f`${m} < ${side} ? 1 - ${drop} : ${inBelt}`,
    f`${m} < ${side} ? ${drop} : 1 - ${inBelt}`,
  ];
  return { radius: f`sqrt(${depth} * (1 + ${height}))`, z: f`${ring} > 2 * ${n} ? -${height} : ${height}` };
}

/** In degrees. */
export function longitudeOf(pixels: Pixels, { ring, along }: RingPlace, type: FloatType): Value {
  const [steps, stagger, quarter] = [along, pixels.stagger(ring), pixels.quarter(ring)].map((each) =>
    convert(each, type),
  );
  return f`90 * (${steps} + 0.5 * ${stagger}) / ${quarter}`;
}

export function directionOfCentre(pixels: Pixels, at: RingPlace, type: FloatType): Direction {
  const { radius, z } = circleOf(pixels, at.ring, type);
  return {
    isSouth: f`${z} < 0`,
    polar: f`atan2(${radius}, abs(${z})) * ${DEGREES}`,
    turns: f`${longitudeOf(pixels, at, type)} / 90`,
  };
}

export function vectorOf(pixels: Pixels, at: RingPlace, type: FloatType): Value[] {
  const { radius, z } = circleOf(pixels, at.ring, type);
  const { sine, cosine } = sinCosOfDegrees(longitudeOf(pixels, at, type));
  return [f`${radius} * ${cosine}`, f`${radius} * ${sine}`, z];
}
