// Directions on the sphere, to and from pixels. Near a pole everything is measured from that pole, to keep its digits.
import type { FloatType } from "../../core/dtypes.ts";
import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";
import { sinCosOfDegrees } from "../../language/math/trigonometric.ts";
import { convert, convertInRange } from "../../language/values.ts";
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
const floorOf = (value: Value): Value => convertInRange(value, "int32");

/** Rings lie at whole `ringsFromPole`, which runs up to 2 × nside at the equator. */
function heightOf(n: Value, polar: Value): { inCap: Value; ringsFromPole: Value } {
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

export interface Tap {
  readonly index: Value;
  readonly weight: Value;
}

/** The pixels north-west, north-east, south-west and south-east of a direction, with their bilinear weights. */
export function bilinearTaps(pixels: Pixels, { isSouth, polar, turns }: Direction): Tap[] {
  const { n } = pixels;
  const type = polar.type as FloatType;
  const { ringsFromPole } = heightOf(convert(n, type), polar);
  // A direction on a ring belongs with the rings from there southward.
  const inner = f`clamp(${floorOf(f`${isSouth} ? ceil(${ringsFromPole}) - 1 : ${ringsFromPole}`)}, 0, 2 * ${n})`;
  const [innerAngle, outerAngle] = [inner, f`${inner} + 1`].map((ring) => {
    const { radius, z } = circleOf(pixels, ring, type);
    return f`atan2(${radius}, ${z})`;
  });
  const outward = f`clamp((${polar} * ${1 / DEGREES} - ${innerAngle}) / (${outerAngle} - ${innerAngle}), 0, 1)`;
  const atPole = f`${inner} == 0`;

  const pair = (isInner: Value): Tap[] => {
    // The pole stands in for a ring 0, whose share goes equally to the four pixels of ring 1.
    const isPole = f`${isInner} && ${atPole}`;
    const fromPole = f`${isInner} && !${atPole} ? ${inner} : ${inner} + 1`;
    const ring = f`${isSouth} ? 2 * ${n} - ${fromPole} + 2 * ${n} : ${fromPole}`;
    const quarter = pixels.quarter(ring);
    const last = f`4 * ${quarter} - 1`;
    const steps = f`${turns} * ${convert(quarter, type)} - 0.5 * ${convert(pixels.stagger(ring), type)}`;
    const eastward = f`${steps} - floor(${steps})`;
    const before = convertInRange(f`floor(${steps})`, "int32");
    const west = f`${isPole} ? (${before} + 2) & 3 : ${before} < 0 ? ${last} : min(${before}, ${last})`;
    const share = f`${isPole} ? 0 : ${isInner} ? 1 - ${outward} : ${outward}`;
    const fromThePole = f`${atPole} ? 0.25 * (1 - ${outward}) : 0`;
    return [west, f`${west} == ${last} ? 0 : ${west} + 1`].map((along, side) => ({
      index: pixels.indexOnRing({ ring, along }),
      weight: f`${share} * ${side === 0 ? f`1 - ${eastward}` : eastward} + ${fromThePole}`,
    }));
  };
  return [...pair(f`!${isSouth}`), ...pair(isSouth)];
}
