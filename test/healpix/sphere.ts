import { pix2vec } from "nearfield/healpix";
import { valuesOf } from "../support/arrays.ts";

export const RADIANS = Math.PI / 180;
export const allPixels = (nside) => Int32Array.from({ length: 12 * nside ** 2 }, (_, n) => n);
export const vectorAt = (lon, lat) => [
  Math.cos(lat * RADIANS) * Math.cos(lon * RADIANS),
  Math.cos(lat * RADIANS) * Math.sin(lon * RADIANS),
  Math.sin(lat * RADIANS),
];
export const chord = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

/** Each pixel's centre as [x, y, z]. */
export async function centresOf(nside, order, pixels = allPixels(nside)) {
  const flat = await valuesOf(pix2vec(pixels, { nside, order, device: "wasm" }));
  return Array.from(pixels, (_, n) => [...flat.subarray(3 * n, 3 * n + 3)]);
}
