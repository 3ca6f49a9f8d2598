import { type Command, InvalidArgumentError, Option } from "commander";
import { METHODS } from "../../knn/method-names.ts";
import { COLORMAPS } from "../../plot/colormaps.ts";
import {
  addDeviceFlags,
  addTextFlags,
  addZarrInputFlags,
  addZarrOutputFlags,
  isNumber,
  number,
  numbers,
  repeated,
  words,
} from "../flags.ts";
import { addJobFlags } from "../jobs/flags.ts";

const CLOUD = ".ply, .pcd, .las, .laz, .xyz, .pts, .csv, .tsv, .txt, .npy, .npz or .zarr";

const KNN_EXAMPLES = `
Examples:
  nearfield knn scan.ply -k 9 -o neighbours.csv -o spacing.png
  nearfield knn stations.csv cities.csv -k 3 --max-distance 50000 -o nearest.npz
  nearfield knn survey.laz -k 8 --exclude-self --device webgpu --recenter -o distances=d.npy`;

const COMPARE_EXAMPLES = `
Example:
  nearfield compare after.las before.las -o change.ply -o change.png --range 0,0.5`;

export function addKnn(program: Command): void {
  const command = program
    .command("knn")
    .description("find each point's nearest neighbours")
    .argument("<queries>", CLOUD)
    .argument("[targets]", "the points to search among (default: the queries)")
    .option("-k <n>", "neighbours for each query (default: 1)", number)
    .option("--exclude-self", "a point is not its own neighbour")
    .option("--max-distance <d>", "only neighbours nearer than this count", number)
    .option("--squared", "write the squares of the distances");
  const formats =
    ".csv, .tsv, .txt, .npz, .zarr, indices=FILE.npy, distances=FILE.npy, or .ply or .png coloured by the last distance";
  addJobFlags(addCloudFlags(command, formats))
    .addHelpText("after", KNN_EXAMPLES)
    .action(async (queries, targets, flags) =>
      (await import("../clouds/knn.ts")).runKnn(queries, targets, flags),
    );
}

export function addCompare(program: Command): void {
  const command = program
    .command("compare")
    .description("measure how far apart two point clouds are")
    .argument("<a>", CLOUD)
    .argument("<b>", "the cloud to compare it with");
  addCloudFlags(command, "the distances from A to B: .ply or .png coloured by them, or any file of knn")
    .addHelpText("after", COMPARE_EXAMPLES)
    .action(async (a, b, flags) => (await import("../clouds/compare.ts")).runCompare(a, b, flags));
}

function numberOrInfinity(text: string): number {
  if (isNumber(text)) return Number(text);
  if (/^inf(inity)?$/i.test(text.trim())) return Infinity;
  throw new InvalidArgumentError("Expected a number, or inf.");
}

function addCloudFlags(command: Command, formats: string): Command {
  command
    .option("-p <norm>", "the Minkowski norm, from 1 to inf (default: 2)", numberOrInfinity)
    .option("--box <periods>", "the period of every axis, or of each, with inf for none", (text) =>
      words(text).map(numberOrInfinity),
    )
    .option(
      "--sphere <radius>",
      "points are longitude and latitude on this sphere; 'earth' gives metres, and is the default for columns so named",
      (text) => (/^earth$/i.test(text) ? "earth" : number(text)),
    )
    .option("--no-sphere", "treat longitude and latitude as flat coordinates")
    .option("--columns <list>", "the coordinates, by name or by position from 0", (text) =>
      words(text).map((word) => (/^\d+$/.test(word) ? Number(word) : word)),
    )
    .option("--recenter", "subtract one shared origin and narrow to float32, as a GPU needs")
    .addOption(
      new Option("--dtype <type>", "the precision to compute in")
        .choices(["float32", "float64"])
        .conflicts("recenter"),
    )
    .addOption(new Option("--method <name>", "every method gives the same answer").choices(METHODS))
    .optionsGroup("Output:")
    .option("-o, --output <file>", `${formats}; may be repeated`, repeated)
    .addOption(new Option("--colormap <name>", "the default is viridis").choices(COLORMAPS))
    .option("--range <low,high>", "the ends of the colour bar", numbers)
    .option("--log", "a logarithmic colour bar")
    .option("--title <text>", "the picture's title")
    .option("--view <azimuth,elevation>", "in degrees; 0,90 is from above", numbers);
  return addDeviceFlags(addZarrOutputFlags(addZarrInputFlags(addTextFlags(command))));
}
