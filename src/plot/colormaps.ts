import { TABLES } from "./colormap-tables.ts";

/** The colour maps. "blue-red" and "brown-teal" are diverging. */
export const COLORMAPS = Object.freeze([
  "viridis",
  "turbo",
  "magma",
  "inferno",
  "plasma",
  "cividis",
  "gray",
  "blue-red",
  "brown-teal",
] as const);

/** One of `COLORMAPS`. */
export type ColormapName = (typeof COLORMAPS)[number];

export type Color = readonly [red: number, green: number, blue: number];

export function isDiverging(name: ColormapName): boolean {
  return name === "blue-red" || name === "brown-teal";
}

/** The colour at a fraction of the way along a colour map. */
export function colorAt(name: ColormapName, fraction: number): Color {
  const level = Math.round(255 * fraction);
  if (name === "gray") return [level, level, level];
  const packed = Number.parseInt(TABLES[name].slice(6 * level, 6 * level + 6), 16);
  return [packed >> 16, (packed >> 8) & 255, packed & 255];
}

/** NaN is grey, except where grey is a value. */
export function missingColor(name: ColormapName): Color {
  return name === "gray" ? [214, 128, 148] : [160, 160, 160];
}
