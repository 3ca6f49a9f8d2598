import { basename } from "node:path";
import { fail } from "../../core/errors.ts";
import { publicLocation } from "../../core/secrets.ts";
import type { HostArray } from "../../core/source.ts";
import type { Device } from "../../engine/devices/device.ts";
import { userFormula } from "../../engine/language/formula/inputs.ts";
import { correlate } from "../../stencil/correlate.ts";
import { checkUpdate, stencil } from "../../stencil/formulas.ts";
import type { Named } from "../flags.ts";
import { openDevice } from "../flags.ts";
import { parseParams, parseUpdates } from "../formulas.ts";
import { readArray, readNamed } from "../inputs.ts";
import { mayBeJob } from "../jobs/flags.ts";
import { splitNamed } from "../parsers.ts";
import type { StencilFlags } from "./flags.ts";
import { forOneField, runStepping, type SteppingJob } from "./run.ts";

export async function runStencil(inputs: string[], flags: StencilFlags): Promise<void> {
  if (flags.update === undefined && flags.weights === undefined)
    fail("INVALID_ARGUMENT", "Give --update FORMULA or --weights FILE.");
  if (
    mayBeJob(splitNamed(inputs[0]).value, flags) &&
    (await (await import("../jobs/stepping.ts")).stencilAsJob(inputs, flags))
  )
    return;
  const device = await openDevice(flags);
  const fields = await readNamed(inputs, flags, device, "u");
  const job =
    flags.weights === undefined
      ? formulaJob(device, fields, flags)
      : await weightsJob(device, fields, flags.weights, flags);
  const title = (name: string): string =>
    Object.keys(fields).length === 1 ? basename(publicLocation(splitNamed(inputs[0]).value)) : name;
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
