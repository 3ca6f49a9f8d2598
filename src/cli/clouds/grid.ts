import { basename } from "node:path";
import { publicLocation } from "../../core/secrets.ts";
import { plural } from "../../core/text.ts";
import { saveGeoTiff } from "../../formats/geotiff/save.ts";
import { formatOfPath } from "../../formats/registry.ts";
import { checkCanWrite } from "../../io/files.ts";
import { type CloudGrid, type GridOptions, grid } from "../../points/grid.ts";
import { openDevice } from "../flags.ts";
import { checkArrayOutput, type Output, writeOutputs } from "../outputs.ts";
import { report, stopwatch } from "../report.ts";
import { formatNumber, notice } from "../terminal.ts";
import { isStoreOutput } from "../zarr/locations.ts";
import { checkPaths } from "./outputs.ts";
import { readInBatches, type StepFlags } from "./step-inputs.ts";

type GridFlags = StepFlags & Pick<GridOptions, "cell" | "value" | "attribute" | "fill">;

/** Stands for the grid while its extent is not known. */
const ONE = { shape: [1, 1], dtype: "float64" } as const;

const isTiff = (path: string): boolean => /\.tiff?$/i.test(path);
const isPicture = (path: string): boolean => /\.(png|svg)$/i.test(path);

export async function runGrid(source: string, flags: GridFlags): Promise<void> {
  const { cell, value, attribute, fill, where, output: paths = [] } = flags;
  checkPaths(paths, [source], flags);
  const planned = { [value === "count" ? value : (attribute ?? "z")]: ONE, x: ONE, y: ONE };
  for (const path of paths) {
    const arrays = formatOfPath(path) === "npz" ? planned : { values: ONE };
    await (isTiff(path) || isPicture(path)
      ? checkCanWrite(path)
      : checkArrayOutput(path, arrays, { ...flags, chunks: undefined, shards: undefined }, [
          "tif",
          "png",
          "svg",
        ]));
  }

  const [device, stop] = [await openDevice(flags), stopwatch()];
  const file = await readInBatches(
    source,
    flags,
    where !== undefined || attribute !== undefined || flags.columns !== undefined,
  );
  const result = await grid(file, { device, cell, value, attribute, fill, where });
  for (const note of result.notes) notice(note);
  await write(result, paths, { title: basename(publicLocation(source)), ...flags });

  const { values, west, north, count } = result;
  let [min, max, missing] = [Infinity, -Infinity, 0];
  for (let at = 0; at < values.data.length; at++) {
    const each = values.data[at];
    if (Number.isNaN(each)) missing++;
    if (each < min) min = each;
    if (each > max) max = each;
  }
  const [corner, ends] = [
    [west, north],
    [min, max],
  ].map((pair) => pair.map(formatNumber));
  report(flags, {
    facts: { points: file.count, kept: count, shape: values.shape, cell, west, north, min, max, missing },
    lines: [
      `${values.shape.join(" x ")} cells of ${cell} from ${plural(count, "point")}, with the north-west corner at (${corner.join(", ")})`,
      `${values.attributes.long_name}${min <= max ? ` from ${ends.join(" to ")}` : ""}, and ${plural(missing, "empty cell")}`,
    ],
    device: device.info,
    seconds: stop(),
    outputs: paths,
    needsOutput: true,
  });
}

async function write(result: CloudGrid, paths: readonly string[], flags: GridFlags): Promise<void> {
  const { values, crs } = result;
  const { name, data, shape, coords } = values;
  const files: Output[] = [];
  for (const path of paths.filter((path) => !isTiff(path) && !isStoreOutput(path))) {
    if (isPicture(path)) {
      const pictures = new (await import("../pictures.ts")).Pictures(flags, { shape, title: () => name });
      files.push({ path, bytes: await pictures.draw(path, name, values) });
      continue;
    }
    const hasCentres = formatOfPath(path) === "npz";
    const centres = hasCentres ? { x: coords.x, y: coords.y } : {};
    files.push({ path, arrays: { [name]: { data, shape }, ...(centres as object) } });
    if (crs || !hasCentres)
      notice(
        `${path} cannot hold ${hasCentres ? "the coordinate system" : "where the grid lies"}. GeoTIFF can.`,
      );
  }
  for (const path of paths.filter(isStoreOutput)) {
    const [{ heldField }, { saveStore }] = [
      await import("../chains/targets.ts"),
      await import("../chains/stores.ts"),
    ];
    const { data: _, ...labels } = values;
    await saveStore({ path, fields: { [name]: heldField(labels, values) } }, flags, {
      overwrite: flags.overwrite,
      device: flags.device,
    });
  }
  for (const path of paths.filter(isTiff))
    for (const note of (await saveGeoTiff(path, result)).notes) notice(`${path}: ${note}`);
  await writeOutputs(files, flags);
}
