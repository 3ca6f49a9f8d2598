import { basename } from "node:path";
import { type Command, Option } from "commander";
import { gaussianDemo } from "../../bench/gaussian.ts";
import { refuse } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import type { HostArray } from "../../core/source.ts";
import { type Device, device as openDevice } from "../../devices/device.ts";
import { diffuse, stableTimeStep } from "../../stencil/diffuse.ts";
import { addSteppingFlags, isNumber, number, numbers, oneOrEach } from "../flags.ts";
import { readFields, soleArray } from "../inputs.ts";
import { addJobFlags, mayBeJob } from "../jobs/flags.ts";
import { forOneField, runStepping, type SteppingJob } from "../stepping.ts";
import type { DiffuseFlags } from "../stepping-flags.ts";
import { formatNumber } from "../terminal.ts";
import { showSource } from "../zarr/locations.ts";

/** The name of the result in an .npz file. */
const RESULT = "data";

const EXAMPLES = `
Examples:
  nearfield diffuse rain.npy --steps 100 --dt 0.2 --boundary zero-flux,periodic -o out.npy -o out.png
  nearfield diffuse model.npz:sst --axes 1,2 --mask land.npy --steps 500 -o run.gif
  nearfield diffuse era5.zarr/t2m --sel time=2020-07 --axes lat,lon --steps 20 -o smooth.zarr
  nearfield diffuse wall.csv --diffusivity layers.csv --form conservative --face-mean harmonic --steps 1000 -o out.csv
  nearfield diffuse big.zarr --steps 64 --dt 0.2 --memory 256MiB -o out.zarr
  nearfield diffuse --demo gaussian --size 4096`;

export function addDiffuse(program: Command): void {
  const command = program
    .command("diffuse")
    .description("solve the heat equation on a grid")
    .argument("[input]", "the field: STORE.zarr/ARRAY, .npy, .npz, FILE.npz:NAME, .csv, .tsv or .txt")
    .option("--dt <time>", "the time step (default: the largest that is stable)", number)
    .option("--diffusivity <number|file>", "one value, or a field of them (default: 1)")
    .option(
      "--spacing <list>",
      "the distance between cells, for all spatial axes or each (default: 1)",
      numbers,
    )
    .addOption(
      new Option("--form <form>", "D ∇²T, the default, or ∇·(D ∇T)").choices(["pointwise", "conservative"]),
    )
    .addOption(
      new Option("--face-mean <mean>", "for the conservative form (default: arithmetic)").choices([
        "arithmetic",
        "harmonic",
      ]),
    )
    .addOption(
      new Option("--demo <problem>", "in place of an input, a problem whose exact solution is known")
        .choices(["gaussian"])
        .conflicts(["diffusivity", "spacing", "axes", "mask", "memory", "dryRun", "cluster"]),
    )
    .option("--size <n>", "the demo's cells on each side (default: 4096)", number);
  addJobFlags(addSteppingFlags(command, "zero-flux (the default), fixed, periodic"))
    .addHelpText("after", EXAMPLES)
    .action(run);
}

async function run(input: string | undefined, flags: DiffuseFlags): Promise<void> {
  if ((input === undefined) === (flags.demo === undefined))
    fail("INVALID_ARGUMENT", "Give either an input file or --demo gaussian.");
  if (flags.size !== undefined && flags.demo === undefined)
    fail("INVALID_ARGUMENT", "--size applies only to --demo.");
  if (
    input !== undefined &&
    mayBeJob(input, flags) &&
    (await (await import("../jobs/stepping.ts")).diffuseAsJob(input, flags))
  )
    return;
  const device = await openDevice(flags.device, { threads: flags.threads });
  if (input === undefined) return runDemo(device, flags);

  const read = async (source: string, isMain: boolean): Promise<HostArray> =>
    soleArray(source, await readFields(source, flags, device, { isMain, isSole: true }));
  const field = await read(input, true);
  const { diffusivity = "1" } = flags;
  if (/^[-+\d,.]+$/.test(diffusivity) && !isNumber(diffusivity))
    refuse("--diffusivity", "one number, such as 0.5, or a file", diffusivity);
  const settings = {
    diffusivity: isNumber(diffusivity) ? Number(diffusivity) : await read(diffusivity, false),
    spacing: oneOrEach(flags.spacing),
  };
  return runStepping(diffusionJob(device, showSource(input), field, settings, flags), flags);
}

function diffusionJob(
  device: Device,
  source: string,
  field: HostArray,
  settings: { diffusivity: number | HostArray; spacing?: number | number[] },
  { dt: givenDt, form, faceMean, steps = 1 }: DiffuseFlags,
): SteppingJob {
  let dt = givenDt;
  const { diffusivity } = settings;
  return {
    device,
    fields: { [source]: field, ...(typeof diffusivity !== "number" && { "The diffusivity": diffusivity }) },
    updated: [RESULT],
    title: () => basename(source),
    async run(common) {
      const options = { ...forOneField(RESULT, common), ...settings, form, faceMean };
      const limit = dt ?? (await stableTimeStep(field, options));
      dt = limit === Infinity ? 1 : limit;
      return { [RESULT]: await diffuse(field, { ...options, dt }) };
    },
    details() {
      const time = (dt as number) * steps;
      return { facts: { dt, time }, lines: [`dt ${formatNumber(dt as number)}, time ${formatNumber(time)}`] };
    },
  };
}

function runDemo(device: Device, given: DiffuseFlags): Promise<void> {
  const size = given.size ?? 4096;
  const { field, options, compare } = gaussianDemo(size);
  const range: DiffuseFlags["range"] = given.log ? undefined : [0, 2];
  const flags = {
    steps: options.steps,
    dt: options.dt,
    boundary: [options.boundary],
    colormap: "turbo" as const,
    range,
    ...given,
  };
  const job = diffusionJob(
    device,
    "Gaussian",
    field,
    { diffusivity: options.diffusivity, spacing: options.spacing },
    flags,
  );
  const details: SteppingJob["details"] = (values) => {
    const { facts, lines = [] } = job.details?.(values) ?? {};
    const { exactPeak, largestError } = compare(values[RESULT], flags.dt * flags.steps);
    const line = `largest error against the exact solution ${largestError.toExponential(2)}; its peak is ${formatNumber(exactPeak)}`;
    return { facts: { ...facts, exactPeak, largestError }, lines: [...lines, line] };
  };
  return runStepping({ ...job, details, defaultEvery: Math.ceil(0.3 * size) }, flags);
}
