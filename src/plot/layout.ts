// What all figures have in common, so that they look alike. Lengths are in pixels.
import type { Color } from "./colormaps.ts";
import { textWidth } from "./lettering.ts";

/** The heights of capitals. */
export const TEXT = { note: 9, tick: 11, label: 12, title: 15 };
export const MARGIN = 22;
export const TICK = 5;
export const GAP = 6;
export const BAR = { gap: 22, width: 18 };

export const INK: Color = [24, 26, 32];

/** The width of a side's ticks with their numbers, and of its label if it has one. */
export function roomFor(ticks: readonly { readonly label: string }[], label = ""): number {
  const widest = Math.max(0, ...ticks.map((tick) => textWidth(tick.label, TEXT.tick)));
  return TICK + GAP + widest + (label ? 2 * GAP + TEXT.label : 0);
}
