// `nearfield hist`: turns the flags into a chain, runs it, and writes the histogram.
import { existsSync, realpathSync } from "node:fs";
import { extname, resolve } from "node:path";
import { checkWritable, readBytes, writeFiles } from "#disk";
import { type Analysis, analysis } from "../analysis/chain.ts";
import { fail, messageOf } from "../core/errors.ts";
import { describe, plural } from "../core/text.ts";
import { device as openDevice } from "../devices/device.ts";
import type { DecodeOptions } from "../formats/dataset.ts";
import { namingFile } from "../formats/paths.ts";
import { isTablePath } from "../formats/tables/open.ts";
import type { AxisOptions } from "../histogram/axis.ts";
import { parseFormula } from "../language/formula/parse.ts";
import { encodeHistogram, HISTOGRAM_FORMATS } from "../plot/histogram-file.ts";
import { histogramText } from "../plot/histogram-text.ts";
import { type DeviceFlags, splitNamed } from "./flags.ts";
import { notice, printResult, withProgress } from "./terminal.ts";

interface Flags extends DeviceFlags, DecodeOptions {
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
  const outputs = await checkOutputs(flags.output ?? [], flags.lumiMask ? [...files, flags.lumiMask] : files);
  const device = await openDevice(flags.device, { threads: flags.threads });
  const { delimiter, decimal, header, logX, logY, logZ, density, yLabel } = flags;
  const result = await withProgress(
    // Counting the events beforehand opens each file twice, which only a terminal makes worth while.
    (onProgress) =>
      chain.run(files, { device, delimiter, decimal, header, ...(process.stderr.isTTY && { onProgress }) }),
    "event",
  );

  const [histogram, noValue] = [result.histograms[NAME], result.noValue[NAME]];
  const style = { logX, logY, logZ, density, yLabel };
  const width = Math.max(40, Math.min(process.stdout.columns ?? 80, 160));
  const drawn = flags.json ? [] : histogramText(histogram, { ...style, width }).split("\n");
  const counts = [`${plural(result.events, "event")} in ${plural(files.length, "file")}`];
  for (const { events } of result.cutflow) counts.push(`${events} certified`);
  if (noValue > 0) counts.push(`${noValue} with no value`);
  const summary = {
    events: result.events,
    noValue,
    device: device.name,
    histogram: flags.json && histogram.toJSON(),
  };
  await writeFiles(
    outputs.map(({ path, format }) => ({ path, bytes: encodeHistogram(histogram, format, style) })),
  );
  for (const note of result.notes) notice(note);
  const paths = outputs.map(({ path }) => path);
  printResult(flags.json, { ...summary, outputs: paths }, [
    ...drawn,
    counts.join(", "),
    ...paths.map((path) => `wrote ${path}`),
  ]);
}

async function chainOf(formula: string, flags: Flags): Promise<Analysis> {
  let chain = analysis();
  for (const text of flags.define ?? []) {
    const [owner, { name, value }] = [
      /^\s*(\w+\.)?/.exec(text) as RegExpExecArray,
      splitNamed(text.replace(/^\s*\w+\./, "")),
    ];
    if (name === undefined)
      fail("INVALID_ARGUMENT", `--define must be like "ht = sum(Jet.pt)", but got ${describe(text)}.`);
    chain = chain.define((owner[1] ?? "") + name, value);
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
  const text = new TextDecoder().decode(await readBytes(path));
  return namingFile(path, () => {
    try {
      return chain.lumiMask(JSON.parse(text));
    } catch (error) {
      return fail("INVALID_FILE", messageOf(error), error);
    }
  });
}

type Format = (typeof HISTOGRAM_FORMATS)[number];

async function checkOutputs(
  paths: readonly string[],
  inputs: readonly string[],
): Promise<{ path: string; format: Format }[]> {
  const placeOf = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));
  const taken = new Map(inputs.map((path) => [placeOf(path), "an input, which would be lost"]));
  const outputs = [];
  for (const path of paths) {
    const format = HISTOGRAM_FORMATS.find((each) => extname(path).toLowerCase() === `.${each}`);
    const known = HISTOGRAM_FORMATS.map((each) => `.${each}`).join(", ");
    if (!format)
      fail("INVALID_ARGUMENT", `The format of ${path} is unknown: its name must end in one of ${known}.`);
    if (taken.has(placeOf(path))) fail("INVALID_ARGUMENT", `${path} is ${taken.get(placeOf(path))}.`);
    taken.set(placeOf(path), "named as an output twice");
    await checkWritable(path);
    outputs.push({ path, format });
  }
  return outputs;
}
