// The files that a search writes. All are checked before it starts, and none appears unless all can.
import { basename, resolve } from "node:path";
import { checkWritable, writeFiles } from "#disk";
import { refuse } from "../../core/checks.ts";
import { dtypeOf } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import type { HostArray } from "../../core/source.ts";
import { encode } from "../../formats/bytes.ts";
import type { FormatName } from "../../formats/dataset.ts";
import type { PointCloud } from "../../formats/points/cloud.ts";
import { formatOfPath } from "../../formats/registry.ts";
import { delimiterOf, encodePieces, spellNumber } from "../../formats/text/write.ts";
import { splitNamed } from "../flags.ts";
import type { CloudFlags } from "./inputs.ts";

export interface Found {
  readonly indices: HostArray<Int32Array>;
  readonly distances: HostArray<Float32Array | Float64Array>;
  readonly queries: PointCloud;
  /** What the last distance of each query is called on a colour bar. */
  readonly label: string;
}

type Encoder = (found: Found) => Uint8Array | Promise<Uint8Array>;

export interface Planned {
  readonly paths: readonly string[];
  write(found: Found): Promise<void>;
}

export async function planOutputs(sources: readonly string[], flags: CloudFlags): Promise<Planned> {
  if (flags.view !== undefined && flags.view.length !== 2)
    refuse("--view", "an azimuth and an elevation", flags.view);
  const title = sources.map((source) => basename(source)).join(" to ");
  const files = (flags.output ?? []).map((target) => fileFor(target, { title, ...flags }));
  const taken = sources.map((source) => resolve(source.replace(/(\.npz):.*$/is, "$1")));
  for (const { path } of files) {
    if (taken.includes(resolve(path)))
      fail(
        "INVALID_ARGUMENT",
        `${path} is an input or another output, and would be lost. Choose another file.`,
      );
    taken.push(resolve(path));
    await checkWritable(path);
  }
  return {
    paths: files.map(({ path }) => path),
    async write(found) {
      const encoded = [];
      for (const { path, encoder } of files) encoded.push({ path, bytes: await encoder(found) });
      await writeFiles(encoded);
    },
  };
}

function fileFor(target: string, flags: CloudFlags): { path: string; encoder: Encoder } {
  const { name, value } = splitNamed(target);
  const only = name === "indices" || name === "distances" ? name : undefined;
  const path = only ? value : target;
  if (!only && /\.ply$/i.test(path)) return { path, encoder: (found) => colouredCloud(found, flags) };
  if (!only && /\.png$/i.test(path)) return { path, encoder: (found) => picture(found, flags) };
  const format =
    formatOfPath(path) ??
    fail(
      "INVALID_ARGUMENT",
      `The format of ${path} is unknown: its name must end in .csv, .tsv, .txt, .npz, .npy, .ply or .png.`,
    );
  if (only) return { path, encoder: (found) => encode({ [only]: found[only] }, format) };
  if (format === "npz")
    return { path, encoder: ({ indices, distances }) => encode({ indices, distances }, format) };
  if (format === "npy")
    fail(
      "INVALID_ARGUMENT",
      `${path} holds one array. Write indices=${path} or distances=${path}, or use .npz.`,
    );
  return { path, encoder: (found) => table(found, format) };
}

function table({ indices, distances }: Found, format: FormatName): Uint8Array {
  const [gap, count, dtype] = [delimiterOf(format), indices.shape[1], dtypeOf(distances.data)];
  const header = ["query", "rank", "index", "distance"].join(gap);
  return encodePieces(indices.data.length, (n) => {
    const place = `${Math.floor(n / count)}${gap}${(n % count) + 1}`;
    return `${n === 0 ? `${header}\n` : ""}${place}${gap}${indices.data[n]}${gap}${spellNumber(distances.data[n], dtype)}\n`;
  });
}

/** NaN where there is no such neighbour. */
function lastDistances({ distances: { data, shape } }: Found): Float32Array | Float64Array {
  return data
    .filter((_, n) => (n + 1) % shape[1] === 0)
    .map((distance) => (distance < Infinity ? distance : Number.NaN));
}

function colourOptions({
  colormap,
  range,
  log,
}: CloudFlags): Pick<CloudFlags, "colormap" | "range"> & { scale?: "log" } {
  return { colormap, range, scale: log ? "log" : undefined };
}

async function colouredCloud(found: Found, flags: CloudFlags): Promise<Uint8Array> {
  const [{ pointColors }, { encodePoints }] = await Promise.all([
    import("../../plot/points.ts"),
    import("../../formats/points/ply-write.ts"),
  ]);
  const distance = lastDistances(found);
  const colors = await pointColors(distance, colourOptions(flags));
  return encodePoints(found.queries, { attributes: { ...found.queries.attributes, distance }, colors });
}

async function picture(found: Found, flags: CloudFlags): Promise<Uint8Array> {
  const [{ plotPoints }, { toPng }] = await Promise.all([
    import("../../plot/points.ts"),
    import("../../plot/png.ts"),
  ]);
  const view = flags.view && { azimuth: flags.view[0], elevation: flags.view[1] };
  const style = { ...colourOptions(flags), title: flags.title, label: found.label, view };
  return toPng(await plotPoints(found.queries, { ...style, values: lastDistances(found) }));
}
