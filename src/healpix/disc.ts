import { checkFinite, isRecord, refuse } from "../core/checks.ts";
import { newTypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { operation } from "../engine/arrays/call.ts";
import { array } from "../engine/arrays/create.ts";
import type { NDArray } from "../engine/arrays/ndarray.ts";
import { checkGrid } from "./grid.ts";
import { DEGREES } from "./kernels/angles.ts";
import { convertPixels, type PixelListOptions } from "./lookups.ts";
import { checkAngles } from "./positions.ts";
import type { PixelType } from "./results.ts";
import { pixelTypeFor } from "./results.ts";

/** A round part of the sphere, in degrees. */
export interface Disc {
  /** Of its centre. */
  readonly lon: number;
  /** Of its centre. */
  readonly lat: number;
  /** Along the sphere. */
  readonly radius: number;
}

export interface QueryDiscOptions extends PixelListOptions {
  /** Takes every pixel that overlaps the disc, and a few that only come near it, rather than those centred in it. */
  readonly inclusive?: boolean;
}

/** No corner of a pixel is farther from its centre than this many radians over nside. */
const PIXEL_RADIUS = 1.0691;
const MOST_PIXELS = 2 ** 29;

/** The pixels whose centres lie within a disc, in rising order. */
export function queryDisc(disc: Disc, options: QueryDiscOptions): Promise<NDArray<PixelType>> {
  return operation("queryDisc", options, ["nside", "order", "dtype", "inclusive"], async (call, options) => {
    const { nside, order } = checkGrid(options.nside, options.order);
    if (!isRecord(disc)) refuse("The disc", "{ lon, lat, radius } in degrees", disc);
    const [lon, lat] = [checkFinite("lon", disc.lon), checkFinite("lat", disc.lat)];
    checkAngles("lat", [lat], -90, 90);
    if (!(checkFinite("radius", disc.radius) >= 0)) refuse("radius", "at least 0 degrees", disc.radius);
    const margin = options.inclusive ? PIXEL_RADIUS / nside : 0;
    const radius = Math.min(Math.PI, disc.radius / DEGREES + margin);
    const expected = 12 * (nside * Math.sin(radius / 2)) ** 2;
    if (expected > MOST_PIXELS)
      fail(
        "LIMIT_EXCEEDED",
        `The disc holds about ${expected.toPrecision(2)} pixels; the limit is ${MOST_PIXELS}. Use a smaller nside.`,
      );

    await call.open();
    const { device, signal } = call;
    const dtype = pixelTypeFor(call, nside, options.dtype);
    const runs = [...runsWithin(nside, lon, lat, radius)];
    const pixels = newTypedArray(
      dtype,
      runs.reduce((sum, [, length]) => sum + length, 0),
    );
    let filled = 0;
    for (const [first, length] of runs) {
      if (dtype === "int64") for (let n = 0n; n < length; n++) pixels[filled++] = first + n;
      else for (let n = Number(first), end = n + length; n < end; n++) pixels[filled++] = n;
    }
    if (order !== "RING") {
      const converted = await convertPixels(pixels, {
        nside,
        from: "RING",
        to: order,
        dtype: options.dtype,
        device,
        signal,
      });
      await converted.read({ into: pixels }).finally(() => converted.dispose());
      pixels.sort();
    }
    return array(pixels, { device }) as Promise<NDArray<PixelType>>;
  });
}

/** The disc's stretches of each ring, as first indices and lengths. Haversines keep small discs accurate. */
function* runsWithin(n: number, lon: number, lat: number, radius: number): Generator<[bigint, number]> {
  const theta = (90 - lat) / DEGREES;
  const haversine = (angle: number): number => Math.sin(angle / 2) ** 2;
  const fromPole = (angle: number): number => {
    const half = Math.sin(Math.max(0, angle) / 2);
    return n * (half < 1 / Math.sqrt(6) ? Math.sqrt(6) * half : 0.5 + 3 * half ** 2);
  };
  const ringAt = (angle: number): number =>
    angle <= Math.PI / 2 ? fromPole(angle) : 4 * n - fromPole(Math.PI - angle);
  const last = Math.min(4 * n - 1, Math.ceil(ringAt(theta + radius)));
  for (let ring = Math.max(1, Math.floor(ringAt(theta - radius))); ring <= last; ring++) {
    const m = Math.min(ring, 4 * n - ring);
    const polar = m < n ? 2 * Math.asin(m / n / Math.sqrt(6)) : Math.acos((2 * n - m) / (1.5 * n));
    const spare = haversine(radius) - haversine((ring > 2 * n ? Math.PI - polar : polar) - theta);
    if (spare < 0) continue;
    const [quarter, side] = [BigInt(Math.min(m, n)), BigInt(n)];
    const start =
      ring > 3 * n
        ? 12n * side ** 2n - 2n * quarter * (quarter + 1n)
        : 2n * quarter * (quarter - 1n) + 4n * side * (BigInt(ring) - quarter);
    const size = 4 * Number(quarter);
    const share = spare / (Math.sin(polar) * Math.sin(theta));
    const reach = share < 1 && radius < Math.PI ? (size * Math.asin(Math.sqrt(share))) / Math.PI : size;
    const centre = size * (lon / 360 - Math.floor(lon / 360)) - (m < n || (ring - n) % 2 === 0 ? 0.5 : 0);
    const west = Math.ceil(centre - reach);
    const length = Math.min(size, Math.floor(centre + reach) - west + 1);
    const first = (west + 2 * size) % size;
    if (first + length > size) yield [start, first + length - size];
    yield [start + BigInt(first), Math.min(length, size - first)];
  }
}
