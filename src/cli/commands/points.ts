import type { Command } from "commander";
import { startEarlyFor } from "../head-start.ts";
import { number, numbers } from "../parsers.ts";
import { CLOUD, columnsFlag, ignoreCrsFlag, sameCrsFlag, viewFlag, WHERE } from "./clouds.ts";
import {
  ARRAY_OUTPUT,
  choice,
  deviceFlags,
  type FlagGroup,
  finish,
  IN_MEMORY,
  outputFlag,
  pictureFlags,
  textFlags,
} from "./shared.ts";

const CLOUD_OUTPUT = ".las, .laz, .ply, .xyz, .csv, .tsv, .txt, .npy, .npz, or a .png picture";

const readingFlags: FlagGroup = (command) =>
  ignoreCrsFlag(columnsFlag(command.optionsGroup("Choosing points:").option("--where <formula>", WHERE)));

const CLOUD_TO_CLOUD = [outputFlag(CLOUD_OUTPUT), viewFlag, pictureFlags, textFlags, deviceFlags];

export function addPoints(program: Command): void {
  const points = program
    .command("points")
    .description("select, thin, clean, align, cluster or grid point clouds, or find their normals");
  points.hook("preAction", (_, step) => startEarlyFor(step.args[0], step.opts()));
  finish(points, [], ["points clean survey.laz -o clean.laz", "points align --help"]);
  const step = (name: "select" | "thin" | "clean" | "normals" | "cluster", description: string): Command =>
    points
      .command(name)
      .description(description)
      .argument("<input>", CLOUD)
      .action(async (input, flags) => (await import("../clouds/steps.ts")).STEPS[name](input, flags));

  finish(
    step("select", "keep the points for which a formula holds, or convert them all"),
    [readingFlags, ...CLOUD_TO_CLOUD],
    [
      'points select survey.laz --where "classification == 2 && z < 130" -o ground.las',
      "points select survey.las -o survey.laz",
    ],
  );
  finish(
    step("thin", "keep from each voxel the point nearest its centre")
      .requiredOption("--voxel <size>", "the side of a voxel", number)
      .option("--centroid", "move that point to the mean of the voxel's points"),
    [readingFlags, ...CLOUD_TO_CLOUD],
    ["points thin survey.laz --voxel 0.5 -o thin.laz"],
  );
  finish(
    step("clean", "remove the points that lie unusually far from their neighbours")
      .option(
        "-k, --neighbours <n>",
        "the nearest other points whose distances are averaged (default: 8)",
        number,
      )
      .option("--sigma <n>", "how many standard deviations above the mean that may be (default: 2)", number),
    [readingFlags, ...CLOUD_TO_CLOUD],
    ["points clean survey.laz -k 8 --sigma 2 -o clean.laz"],
  );
  finish(
    step("normals", "add nx, ny, nz and curvature, from a plane through each point's neighbours")
      .option("-k, --neighbours <n>", "the nearest points, with the point itself (default: 16)", number)
      .option("--radius <d>", "use all the points within this distance instead", number)
      .option("--viewpoint <x,y,z>", "turn the normals toward this place (default: toward +z)", numbers),
    [readingFlags, ...CLOUD_TO_CLOUD],
    [
      "points normals scan.ply -k 16 -o normals.ply",
      "points normals scan.ply --radius 0.3 --viewpoint 0,0,0 -o normals.laz",
    ],
  );

  const align = points
    .command("align")
    .description("move one cloud onto another, by iterative closest point")
    .argument("<moving>", CLOUD)
    .argument("<fixed>", "the cloud that stays where it is")
    .option(
      "--initial <transform>",
      "where to start: 16 numbers by rows, or a file of them, such as an earlier --json",
    )
    .addOption(choice("--method <name>", "to what a point is drawn (default: plane)", ["plane", "point"]))
    .option(
      "--max-distance <d>",
      "how near a point counts as matched (default: about three times the spacing)",
      number,
    )
    .option("--iterations <n>", "the most steps at each level of coarseness (default: 100)", number)
    .option("--keep-unconverged", "write the result even if it did not converge")
    .action(async (moving, fixed, flags) =>
      (await import("../clouds/align.ts")).runAlign(moving, fixed, flags),
    );
  finish(
    sameCrsFlag(align),
    [readingFlags, ...CLOUD_TO_CLOUD],
    [
      "points align moving.ply fixed.ply -o moved.ply --json",
      "points align after.laz before.laz --initial ground.json -o moved.laz",
    ],
    "If it does not converge it says why, writes nothing, and exits with the status 1.",
  );

  finish(
    step("cluster", "add the attribute cluster by DBSCAN, with -1 for noise")
      .requiredOption("--radius <d>", "how near two points are neighbours", number)
      .option(
        "--min-points <n>",
        "the points within that of a core point, itself included (default: 5)",
        number,
      ),
    [readingFlags, ...CLOUD_TO_CLOUD],
    ['points cluster survey.laz --where "classification == 6" --radius 0.8 --min-points 10 -o buildings.laz'],
  );

  const grid = points
    .command("grid")
    .description("make a raster of the heights, or of another attribute")
    .argument("<input>", CLOUD)
    .requiredOption("--cell <size>", "the side of a cell", number)
    .addOption(choice("--value <name>", "what a cell holds (default: mean)", ["min", "max", "mean", "count"]))
    .option("--attribute <name>", "whose values (default: z)")
    .option("--fill", "interpolate the empty cells, which are otherwise NaN")
    .action(async (input, flags) => (await import("../clouds/grid.ts")).runGrid(input, flags));
  finish(
    grid,
    [readingFlags, outputFlag(`.tif, ${ARRAY_OUTPUT}, .png or .svg`), pictureFlags, ...IN_MEMORY],
    [
      "points grid survey.laz --cell 1 --value min -o ground.tif -o ground.png",
      "points grid change.laz --cell 2 --attribute change --colormap blue-red -o change.png",
    ],
  );
}
