import { type Command, Option } from "commander";
import { COLORMAPS } from "../../plot/colormaps.ts";
import {
  addDeviceFlags,
  addTextFlags,
  addZarrInputFlags,
  addZarrOutputFlags,
  number,
  numbers,
  repeated,
  words,
} from "../flags.ts";
import { addJobFlags } from "../jobs/flags.ts";
import type { HealpixFlags } from "../sky/healpix.ts";
import type { RegridFlags } from "../sky/regrid.ts";

const MAP_INPUT = ".fits, .fits.gz (or FILE.fits:COLUMN), Zarr, or with --order .npy, .npz or text";

function addSharedFlags(command: Command, outputs: string, examples: readonly string[]): Command {
  command
    .option("-o, --output <file>", `${outputs}; may be repeated`, repeated)
    .option("--order <order>", "RING, NEST or an XY order such as XY_N_CW, for a map whose file does not say")
    .option(
      "--field <names>",
      "the columns or arrays to take (default: all; a picture shows the first)",
      words,
    )
    .addOption(
      new Option("--dtype <type>", "convert the values to this first").choices(["float32", "float64"]),
    )
    .optionsGroup("Pictures:")
    .addOption(
      new Option("--projection <name>", "the default is mollweide").choices(["mollweide", "lat-lon"]),
    )
    .addOption(
      new Option("--east <side>", "the default is left for the sky in FITS, else right").choices([
        "left",
        "right",
      ]),
    )
    .option("--center <degrees>", "the longitude in the middle (default: 0)", number)
    .option("--no-graticule", "draw no lines of latitude and longitude")
    .addOption(new Option("--colormap <name>", "the default is viridis").choices(COLORMAPS))
    .option("--range <low,high>", "the ends of the colour bar (default: all but 0.5% at each end)", numbers)
    .option("--log", "a logarithmic colour bar")
    .option("--title <text>", "the title")
    .option("--label <text>", "the colour bar's label")
    .option("--at <indices>", "the map to draw of a field with more axes (default: the middle)", numbers);
  if (command.name() !== "draw") addJobFlags(command);
  const help = `\nExamples:\n${examples.map((example) => `  nearfield ${example}`).join("\n")}`;
  return addDeviceFlags(addTextFlags(addZarrOutputFlags(addZarrInputFlags(command)))).addHelpText(
    "after",
    help,
  );
}

export function addHealpix(program: Command): void {
  const healpix = program.command("healpix").description("pad, reorder, resize, smooth or draw HEALPix maps");
  const subcommand = (name: string, description: string): Command =>
    healpix
      .command(name)
      .description(description)
      .argument("<input>", MAP_INPUT)
      .action(async (input: string, flags: HealpixFlags) =>
        (await import("../sky/healpix.ts")).runHealpix(name, input, flags),
      );
  const outputs = ".fits, .fits.gz, .zarr, .npy, .npz, text or .png";

  const pad = subcommand("pad", "surround each face with a halo of its neighbours' pixels")
    .requiredOption("--padding <n>", "the halo's width, from 0 to nside", number)
    .addOption(
      new Option("--layout <name>", "of an array of faces (default: channels-first)").choices([
        "channels-first",
        "channels-last",
      ]),
    )
    .addOption(new Option("--method <name>", "the default is direct").choices(["direct", "indexed"]));
  addSharedFlags(pad, ".npy, .npz, .zarr, or .png for an atlas of the faces", [
    "healpix pad sky.fits:I_STOKES --padding 4 -o faces.npy -o atlas.png",
    "healpix pad batch.npy --padding 2 --layout channels-last -o padded.npy",
  ]);
  const reorder = subcommand("reorder", "put the pixels in another order").requiredOption(
    "--to <order>",
    "RING, NEST or an XY order",
  );
  addSharedFlags(reorder, outputs, [
    "healpix reorder sky.fits --to NEST -o sky.zarr",
    "healpix reorder map.npy --order XY_S_CCW --to RING -o map.fits",
  ]);
  const resize = subcommand("resize", "change the resolution, as healpy's ud_grade")
    .requiredOption("--nside <n>", "a multiple or a divisor of the map's", number)
    .option("--to <order>", "the order of the result (default: the map's)")
    .option("--pessimistic", "a pixel is missing if any of its children is")
    .option("--power <p>", "-2 keeps the map's sum rather than its mean", number);
  addSharedFlags(resize, outputs, ["healpix resize sky.fits --nside 64 -o small.fits -o small.png"]);
  const smooth = subcommand("smooth", "take a Gaussian mean around each pixel, leaving out missing ones")
    .option("--fwhm <degrees>", "the full width at half maximum", number)
    .option("--sigma <degrees>", "the standard deviation, in place of --fwhm", number)
    .option("--exact", "never work on a coarser map, however wide the Gaussian");
  addSharedFlags(smooth, outputs, [
    "healpix smooth sky.fits --fwhm 5 -o smooth.fits -o smooth.png",
    "healpix smooth icon.zarr/tas --sel time=2020-07-01 --fwhm 2 -o tas.zarr",
  ]);
  addSharedFlags(subcommand("draw", "draw a map, or convert it to another format"), outputs, [
    "healpix draw sky.fits -o sky.png",
    "healpix draw icon.zarr/tas --projection lat-lon -o tas.png",
  ]);
}

export function addRegrid(program: Command): void {
  const command = program
    .command("regrid")
    .description("take fields between HEALPix, lat-lon grids and scattered points")
    .argument(
      "<input>",
      "a HEALPix map; a lat-lon grid in Zarr, .npy, .npz or text; or a table with lon and lat columns",
    )
    .option(
      "--lat <values>",
      "the input's latitudes: FIRST:LAST, a list, a file, or the name of a coordinate",
    )
    .option("--lon <values>", "the input's longitudes, likewise")
    .option("--nside <n>", "regrid to HEALPix", number)
    .option("--to <order>", "the order of that map (default: RING)")
    .option("--step <degrees>", "regrid to a global lat-lon grid, from 90 north and from 0 east", number)
    .option("--to-lat <values>", "regrid to these latitudes: FIRST:LAST:STEP, a list or a file")
    .option("--to-lon <values>", "and these longitudes")
    .option("--points <file>", "regrid to the lon and lat columns of this table")
    .addOption(
      new Option("--method <name>", "the default is bilinear, unless the input is points").choices([
        "bilinear",
        "inverse-distance",
      ]),
    )
    .option("-k, --neighbours <n>", "sources for each target by inverse distance (default: 1)", number)
    .option("--skip-missing", "leave out missing sources, and scale up the others' weights")
    .addOption(
      new Option("--bin <statistic>", "gather the points in each pixel, in place of interpolating").choices([
        "count",
        "sum",
        "mean",
      ]),
    )
    .action(async (input: string, flags: RegridFlags) =>
      (await import("../sky/regrid.ts")).runRegrid(input, flags),
    );
  addSharedFlags(command, ".zarr, .npy, .npz, text, .png, and for HEALPix .fits or .fits.gz", [
    "regrid samples/precipitation.npy --lat 87:-80 --lon -180:179 --nside 64 -o rain.fits -o rain.png",
    "regrid era5.zarr/t2m --nside 256 --to NEST -o t2m.zarr",
    "regrid sky.fits --step 0.5 --skip-missing -o sky.zarr",
    "regrid stations.csv --field temperature --nside 32 -k 4 -o map.png",
    "regrid earthquakes.csv --nside 16 --bin count -o counts.fits",
  ]);
}
