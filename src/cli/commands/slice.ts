import type { Command } from "commander";
import {
  addPictureFlags,
  addTextFlags,
  addZarrInputFlags,
  addZarrOutputFlags,
  number,
  repeated,
} from "../flags.ts";
import { addJobFlags, type JobFlags, mayBeJob } from "../jobs/flags.ts";
import type { SliceFlags } from "../zarr/slice.ts";

const EXAMPLES = `
A selection is what NumPy takes between square brackets, or terms by name. It applies after --sel.

Examples:
  nearfield slice era5.zarr/t2m "0, ::2, ::2" -o first.png
  nearfield slice era5.zarr/t --sel level=500,time=2020-07,lat=30:60 -o july.zarr
  nearfield slice era5.zarr --chunks time=-1,lat=32,lon=32 -o series.zarr
  nearfield slice big.npy --chunks 256,256 --shards 4096,4096 --codec blosc-zstd:5 -o big.zarr
  nearfield slice s3://bucket/run.zarr/sst "time=-1, lat=[10, 20], lon=:5"`;

export function addSlice(program: Command): void {
  const command = program
    .command("slice")
    .description("extract, draw, convert or rechunk a part of an array")
    .argument(
      "<input>",
      "a Zarr array or group (a folder, zip file, http(s):// or s3://), .npy, .npz or text",
    )
    .argument("[selection]", 'such as "0, ::2" or "time=0, lat=10:20" (default: everything)')
    .option(
      "-o, --output <file>",
      ".zarr, .zarr.zip, s3://, .npy, .npz, .csv, .tsv, .txt, .png or .gif; may be repeated",
      repeated,
    )
    .option("--dtype <type>", "convert to this type")
    .option("--threads <n>", "threads for the codecs; the default is every core", number)
    .option("--json", "print the result as JSON");
  // To the parser, a selection such as "-1, :" looks like a flag.
  const parse = command.parseOptions.bind(command);
  const isSelection = (word: string, n: number, all: string[]): boolean =>
    /^-\d/.test(word) && !/^(--(chunks|shards|range|at)|-o)$/.test(all[n - 1] ?? "");
  command.parseOptions = (words) =>
    parse(words.map((word, n) => (isSelection(word, n, words) ? ` ${word}` : word)));
  addJobFlags(addTextFlags(addPictureFlags(addZarrOutputFlags(addZarrInputFlags(command)))))
    .addHelpText("after", EXAMPLES)
    .action(async (input: string, selection: string | undefined, flags: SliceFlags & JobFlags) => {
      if (
        mayBeJob(input, flags) &&
        (await (await import("../jobs/slice.ts")).sliceAsJob(input, selection, flags))
      )
        return;
      await (await import("../zarr/slice.ts")).runSlice(input, selection, flags);
    });
}
