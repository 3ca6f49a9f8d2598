// Timings as lines of text.
import { formatSeconds } from "../core/text.ts";
import type { Timing } from "./timing.ts";

const WIDTHS = [-31, -18, 10, 8, 10, 8];

function line(cells: readonly string[]): string {
  return cells
    .map((cell, n) => (WIDTHS[n] < 0 ? cell.padEnd(-WIDTHS[n]) : cell.padStart(WIDTHS[n])))
    .join(" ")
    .trimEnd();
}

export const TABLE_HEADER = line(["case", "by", "median", "GB/s", "M items/s", "of roof"]);

export function tableRow(timing: Timing & { readonly shareOfRoof?: number }): string {
  const { seconds, gigabytesPerSecond, itemsPerSecond, shareOfRoof } = timing;
  const share = shareOfRoof === undefined ? "" : `${Math.round(100 * shareOfRoof)}%`;
  return line([
    timing.case,
    timing.by,
    formatSeconds(seconds),
    gigabytesPerSecond.toFixed(1),
    (itemsPerSecond / 1e6).toFixed(itemsPerSecond < 1e8 ? 2 : 0),
    share,
  ]);
}
