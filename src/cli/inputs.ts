// Reads the files that a command is given.
import { existsSync, realpathSync } from "node:fs";
import { convertData } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { describe, suggestion } from "../core/text.ts";
import type { Device } from "../devices/device.ts";
import type { Dataset, DecodeOptions, FileArray } from "../formats/dataset.ts";
import { loadAll } from "../formats/files.ts";
import { listNames } from "../formats/registry.ts";
import { notice } from "./terminal.ts";

const archivesRead = new Map<string, readonly string[]>();

/** Writing over an input is allowed, unless it is an archive that would lose arrays. */
export function checkNothingLost(path: string, written: readonly string[]): void {
  const lost =
    (existsSync(path) && archivesRead.get(realpathSync(path))?.filter((name) => !written.includes(name))) ||
    [];
  if (lost.length > 0)
    fail(
      "INVALID_ARGUMENT",
      `Writing ${path} would lose the input's ${listNames(lost)}. Choose another file.`,
    );
}

/** Reads `FILE`, or one array of it as `FILE.npz:NAME`. */
export async function readDataset(
  source: string,
  { delimiter, decimal, header }: DecodeOptions,
): Promise<Dataset> {
  const [, path = source, name] = (existsSync(source) ? null : /^(.*\.npz):(.+)$/is.exec(source)) ?? [];
  const dataset = await loadAll(path, { delimiter, decimal, header });
  for (const note of dataset.notes) notice(`${path}: ${note}`);
  if (dataset.format === "npz") archivesRead.set(realpathSync(path), Object.keys(dataset.arrays));
  if (name === undefined) return dataset;
  const names = Object.keys(dataset.arrays);
  if (!names.includes(name)) {
    fail(
      "INVALID_ARGUMENT",
      `${path} has no array ${describe(name)}.${suggestion(name, names) || ` It holds ${listNames(names)}.`}`,
    );
  }
  return { ...dataset, arrays: { [name]: dataset.arrays[name] } };
}

export function soleArray(source: string, { arrays }: Dataset): FileArray {
  const names = Object.keys(arrays);
  if (names.length === 1) return arrays[names[0]];
  return fail(
    "INVALID_ARGUMENT",
    `${source} holds ${listNames(names)}. Choose one, as in ${source}:${names[0] ?? "NAME"}.`,
  );
}

/** Reads fields for a device. Text has no dtype of its own, so where there is no float64 it is read as float32. */
export async function readFields(
  source: string,
  flags: DecodeOptions & { dtype?: string },
  device: Device,
): Promise<Dataset> {
  const dataset = await readDataset(source, flags);
  if (
    device.info.float64 ||
    flags.dtype !== undefined ||
    dataset.format === "npy" ||
    dataset.format === "npz"
  )
    return dataset;
  notice(`${source}: the text is read as float32, since ${device.name} has no float64.`);
  const [[name, array]] = Object.entries(dataset.arrays);
  return {
    ...dataset,
    arrays: { [name]: { ...array, dtype: "float32", data: convertData(array.data, "float32") } },
  };
}
