import type { Command } from "commander";
import { formatShape } from "../../core/shapes.ts";
import { addTextFlags, type InputFlags } from "../flags.ts";
import { isZarr, readDataset } from "../inputs.ts";
import { formatStatistics, statisticsOf } from "../statistics.ts";
import { printResult } from "../terminal.ts";

export function addInfo(program: Command): void {
  const command = program
    .command("info")
    .description("show the tree of a Zarr store, or the arrays, columns of events or points in a file")
    .argument(
      "<file>",
      "Zarr; HEALPix .fits; .npy, .npz, .csv, .tsv, .txt; .parquet, .arrow, .root; .ply, .pcd, .las, .laz or .xyz",
    )
    .option("--raw", "apply no CF masking or scaling to the statistics")
    .option("--json", "print the result as JSON");
  addTextFlags(command)
    .addHelpText("after", "\nExamples:\n  nearfield info rain.npy\n  nearfield info era5.zarr")
    .action(run);
}

async function run(file: string, flags: InputFlags & { json?: boolean }): Promise<void> {
  if (isZarr(file)) return (await import("../zarr/summary.ts")).showStore(file, flags);
  if (/\.(fits?|fts)(\.gz)?(:[^/\\]+)?$/i.test(file))
    return (await import("../sky/healpix.ts")).runHealpix("draw", file, { json: flags.json });
  const { describeRecords, describeNamedColumns } = await import("../descriptions.ts");
  const records = await describeRecords(file, flags);
  if (records) return printResult(flags.json, { file, ...records.result }, records.lines);
  const table = await describeNamedColumns(file, flags);
  // Text with columns of words or flags is a table, but no array.
  const dataset = await readDataset(file, flags).catch((error) =>
    table ? undefined : Promise.reject(error),
  );
  const arrays = Object.entries(dataset?.arrays ?? {}).map(([name, { shape, dtype, stored, data }]) => ({
    name,
    shape,
    dtype,
    stored,
    ...statisticsOf(data),
  }));
  const lines = arrays.flatMap((array) => [
    `${array.name}: ${formatShape(array.shape)} ${array.dtype} (stored as ${array.stored})`,
    `  ${formatStatistics(array)}`,
  ]);
  printResult(flags.json, { file, format: dataset?.format, arrays, ...table?.result }, [
    ...lines,
    ...(table?.lines ?? []),
  ]);
}
