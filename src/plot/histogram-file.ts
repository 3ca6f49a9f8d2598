import { checkChoice } from "../core/checks.ts";
import type { Histogram } from "../histogram/histogram.ts";
import type { HistogramPictureOptions } from "./histogram-bins.ts";
import { histogramPicture, histogramSvg } from "./histogram-figure.ts";
import { toPng } from "./png.ts";

export const HISTOGRAM_FORMATS = ["json", "csv", "svg", "png"] as const;

/** The bytes of a file with this extension. Only pictures have a style. */
export function encodeHistogram(
  histogram: Histogram,
  format: (typeof HISTOGRAM_FORMATS)[number],
  style: HistogramPictureOptions = {},
): Uint8Array {
  if (checkChoice("A histogram's format", format, HISTOGRAM_FORMATS) === "png")
    return toPng(histogramPicture(histogram, style));
  const text =
    format === "svg"
      ? histogramSvg(histogram, style)
      : format === "csv"
        ? histogram.toCSV()
        : `${JSON.stringify(histogram)}\n`;
  return new TextEncoder().encode(text);
}
