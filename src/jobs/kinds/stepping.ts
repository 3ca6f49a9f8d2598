import { fail } from "../../core/errors.ts";
import { ceilDiv } from "../../core/numbers.ts";
import type { Shape } from "../../core/shapes.ts";
import type { AnyView } from "../../zarr/variables.ts";
import type { ZarrView } from "../../zarr/view.ts";
import type { Context, StageWork, Work } from "../kind.ts";
import { chooseTiling, findTiling, unitOf } from "../tiling.ts";
import { finish, pass, survey } from "./passes.ts";
import { ruleOf } from "./rules.ts";
import { Stepping } from "./windows.ts";

const MOST_PASSES = 10_000;

/** More steps in a pass mean fewer trips through storage, but wider halos. */
function stepsPerPass(stepping: Stepping, targets: readonly AnyView[], unit: Shape): number {
  const { steps, fields, context } = stepping;
  let best = { each: ceilDiv(steps, Math.min(steps, MOST_PASSES) || 1), cost: Infinity };
  for (let passes = 1; passes <= Math.min(steps, MOST_PASSES); passes = Math.ceil(1.3 * passes)) {
    const each = ceilDiv(steps, passes);
    const tiling = findTiling(stepping.sweep("", each, fields, targets, unit), context.budget);
    const cost = ceilDiv(steps, each) * (tiling?.cost ?? Infinity);
    if (cost < best.cost) best = { each, cost };
  }
  return best.each;
}

export async function plan(context: Context): Promise<Work> {
  const { job, inputs, budget } = context;
  const rule = ruleOf(job);
  const fields: ZarrView[] = [];
  for (const name of rule.fields) fields.push(await inputs.numbers(name));
  const mask = job.options.mask === undefined ? undefined : await inputs.numbers(job.options.mask as string);
  const stepping = new Stepping(context, rule, fields, mask);
  await stepping.try();
  const { steps, geometry } = stepping;
  const { shape, dtype } = geometry;
  const updated = fields.slice(0, rule.updated);
  const targets = await context.output.define(
    updated.map((like, n) => ({ name: rule.fields[n], shape, dtype, like })),
  );
  const unit = unitOf(targets[0]);
  if (targets.some((target) => String(unitOf(target)) !== String(unit)))
    fail("INVALID_ARGUMENT", "The updated fields of a job must all have the same chunks.");

  const stages: StageWork[] = job.kind === "diffuse" && fields.length > 1 ? [survey(stepping, unit)] : [];
  const each = stepsPerPass(stepping, targets, unit);
  const passes = steps === 0 ? 1 : ceilDiv(steps, each);
  const chunks = targets[0].stored.layout.grid.map(({ largestExtent }) => largestExtent);
  const keepsHoles = stepping.findsHoles && passes > 1;
  const holes = keepsHoles
    ? await context.scratch({ name: "holes", shape, dtype: "uint8", chunks })
    : undefined;
  // Every pass has the same tiles, and so reuses the same memory.
  const tiling = chooseTiling(stepping.sweep("", each, fields, targets, unit), budget);
  let sources: readonly AnyView[] = fields;
  for (let n = 0; n < passes; n++) {
    const [first, last] = [n * each, Math.min(steps, (n + 1) * each)];
    const scratch = (_: unknown, field: number): Promise<AnyView> =>
      context.scratch({ stage: stages.length, name: `${field}`, shape, dtype, chunks });
    const writes = n === passes - 1 ? targets : await Promise.all(updated.map(scratch));
    const sweep = stepping.sweep(
      `steps ${Math.min(first + 1, last)} to ${last}`,
      each,
      sources,
      writes,
      unit,
    );
    stages.push(pass(stepping, tiling, sweep, first, last - first, holes));
    sources = [...writes, ...fields.slice(rule.updated)];
  }
  return { stages, finish: (facts) => finish(stepping, facts) };
}
