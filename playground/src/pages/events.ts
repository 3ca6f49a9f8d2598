import { analysis } from "nearfield/analysis";
import { openTable, type TableSource } from "nearfield/formats";
import { histogramSvg } from "nearfield/plot";
import { fileCode, fileOf, type Source } from "../files.ts";
import type { Page } from "../session.ts";
import { code } from "../ui/code.ts";
import { announce, Controls, range } from "../ui/controls.ts";
import { div, el } from "../ui/dom.ts";
import { formatCount, formatNumber } from "../ui/format.ts";
import { clamp } from "../ui/gestures.ts";

const SAMPLE = "simulated-events.parquet";
const MUON_COLUMNS = ["pt", "eta", "phi", "mass", "charge"].map((field) => `Muon_${field}`);
const DIMUONS = {
  quantity: "pairs(Muon).mass",
  cut: "Muon.length == 2 && Muon[0].charge != Muon[1].charge",
  span: "1, 300",
  logBins: true,
};

const settings = {
  source: SAMPLE as Source,
  suitedTo: SAMPLE as Source,
  ...DIMUONS,
  bins: 80,
  logCounts: true,
};

/** A formula for a column of any name. */
const quoted = (name: string): string => (/^[A-Za-z_]\w*$/.test(name) ? name : JSON.stringify(name));

function plotColumn(name: string): void {
  Object.assign(settings, { quantity: quoted(name), span: "", logBins: false });
}

/** Starts a new file off with something that it can show. */
function suit({ columns }: TableSource): void {
  const names = columns.map(({ name }) => name);
  if (names.length === 0) throw new Error("The file has no columns of numbers.");
  if (MUON_COLUMNS.every((name) => names.includes(name))) Object.assign(settings, DIMUONS);
  else {
    plotColumn((columns.find(({ dtype }) => dtype.startsWith("float")) ?? columns[0]).name);
    settings.cut = "";
  }
}

function rangeOf(span: string): [number, number] | undefined {
  if (!span) return undefined;
  const ends = span.split(/[\s,]+/).map(Number);
  if (ends.length !== 2 || ends.some(Number.isNaN))
    throw new Error("A range is two numbers, such as 0, 200, or nothing.");
  return [ends[0], ends[1]];
}

export const page: Page = {
  title: "Cut on events",
  summary: "Drop a file of collisions and type a cut. The formulas compile to a single pass.",

  start(session) {
    const { device, ui } = session;
    const picker = el("select", { ariaLabel: "Plot a column" });
    picker.onchange = () => {
      if (picker.selectedIndex === 0) return;
      plotColumn(picker.value);
      announce(picker);
    };
    ui.hint.append(
      "Try ",
      el("code", {}, "count(Jet.pt > 40) >= 2"),
      " as a cut, or plot ",
      el("code", {}, "sum(Jet.pt)"),
      ".",
    );

    const controls = new Controls(settings);
    ui.controls.append(
      controls.text("Cut", "cut", { placeholder: "Every event passes" }),
      controls.text("Quantity", "quantity"),
      div("control", picker),
      div(
        "row",
        controls.text("Range", "span", { placeholder: "All values" }),
        controls.slider("Bins", "bins", range(10, 200, 10)),
        controls.toggle("Log bins", "logBins"),
        controls.toggle("Log counts", "logCounts"),
      ),
      controls.file("source", SAMPLE, "ROOT, Parquet, Arrow or CSV", ui.root),
    );

    const open = session.stage(async (_, source: Source) => {
      const table = await openTable(await fileOf(source));
      if (settings.suitedTo !== source) suit(table);
      settings.suitedTo = source;
      const options = table.columns.map(({ name }) => new Option(name, name));
      picker.replaceChildren(new Option(`Or plot one of ${formatCount(options.length)} columns`), ...options);
      return table;
    });

    return async () => {
      const { signal } = session;
      const table = await open(settings.source);
      const { source, quantity, bins, span, logBins, logCounts } = settings;
      const cut = settings.cut || "true";
      const axis = { bins, range: rangeOf(span), log: logBins };
      const chain = analysis()
        .histogram("all", quantity, axis)
        .filter(cut, "cut")
        .histogram("passed", quantity, axis);
      const { histograms, cutflow, notes } = await session.timed(
        { count: table.rows, unit: "events", what: "to decode, cut and fill", repeat: true },
        () => chain.run(table, { device, signal }),
      );

      const style = { xLabel: quantity, scale: logCounts ? "log" : "linear", errorBars: false } as const;
      const width = clamp(ui.view.clientWidth, 420, 1200);
      const svg = histogramSvg(histograms, {
        ...style,
        width,
        height: Math.max(340, Math.round(0.6 * width)),
      });
      // histogramSvg escapes every label, so a formula stays text.
      ui.view.replaceChildren(new DOMParser().parseFromString(svg, "image/svg+xml").documentElement);
      if (quoted(picker.value) !== quantity) picker.selectedIndex = 0;

      const passed = cutflow[0].events;
      ui.showFacts(
        {
          [source === SAMPLE ? "Simulated events" : "Events"]: formatCount(table.rows),
          Passed: `${formatCount(passed)} (${formatNumber((100 * passed) / (table.rows || 1))}%)`,
          "Their entries": formatCount(histograms.passed.sum({ flow: true })),
          Stored: table.stored,
        },
        notes,
      );
      ui.showCode(code`import { analysis } from "nearfield/analysis";
import { histogramSvg } from "nearfield/plot";

${fileCode(source)}

const [quantity, axis] = [${quantity}, ${axis}];
const { histograms, cutflow } = await analysis()
  .histogram("all", quantity, axis)
  .filter(${cut}, "cut")
  .histogram("passed", quantity, axis)
  .run(file, { device: ${device.name} });

console.log(cutflow[0].events, "events passed");
document.body.innerHTML = histogramSvg(histograms, ${style});`);
      return undefined;
    };
  },
};
