// Writes and reports the results of `healpix` and `regrid`: maps, lat-lon grids, points or padded faces.

import { copyInto, dtypeOf, newTypedArray } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { times } from "../../core/numbers.ts";
import { mapValues } from "../../core/records.ts";
import type { HostArray } from "../../core/source.ts";
import { SOLE_NAME } from "../../formats/dataset.ts";
import { isFits } from "../../formats/extensions.ts";
import { ARRAY_FORMATS, formatOfPath } from "../../formats/registry.ts";
import { refuseFormat } from "../../formats/sources.ts";
import { delimiterOf, spellNumber } from "../../formats/text/write.ts";
import { checkFitsOrder, encodeFits } from "../../healpix/files/fits.ts";
import { withNaN } from "../../healpix/files/map.ts";
import type { HealpixGrid } from "../../healpix/grid.ts";
import { checkCanWrite } from "../../io/files.ts";
import { toPng } from "../../plot/png.ts";
import { checkGlobe } from "../../plot/sky.ts";
import { colorOptions } from "../flags.ts";
import {
  checkArrayOutput,
  checkDistinct,
  holdsSeveral,
  isPng,
  type Output,
  writeOutputs,
} from "../outputs.ts";
import type { Report } from "../report.ts";
import { report } from "../report.ts";
import { formatSummary, summaryOf } from "../statistics.ts";
import { notice } from "../terminal.ts";
import { isZarrOutput } from "../zarr/locations.ts";
import type { Described, Result, SkyFlags, Surface } from "./inputs.ts";
import { draw } from "./pictures.ts";

/** What can be known of the outputs before the work is done. */
export async function checkOutputs(surface: Surface, { labels }: Described, flags: SkyFlags): Promise<void> {
  checkDistinct(flags.output ?? []);
  // Named so that a store is not written over the arrays that it was read from.
  const origins = mapValues(
    labels?.fields ?? {},
    ({ origin }) => ({ shape: [1], dtype: "uint8", origin }) as const,
  );
  for (const path of flags.output ?? []) {
    if (isZarrOutput(path)) await checkArrayOutput(path, origins, { overwrite: flags.overwrite });
    else if (isFits(path) && surface.kind !== "healpix")
      fail("INVALID_ARGUMENT", `${path} can hold only a HEALPix map. Use .npy, .npz or .zarr.`);
    else if (isFits(path) && surface.kind === "healpix") checkFitsOrder(surface.order);
    else if (isPng(path) && surface.kind === "points")
      fail("INVALID_ARGUMENT", "Values at points have no picture. Use .csv, .npz or .zarr.");
    else if (isPng(path)) checkGlobe("The picture", colorOptions(flags));
    else if (!formatOfPath(path)) refuseFormat(path, [...ARRAY_FORMATS, "zarr", "fits", "fits.gz", "png"]);
    if (!isZarrOutput(path)) await checkCanWrite(path);
  }
}

export async function writeResult(
  source: string,
  result: Result,
  flags: SkyFlags,
  run: Pick<Report, "device" | "seconds"> | undefined,
): Promise<void> {
  const { surface } = result;
  const outputs = flags.output ?? [];
  const files: Output[] = [];
  for (const path of outputs.filter((each) => !isZarrOutput(each))) {
    if (isPng(path)) files.push({ path, bytes: toPng(await draw(source, result, flags)) });
    else if (isFits(path))
      files.push({
        path,
        bytes: await encodeFits({ ...result, ...(surface as HealpixGrid) }, { gzip: /\.gz$/i.test(path) }),
      });
    else files.push(await arrayFile(path, result, flags));
  }
  for (const path of outputs.filter(isZarrOutput))
    await (await import("./stores.ts")).writeStore(path, result, flags);
  await writeOutputs(files, flags);
  report(flags, { ...describeResult(result), ...run, outputs, needsOutput: true });
}

export function describeResult({ surface, fields }: Result): Report {
  const arrays = Object.entries(fields).map(([name, field]) => summaryOf(name, withNaN(field)));
  const grid = surface.kind === "healpix" ? { nside: surface.nside, order: surface.order } : undefined;
  const place = grid ? `, nside ${grid.nside} in ${grid.order} order` : "";
  return { facts: { ...grid, arrays }, lines: arrays.flatMap((array) => formatSummary(array, place)) };
}

/** An archive has each field by name, with any coordinates. Other files have one array, so several are stacked. */
async function arrayFile(path: string, { surface, fields }: Result, flags: SkyFlags): Promise<Output> {
  const flat = (data: Float64Array): HostArray => ({ data, shape: [data.length] });
  const coordinates = "lon" in surface ? { lon: flat(surface.lon), lat: flat(surface.lat) } : undefined;
  const format = formatOfPath(path);
  if (surface.kind === "points" && (format === "csv" || format === "tsv"))
    return { path, bytes: table({ ...coordinates, ...mapValues(fields, withNaN) }, delimiterOf(format)) };
  const arrays: Result["fields"] = holdsSeveral(path)
    ? { ...fields, ...coordinates }
    : { [SOLE_NAME]: stacked(path, fields) };
  await checkArrayOutput(
    path,
    mapValues(arrays, ({ data, shape }) => ({ shape, dtype: dtypeOf(data) })),
    flags,
  );
  return { path, arrays };
}

function stacked(path: string, fields: Result["fields"]): HostArray {
  const [first, ...others] = Object.values(fields);
  if (others.length === 0) return first;
  if (
    others.some(({ data, shape }) => `${shape}` !== `${first.shape}` || dtypeOf(data) !== dtypeOf(first.data))
  )
    fail(
      "SHAPE_MISMATCH",
      `${path} holds one array, and the fields differ in shape or type. Use .npz, or choose with --field.`,
    );
  notice(`${path} has ${Object.keys(fields).join(", ")} along its first axis.`);
  const data = newTypedArray(dtypeOf(first.data), (others.length + 1) * first.data.length);
  for (const [n, field] of [first, ...others].entries()) copyInto(data, field.data, n * first.data.length);
  return { data, shape: [others.length + 1, ...first.shape] };
}

/** A row for each point, and a column for each map. */
function table(columns: Result["fields"], delimiter: string): Uint8Array {
  const rows = columns.lon.data.length;
  const parts = Object.entries(columns).flatMap(([name, { data }]) =>
    times(data.length / rows, (n) => ({
      name: data.length === rows ? name : `${name}_${n}`,
      data: data.subarray(n * rows),
    })),
  );
  // A spreadsheet would run a name that starts like a formula.
  const quoted = (name: string): string =>
    /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name)
      ? name
      : `"${name.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const lines = [
    parts.map(({ name }) => quoted(name)),
    ...times(rows, (row) => parts.map(({ data }) => spellNumber(data[row], dtypeOf(data)))),
  ];
  return new TextEncoder().encode(`${lines.map((cells) => cells.join(delimiter)).join("\n")}\n`);
}
