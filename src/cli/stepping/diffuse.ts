import { basename } from "node:path";
import { gaussianDemo } from "../../bench/gaussian.ts";
import { refuse } from "../../core/checks.ts";
import { fail } from "../../core/errors.ts";
import { publicLocation } from "../../core/secrets.ts";
import type { HostArray } from "../../core/source.ts";
import type { Device } from "../../engine/devices/device.ts";
import { diffuse, stableTimeStep } from "../../stencil/diffuse.ts";
import { openDevice } from "../flags.ts";
import { readFields, soleArray } from "../inputs.ts";
import { mayBeJob } from "../jobs/flags.ts";
import { isNumber, oneOrEach } from "../parsers.ts";
import { formatNumber } from "../terminal.ts";
import type { DiffuseFlags } from "./flags.ts";
import { forOneField, runStepping, type SteppingJob } from "./run.ts";

/** The name of the result in an .npz file. */
const RESULT = "data";

export async function runDiffuse(input: string | undefined, flags: DiffuseFlags): Promise<void> {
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
  const device = await openDevice(flags);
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
  return runStepping(diffusionJob(device, publicLocation(input), field, settings, flags), flags);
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
