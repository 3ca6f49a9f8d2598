// The benchmark's results, on the page and as Markdown.
import { el, setProperties } from "../ui/dom.ts";
import { formatNumber, formatSeconds } from "../ui/format.ts";
import type { Timing } from "./benchmark-worker.ts";

/** One family on one device. */
export interface Section {
  title: string;
  readonly timings: Timing[];
  error?: string;
}

const COLUMNS = ["Case", "By", "Median", "M items/s", "GB/s", "Of the roof"];

const cellsOf = (timing: Timing): string[] => [
  timing.case,
  timing.by,
  formatSeconds(timing.seconds),
  formatNumber(timing.itemsPerSecond / 1e6),
  formatNumber(timing.gigabytesPerSecond),
  `${Math.round(100 * timing.shareOfRoof)}%`,
];

export function tableOf({ title, timings, error }: Section): HTMLElement {
  const rows = timings.map((timing) => {
    const row = el(
      "tr",
      {},
      ...cellsOf(timing).map((text, n) => (n ? el("td", {}, text) : el("th", { scope: "row" }, text))),
    );
    setProperties(row, { share: `${100 * Math.min(1, timing.shareOfRoof)}%` });
    return row;
  });
  const head = el("tr", {}, ...COLUMNS.map((name) => el("th", { scope: "col" }, name)));
  const table = el("table", {}, el("caption", {}, title), el("thead", {}, head), el("tbody", {}, ...rows));
  return el("div", {}, table, el("p", { className: "error", role: "alert" }, error ?? ""));
}

export function markdownOf(sections: readonly Section[]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  const tables = sections.map(({ title, timings, error }) => {
    const rows = [COLUMNS, COLUMNS.map((_, n) => (n < 2 ? "---" : "--:")), ...timings.map(cellsOf)];
    return [`**${title}**`, rows.map(line).join("\n"), error ?? []].flat().join("\n\n");
  });
  return `${[...tables, navigator.userAgent].join("\n\n")}\n`;
}
