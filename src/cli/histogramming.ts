// `nearfield hist`: turns the flags into a chain, runs it, and writes the histogram.
import { existsSync, realpathSync } from "node:fs";
import { extname } from "node:path";
import { checkWritable, readBytes } from "#disk";
import { type Analysis, analysis } from "../analysis/chain.ts";
import type { Events } from "../analysis/events.ts";
import type { AnalysisResult } from "../analysis/results.ts";
import { fail, messageOf } from "../core/errors.ts";
import type { HostArray } from "../core/source.ts";
import { describe, plural } from "../core/text.ts";
import { device as openDevice } from "../devices/device.ts";
import { namingFile } from "../formats/sources.ts";
import { isTablePath } from "../formats/tables/open.ts";
import { toText } from "../formats/text/lines.ts";
import type { AxisOptions } from "../histogram/axis.ts";
import type { Histogram } from "../histogram/histogram.ts";
import { parseFormula } from "../language/formula/parse.ts";
import { encodeHistogram, HISTOGRAM_FORMATS } from "../plot/histogram-file.ts";
import { histogramText } from "../plot/histogram-text.ts";
import { type InputFlags, type OutputFlags, splitNamed } from "./flags.ts";
import { isZarr, readDataset } from "./inputs.ts";
import { asksForJob, type JobFlags } from "./jobs/flags.ts";
import {
  checkArrayOutput,
  checkDistinct,
  holdsSeveral,
  type Named,
  type Output,
  writeOutputs,
} from "./outputs.ts";
import { notice, printResult, withProgress } from "./terminal.ts";

interface Flags extends JobFlags, InputFlags, OutputFlags {
  readonly where?: string[];
  readonly weight?: string;
  readonly define?: string[];
  readonly lumiMask?: string;
  readonly bins?: number;
  readonly range?: [number, number];
  readonly edges?: number[];
  readonly y?: string;
  readonly yBins?: number;
  readonly yRange?: [number, number];
  readonly output?: string[];
  readonly logX?: boolean;
  readonly logY?: boolean;
  readonly logZ?: boolean;
  readonly density?: boolean;
  readonly title?: string;
  readonly xLabel?: string;
  readonly yLabel?: string;
}

const NAME = "histogram";

export async function runHist(args: readonly string[], flags: Flags): Promise<void> {
  const [files, formula] = [args.slice(0, -1), args[args.length - 1]];
  if (
    files.length === 0 ||
    (existsSync(formula) && (isTablePath(formula) || /\.(csv|tsv|txt)$/i.test(formula)))
  )
    fail(
      "INVALID_ARGUMENT",
      "Give the files and then a formula, as in: nearfield hist events.parquet Jet_pt",
    );
  const chain = await chainOf(formula, flags);
  const paths = flags.output ?? [];
  await checkOutputs(paths, flags.lumiMask ? [...files, flags.lumiMask] : files, flags);
  const result = asksForJob(flags)
    ? await (await import("./jobs/hist.ts")).analyseAsJob(chain, files, flags)
    : await runHere(chain, files, flags);
  if (!result) return;

  const [histogram, noValue] = [result.histograms[NAME], result.noValue[NAME]];
  const { logX, logY, logZ, density, yLabel } = flags;
  const scaleOf = (isLog?: boolean): "log" | undefined => (isLog ? "log" : undefined);
  const style = { xScale: scaleOf(logX), yScale: scaleOf(logY), scale: scaleOf(logZ), density, yLabel };
  const width = Math.max(40, Math.min(process.stdout.columns ?? 80, 160));
  const drawn = flags.json ? [] : histogramText(histogram, { ...style, width }).split("\n");
  const counts = [`${plural(result.events, "event")} in ${plural(files.length, "file")}`];
  for (const { events } of result.cutflow) counts.push(`${events} certified`);
  if (noValue > 0) counts.push(`${noValue} with no value`);
  const summary = {
    events: result.events,
    noValue,
    device:
      flags.cluster === undefined
        ? (await openDevice(flags.device, { threads: flags.threads })).name
        : undefined,
    histogram: flags.json && histogram.toJSON(),
  };
  const outputs = paths.map((path): Output => {
    const format = formatOf(path);
    return format
      ? { path, bytes: encodeHistogram(histogram, format, style) }
      : { path, arrays: arraysOf(path, histogram) };
  });
  await writeOutputs(outputs, flags);
  for (const note of result.notes) notice(note);

  printResult(flags.json, { ...summary, outputs: paths }, [
    ...drawn,
    counts.join(", "),
    ...paths.map((path) => `wrote ${path}`),
  ]);
}

