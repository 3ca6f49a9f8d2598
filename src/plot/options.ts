import { checkChoice, checkOptions, refuse } from "../core/checks.ts";
import { COLORMAPS, type ColormapName } from "./colormaps.ts";

export type Range = readonly [low: number, high: number];

export interface HeatmapOptions {
  /** The default is viridis. */
  readonly colormap?: ColormapName;
  /** The values at the ends of the colour bar. The default spans the finite values. */
  readonly range?: Range;
  readonly title?: string;
  /** Written along the colour bar. */
  readonly label?: string;
  readonly scale?: "linear" | "log";
  /** Where row 0 is. The default is "upper". */
  readonly origin?: "upper" | "lower";
}

/** Options, checked and with their defaults. */
export type Style = Required<Omit<HeatmapOptions, "range">> & { readonly range: Range | undefined };

export function checkStyle(
  operation: string,
  options: HeatmapOptions,
  others: readonly string[] = [],
): Style {
  checkOptions(operation, options, ["colormap", "range", "title", "label", "scale", "origin", ...others]);
  const scale = checkChoice("scale", options.scale ?? "linear", ["linear", "log"]);
  return {
    colormap: checkChoice("colormap", options.colormap ?? "viridis", COLORMAPS),
    range: options.range === undefined ? undefined : checkRange(options.range, scale),
    title: checkText("title", options.title ?? ""),
    label: checkText("label", options.label ?? ""),
    scale,
    origin: checkChoice("origin", options.origin ?? "upper", ["upper", "lower"]),
  };
}

export function checkText(name: string, value: unknown): string {
  return typeof value === "string" ? value : refuse(name, "text", value);
}

export function checkRange(range: Range, scale: Style["scale"]): Range {
  if (!Array.isArray(range) || range.length !== 2 || !range.every(Number.isFinite) || range[0] >= range[1])
    refuse("range", "two finite numbers, the lower first", range);
  if (scale === "log" && range[0] <= 0) refuse("The range of a log scale", "above 0", range);
  return [range[0], range[1]];
}
