import { Argument, type Command, Option } from "commander";
import { DTYPES } from "../../core/dtypes.ts";
import {
  addDeviceFlags,
  addTextFlags,
  addZarrInputFlags,
  addZarrOutputFlags,
  number,
  repeated,
  words,
} from "../flags.ts";
import { addJobFlags, addWorkFlag } from "../jobs/flags.ts";

const MAP_EXAMPLES = `
Examples:
  nearfield map u=era5.zarr/u10 v=era5.zarr/v10 --formula "hypot(u, v)" -o speed.zarr
  nearfield map kelvin.npy --formula "x - zero" --param zero=273.15 -o celsius.npy`;

const REDUCE_EXAMPLES = `
Examples:
  nearfield reduce mean era5.zarr/t2m --axes time --skip-nan -o climate.zarr
  nearfield reduce max big.zarr --memory 256MiB`;

function addArrayFlags(command: Command): Command {
  command.option(
    "-o, --output <file>",
    ".zarr, s3://, .npy, .npz, .csv, .tsv or .txt; may be repeated",
    repeated,
  );
  return addJobFlags(addDeviceFlags(addTextFlags(addZarrOutputFlags(addZarrInputFlags(command)))));
}

export function addMap(program: Command): void {
  const command = program
    .command("map")
    .description("compute a formula of arrays, cell by cell")
    .argument(
      "<inputs...>",
      "NAME=FILE; or FILE, whose arrays keep their names from an .npz or a Zarr group and are otherwise x",
    )
    .requiredOption("--formula <formula>", "of the inputs' names, which broadcast as in NumPy")
    .option("--param <name=value>", "a number for the formula", repeated)
    .addOption(new Option("--dtype <type>", "the type of the result").choices(DTYPES));
  addArrayFlags(command)
    .addHelpText("after", MAP_EXAMPLES)
    .action(async (inputs, flags) => (await import("../jobs/arithmetic.ts")).runMap(inputs, flags));
}

export function addReduce(program: Command): void {
  const command = program
    .command("reduce")
    .description("take the sum, mean, standard deviation, least or greatest along axes")
    .addArgument(new Argument("<reduction>").choices(["sum", "mean", "std", "min", "max"]))
    .argument("<input>", "STORE.zarr/ARRAY, .npy, .npz, FILE.npz:NAME, .csv, .tsv or .txt")
    .option("--axes <list>", "the axes to reduce, from 0 or by name (default: all)", words)
    .option("--keep-dims", "leave the reduced axes in place, with one cell")
    .option("--skip-nan", "leave out NaN and missing values")
    .option("--ddof <n>", "std divides by the count less this (default: 0)", number);
  addWorkFlag(addArrayFlags(command))
    .addHelpText("after", REDUCE_EXAMPLES)
    .action(async (reduction, input, flags) =>
      (await import("../jobs/arithmetic.ts")).runReduce(reduction, input, flags),
    );
}
