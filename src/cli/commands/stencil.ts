import { basename } from "node:path";
import { type Command, Option } from "commander";
import { fail } from "../../core/errors.ts";
import type { HostArray } from "../../core/source.ts";
import { type Device, device as openDevice } from "../../devices/device.ts";
import { userFormula } from "../../language/formula/inputs.ts";
import { correlate } from "../../stencil/correlate.ts";
import { checkUpdate, stencil } from "../../stencil/formulas.ts";
import { addSteppingFlags, number, repeated, splitNamed } from "../flags.ts";
import { distinct, parseParams, parseUpdates } from "../formulas.ts";
import { readArray, readFields, soleArray } from "../inputs.ts";
import { addJobFlags, mayBeJob } from "../jobs/flags.ts";
import type { Named } from "../outputs.ts";
import { forOneField, runStepping, type SteppingJob } from "../stepping.ts";
import type { StencilFlags } from "../stepping-flags.ts";
import { showSource } from "../zarr/locations.ts";

const EXAMPLES = `
In a formula, u[-1, 0] is a neighbour, index[0] the cell's place along the first spatial axis, and step the step.

Examples:
  nearfield stencil heat.npy --update "u + k * (u[-1,0] + u[1,0] + u[0,-1] + u[0,1] - 4 * u)" --param k=0.2 --steps 50 -o out.png
  nearfield stencil u=now.npy old=before.npy --update "u = 2 * u - old + 0.5 * (u[-1] + u[1] - 2 * u)" --update "old = u" \\
    --steps 400 --boundary periodic -o wave.npz -o u=wave.gif
  nearfield stencil image.npy --weights sobel.csv --boundary mirror -o edges.png`;

export function addStencil(program: Command): void {
  const command = program
    .command("stencil")
    .description("step fields by your own formulas, or correlate one with weights")
    .argument(
      "<inputs...>",
      "NAME=FILE; or FILE, whose arrays keep their names from an .npz or a Zarr group and are otherwise u",
    )
    .option(
      "--update <name=formula>",
      "a field's new value; the name may be left out for a single field",
      repeated,
    )
    .option("--param <name=value>", "a number for the formulas", repeated)
    .addOption(
      new Option("--weights <file>", "correlate with these, as scipy.ndimage.correlate").conflicts([
        "update",
        "param",
      ]),
    )
    .option("--cval <value>", "what a constant boundary supplies (default: 0)", number);
  const rules =
    "zero-flux (the default for formulas), fixed, periodic, reflect (the default for weights), mirror, constant, nearest, wrap";
  addJobFlags(addSteppingFlags(command, rules)).addHelpText("after", EXAMPLES).action(run);
}

async function run(inputs: string[], flags: StencilFlags): Promise<void> {
  if (flags.update === undefined && flags.weights === undefined)
    fail("INVALID_ARGUMENT", "Give --update FORMULA or --weights FILE.");
  if (
    mayBeJob(splitNamed(inputs[0]).value, flags) &&
    (await (await import("../jobs/stepping.ts")).stencilAsJob(inputs, flags))
  )
    return;
  const device = await openDevice(flags.device, { threads: flags.threads });
  const entries: [string, HostArray][] = [];
  for (const [n, input] of inputs.entries()) {
    const { name, value: source } = splitNamed(input);
    const dataset = await readFields(source, flags, device, { isMain: n === 0, isSole: name !== undefined });
    if (name === undefined && dataset.isNamed) entries.push(...Object.entries(dataset.arrays));
    else entries.push([name ?? "u", soleArray(source, dataset)]);
  }
  const fields = distinct("field", entries, " Name each input, as in u=a.npy v=b.npy.");
  const job =
    flags.weights === undefined
      ? formulaJob(device, fields, flags)
      : await weightsJob(device, fields, flags.weights, flags);
  const title = (name: string): string =>
    entries.length === 1 ? basename(showSource(splitNamed(inputs[0]).value)) : name;
  return runStepping({ ...job, title }, flags);
}

function formulaJob(
  device: Device,
  fields: Named<HostArray>,
  flags: StencilFlags,
): Omit<SteppingJob, "title"> {
  const names = Object.keys(fields);
  const update = parseUpdates(flags.update ?? [], names);
  const params = parseParams(flags.param);
  const updated = checkUpdate(update, names);
  const read = names.filter((name) =>
    Object.values(update).some((formula) => userFormula(formula).names.has(name)),
  );
  return {
    device,
    fields: Object.fromEntries([...updated, ...read].map((name) => [name, fields[name]])),
    updated,
    run: (options) => stencil(fields, { ...options, update, params, cval: flags.cval }),
  };
}

async function weightsJob(
  device: Device,
  fields: Named<HostArray>,
  source: string,
  flags: StencilFlags,
): Promise<Omit<SteppingJob, "title">> {
  const [name, ...others] = Object.keys(fields);
  if (others.length > 0)
    fail("INVALID_ARGUMENT", `--weights takes one field, but there are ${[name, ...others].join(", ")}.`);
  const weights = await readArray(source, flags, { isMain: false });
  return {
    device,
    fields,
    updated: [name],
    run: async (options) => ({
      [name]: await correlate(fields[name], weights, { ...forOneField(name, options), cval: flags.cval }),
    }),
  };
}