async function runHere(chain: Analysis, files: readonly string[], flags: Flags): Promise<AnalysisResult> {
  const events: Events[] = [];
  for (const file of files) events.push(await eventsIn(file, flags));
  const { delimiter, decimal, header, threads } = flags;
  const options = { device: await openDevice(flags.device, { threads }), delimiter, decimal, header };
  // Counting the events beforehand opens each file twice, which only a terminal makes worth while.
  return withProgress(
    (onProgress) => chain.run(events, process.stderr.isTTY ? { ...options, onProgress } : options),
    "event",
  );
}

async function chainOf(formula: string, flags: Flags): Promise<Analysis> {
  let chain = analysis();
  for (const text of flags.define ?? []) {
    const [before, owner = ""] = /^\s*(\w+\.)?/.exec(text) as RegExpExecArray;
    const { name, value } = splitNamed(text.slice(before.length));
    if (name === undefined)
      fail("INVALID_ARGUMENT", `--define must be like "ht = sum(Jet.pt)", but got ${describe(text)}.`);
    chain = chain.define(owner + name, value);
  }
  if (flags.lumiMask !== undefined) chain = await withLumiMask(chain, flags.lumiMask);

  const { bins, range, edges, y, weight, title } = flags;
  const options = { where: allOf(flags.where ?? []), weight, title };
  const x: AxisOptions = { bins, range, edges, log: flags.logX && !edges, label: flags.xLabel ?? formula };
  if (y !== undefined) {
    const second = { bins: flags.yBins, range: flags.yRange, log: flags.logY, label: flags.yLabel ?? y };
    return chain.histogram(NAME, [formula, y], { ...options, x, y: second });
  }
  if (flags.yBins !== undefined || flags.yRange || flags.logZ)
    fail("INVALID_ARGUMENT", "--y-bins, --y-range and --log-z need a second axis: --y FORMULA.");
  return chain.histogram(NAME, formula, { ...options, ...x });
}

/** Each is parsed alone first, so that no bracket can close in another. */
function allOf(conditions: readonly string[]): string | undefined {
  if (conditions.length < 2) return conditions[0];
  for (const condition of conditions) parseFormula(condition, { tables: true });
  return conditions.map((condition) => `(${condition})`).join(" && ");
}

async function withLumiMask(chain: Analysis, path: string): Promise<Analysis> {
  const bytes = await readBytes(path);
  return namingFile(path, () => {
    try {
      return chain.lumiMask(JSON.parse(toText(bytes)));
    } catch (error) {
      return fail("INVALID_FILE", messageOf(error), error);
    }
  });
}

/** Arrays of any shape are columns too. Smaller ones in the same file, such as coordinates, are left out. */
async function eventsIn(source: string, flags: Flags): Promise<Events> {
  if (!isZarr(source) && !/\.np[yz](:.+)?$/i.test(source)) return source;
  const { arrays, isNamed } = await readDataset(source, flags);
  const size = Math.max(...Object.values(arrays).map(({ data }) => data.length));
  const columns = Object.entries(arrays).filter(([, { data }]) => data.length === size);
  return Object.fromEntries(columns.map(([name, { data }]) => [isNamed ? name : "x", data]));
}

function formatOf(path: string): (typeof HISTOGRAM_FORMATS)[number] | undefined {
  return HISTOGRAM_FORMATS.find((format) => extname(path).toLowerCase() === `.${format}`);
}

/** As NumPy's `histogram` gives them, with no flow cells. */
function arraysOf(path: string, histogram: Histogram): Named<HostArray> {
  const shape = histogram.axes.map(({ bins }) => bins);
  const values = { data: histogram.values(), shape };
  if (!holdsSeveral(path)) return { values };
  const edges = histogram.axes.map(({ edges: data }, n) => [
    ["edges", "y_edges"][n],
    { data, shape: [data.length] },
  ]);
  return { values, variances: { data: histogram.variances(), shape }, ...Object.fromEntries(edges) };
}

async function checkOutputs(
  paths: readonly string[],
  inputs: readonly string[],
  flags: Flags,
): Promise<void> {
  checkDistinct(paths);
  const places = inputs.filter((path) => existsSync(path)).map((path) => realpathSync(path));
  const values = { shape: flags.y === undefined ? [1] : [1, 1], dtype: "float64" } as const;
  for (const path of paths) {
    if (existsSync(path) && places.includes(realpathSync(path)))
      fail("INVALID_ARGUMENT", `${path} is an input, which would be lost.`);
    if (formatOf(path)) await checkWritable(path);
    else await checkArrayOutput(path, { values }, flags, ", .json, .svg, .png");
  }
}
