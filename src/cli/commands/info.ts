import type { Command } from "commander";
import { formatShape } from "../../core/shapes.ts";
import type { DecodeOptions } from "../../formats/dataset.ts";
import { addTextFlags } from "../flags.ts";
import { readDataset } from "../inputs.ts";
import { formatStatistics, statisticsOf } from "../statistics.ts";
import { printResult } from "../terminal.ts";

export function addInfo(program: Command): void {
  const command = program
    .command("info")
    .description("show the arrays in a file")
    .argument("<file>", ".npy, .npz, .csv, .tsv or .txt")
    .option("--json", "print the result as JSON");
  addTextFlags(command).addHelpText("after", "\nExample:\n  nearfield info rain.npy").action(run);
}

async function run(file: string, flags: DecodeOptions & { json?: boolean }): Promise<void> {
  const dataset = await readDataset(file, flags);
  const arrays = Object.entries(dataset.arrays).map(([name, { shape, dtype, stored, data }]) => ({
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
  printResult(flags.json, { file, format: dataset.format, arrays }, lines);
}
