// The files that a search writes. All are checked before it starts.

import { basename, resolve, sep } from "node:path";
import { refuse } from "../../core/checks.ts";
import { dtypeOf, type TypedArray } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { publicLocation } from "../../core/secrets.ts";
import type { Shape } from "../../core/shapes.ts";
import type { HostArray } from "../../core/source.ts";
import { describe } from "../../core/text.ts";
import type { ArrayFormat } from "../../formats/dataset.ts";
import type { PointCloud } from "../../formats/points/cloud.ts";
import { formatOfPath } from "../../formats/registry.ts";
import { delimiterOf, encodePieces, spellNumber } from "../../formats/text/write.ts";
import { identityOf } from "../../io/disk/paths.node.ts";
import { checkCanWrite } from "../../io/files.ts";
import { colorOptions, openDevice } from "../flags.ts";
import { checkArrayOutput, checkDistinct, isPng, type Output, writeOutputs } from "../outputs.ts";
import { splitNamed } from "../parsers.ts";
import { notice } from "../terminal.ts";
import type { CloudFlags } from "./inputs.ts";

export interface Found {
  readonly indices: HostArray<Int32Array>;
  readonly distances: HostArray<Float32Array | Float64Array>;
  readonly queries: PointCloud;
  /** What the last distance of each query is called on a colour bar. */
  readonly label: string;
}

interface Target {
  readonly path: string;
  /** The arrays that it holds, if it is a file of arrays. */
  readonly names?: readonly ("indices" | "distances")[];
  readonly draw?: (found: Found) => Uint8Array | Promise<Uint8Array>;
  /** For a file that is written as it is made. */
  readonly save?: (found: Found) => Promise<void>;
}

export interface Planned {
  readonly paths: readonly string[];
  write(found: Found): Promise<void>;
}

/** `shape` is that of the indices. */
export async function planOutputs(
  sources: readonly string[],
  shape: Shape,
  flags: CloudFlags,
): Promise<Planned> {
  const title = sources.map((source) => basename(publicLocation(source))).join(" to ");
  const targets = (flags.output ?? []).map((target) => targetFor(target, { title, ...flags }));
  const paths = targets.map(({ path }) => path);
  checkPaths(paths, sources, flags);
  for (const { path, names } of targets) {
    const layouts = names?.map((name) => [name, { shape, dtype: name === "indices" ? "int32" : "float32" }]);
    await (layouts
      ? checkArrayOutput(path, Object.fromEntries(layouts), flags, ["ply", "las", "laz", "png"])
      : checkCanWrite(path));
  }
  const write = async (found: Found): Promise<void> => {
    const outputs: Output[] = [];
    for (const { path, names = [], draw } of targets.filter(({ save }) => !save))
      outputs.push(
        draw
          ? { path, bytes: await draw(found) }
          : { path, arrays: Object.fromEntries(names.map((name) => [name, found[name]])) },
      );
    for (const { save } of targets) await save?.(found);
    await writeOutputs(outputs, flags);
  };
  return { paths, write };
}

export function checkPaths(paths: readonly string[], sources: readonly string[], { view }: CloudFlags): void {
  if (view !== undefined && view.length !== 2) refuse("--view", "an azimuth and an elevation", view);
  checkDistinct(paths);
  const inputs = sources.map((source) => `${resolve(source.replace(/(\.npz):.*$|\[.*$/is, "$1"))}${sep}`);
  const files = sources.map(identityOf);
  for (const path of paths)
    if (inputs.some((input) => input.startsWith(resolve(path) + sep)) || files.includes(identityOf(path)))
      fail("INVALID_ARGUMENT", `${path} holds an input, which would be lost. Choose another file.`);
}

function targetFor(path: string, flags: CloudFlags): Target {
  const { name, value } = splitNamed(path);
  if (name === "indices" || name === "distances") return { path: value, names: [name] };
  if (/\.ply$/i.test(path)) return { path, draw: (found) => coloredCloud(found, flags) };
  if (/\.la[sz]$/i.test(path)) return { path, save: (found) => saveSurvey(path, found, flags) };
  if (isPng(path))
    return {
      path,
      draw: (found) => drawCloud(found.queries, lastDistances(found), { label: found.label, ...flags }),
    };
  const format = formatOfPath(path);
  if (format === "npy")
    fail(
      "INVALID_ARGUMENT",
      `${path} holds one array. Write indices=${path} or distances=${path}, or use .npz.`,
    );
  if (format && format !== "npz") return { path, draw: (found) => table(found, format) };
  return { path, names: ["indices", "distances"] };
}

function table({ indices, distances }: Found, format: ArrayFormat): Uint8Array {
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

async function coloredCloud(found: Found, flags: CloudFlags): Promise<Uint8Array> {
  const [{ pointColors }, { encodePoints }, { firstUnwritable }] = await Promise.all([
    import("../../plot/points.ts"),
    import("../../formats/points/save.ts"),
    import("../../formats/points/ply-write.ts"),
  ]);
  const distance = lastDistances(found);
  const colors = await pointColors(distance, colorOptions(flags));
  const kept = Object.entries(found.queries.attributes).filter(([name, values]) => {
    const value = firstUnwritable(values);
    if (value)
      notice(`left ${describe(name)} out of the PLY file, since no type of PLY keeps ${value} exactly.`);
    return !value;
  });
  return encodePoints(found.queries, { attributes: { ...Object.fromEntries(kept), distance }, colors });
}

async function saveSurvey(path: string, found: Found, flags: CloudFlags): Promise<void> {
  const { savePoints } = await import("../../formats/points/save.ts");
  const attributes = { ...found.queries.attributes, distance: lastDistances(found) };
  for (const note of (await savePoints(path, found.queries, { attributes, device: await openDevice(flags) }))
    .notes)
    notice(`${path}: ${note}`);
}

export async function drawCloud(
  cloud: PointCloud,
  values: TypedArray | undefined,
  flags: CloudFlags,
): Promise<Uint8Array> {
  const [{ pointsPicture }, { toPng }] = await Promise.all([
    import("../../plot/points.ts"),
    import("../../plot/png.ts"),
  ]);
  const view = flags.view && { azimuth: flags.view[0], elevation: flags.view[1] };
  return toPng(
    await pointsPicture(cloud, {
      ...colorOptions(flags),
      title: flags.title,
      label: flags.label,
      view,
      values,
    }),
  );
}
