import type { Command } from "commander";
import { addDeviceFlags, addTextFlags, addZarrOutputFlags, number, numbers, repeated } from "../flags.ts";
import { addJobFlags, addWorkFlag } from "../jobs/flags.ts";

const EXAMPLES = `
Jet_pt and Jet.pt are the same column. Muon_pt[1] has no value in an event with one muon, and fills no bin.
The arrays of an .npz file or a Zarr group are columns too, and a single array is x.

Examples:
  nearfield hist events.parquet Jet_pt --bins 100 --range 15,60 -o q2.json
  nearfield hist run*.root MET_pt --where "count(Jet.pt > 40) >= 2" --weight genWeight -o met.png
  nearfield hist events.parquet "(Muon[0] + Muon[1]).mass" --where "Muon.length == 2" --log-x --log-y -o mass.svg
  nearfield hist events.parquet good.eta --y good.pt --define "good = Jet[Jet.pt > 30]" -o map.png`;

export function addHist(program: Command): void {
  const command = program
    .command("hist")
    .description("histogram a formula over the events of Parquet, Arrow, ROOT or CSV files")
    .usage("FILE... FORMULA [options]")
    .argument("<arguments...>", "the files, and then the formula; FILE.root:TREE names a tree")
    .optionsGroup("Entries:")
    .option(
      "--where <formula>",
      "keep the events, or the objects, for which this is true; may be repeated",
      repeated,
    )
    .option("--weight <formula>", "the weight of each entry")
    .option("--define <name=formula>", "a name for later formulas; may be repeated", repeated)
    .option("--lumi-mask <file>", "keep the luminosity blocks that this JSON file certifies")
    .optionsGroup("Bins:")
    .option("--bins <n>", "the number of bins (default: 50, or one for each of a few whole numbers)", number)
    .option("--range <low,high>", "the default holds every value, and takes a second reading", numbers)
    .option("--edges <list>", "bins of any widths", numbers)
    .option("--log-x", "a logarithmic axis, with bins that are even on it")
    .option("--y <formula>", "a second axis")
    .option("--y-bins <n>", "as --bins", number)
    .option("--y-range <low,high>", "as --range", numbers)
    .optionsGroup("Output:")
    .option(
      "-o, --output <file>",
      ".json (UHI), .csv, .svg, .png, .npy, .npz or .zarr; may be repeated",
      repeated,
    )
    .option("--log-y", "a logarithmic vertical axis")
    .option("--log-z", "a logarithmic colour bar, with --y")
    .option("--density", "draw each bin divided by its width")
    .option("--title <text>", "the title")
    .option("--x-label <text>", "the default is the formula")
    .option("--y-label <text>", "the label of the vertical axis");
  addWorkFlag(addJobFlags(addDeviceFlags(addZarrOutputFlags(addTextFlags(command)))))
    .addHelpText("after", EXAMPLES)
    .action(async (args, flags) => (await import("../histogramming.ts")).runHist(args, flags));
}
