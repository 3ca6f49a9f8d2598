// Takes a rule through its steps: the buffers that passes alternate between, snapshots, progress and supplied halos.
import type { Argument, Call } from "../arrays/call.ts";
import { broadcast, copyLaunch, copyOf, within } from "../arrays/elementwise.ts";
import { type NDArray, resultOf } from "../arrays/ndarray.ts";
import type { Resident } from "../arrays/storage.ts";
import { checkInteger, checkPositive, refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { LIMITS } from "../core/limits.ts";
import { ceilDiv } from "../core/numbers.ts";
import { sizeOf } from "../core/shapes.ts";
import type { Region } from "../core/source.ts";
import { plural } from "../core/text.ts";
import type { Launch } from "../devices/backend.ts";
import { type Geometry, gridOf } from "./grid.ts";
import type { SteppingOptions } from "./options.ts";
import { type Rule, withFlush, withHoles } from "./rule.ts";
import { type Schedule, scheduleFor } from "./schedule.ts";

export interface Run {
  readonly geometry: Geometry;
  readonly rule: Rule;
  /** The updated fields come first. */
  readonly fields: readonly Resident[];
  readonly mask: Resident | undefined;
  /** For each updated field. */
  readonly outs: readonly (Argument | undefined)[];
  readonly options: Omit<SteppingOptions<never>, "onSnapshot">;
  readonly onSnapshot: ((fields: NDArray[], step: number) => unknown) | undefined;
  readonly cval?: number;
  /** The index of the first cell that is not halo, on each spatial axis. */
  readonly origin?: readonly number[];
  readonly firstStep?: number;
}

/** Between two reports of progress: nanoseconds on one core, and passes. */
const BATCH_COST = 2e8;
const BATCH_PASSES = 512;

export function checkSteps(steps: unknown): number {
  return checkInteger("steps", steps ?? 1, 0, 2 ** 31 - 1);
}

/** Returns the updated fields. */
export async function advance(call: Call, run: Run): Promise<NDArray[]> {
  const { geometry, rule, options, outs } = run;
  const steps = checkSteps(options.steps);
  const every = checkSnapshots(run, steps);
  const inner = checkHalos(geometry, rule, steps);
  const cropped = sizeOf(inner.shape) !== sizeOf(geometry.shape);
  const results: Resident[] = [];
  for (const out of outs) {
    const result = await call.output(out, inner.shape, geometry.dtype);
    if (results.some(({ storage }) => storage === result.storage))
      fail("INVALID_ARGUMENT", "Two fields have the same out.");
    results.push(result);
  }
  const isResult = (field: Resident): boolean => results.some(({ storage }) => storage === field.storage);

  // A field that every step reads must outlast the results' being written over it.
  const fields = run.mask ? [...run.fields, run.mask] : [...run.fields];
  for (let n = rule.updated; n < fields.length; n++)
    if (isResult(fields[n])) fields[n] = await copyOf(call, fields[n]);
  let current = fields.slice(0, rule.updated);
  const snapshot = async (step: number): Promise<void> => {
    const copies: Resident[] = [];
    for (const field of current)
      copies.push(await copyBox(call, field, inner, await call.allocate(inner.shape, field.dtype)));
    const arrays = copies.map((copy) => resultOf(call, copy));
    for (const copy of copies) call.drop(copy);
    await run.onSnapshot?.(arrays, step);
  };

  const schedule =
    steps > 0 && sizeOf(geometry.shape) > 0
      ? await scheduleOf(call, run, fields, Math.min(steps, every))
      : undefined;
  if (run.onSnapshot) await snapshot(0);
  if (schedule) {
    const passesIn = (count: number): number => ceilDiv(count, schedule.fused);
    const passes = Math.floor(steps / every) * passesIn(every) + passesIn(steps % every);
    const spares = (): Promise<Resident[]> =>
      Promise.all(current.map(() => call.allocate(geometry.shape, geometry.dtype)));
    // The last pass lands in the results, unless the first would then overwrite its own input.
    const startsInResults = passes % 2 === 1 && !cropped && !current.some(isResult);
    const first = startsInResults ? results : await spares();
    const second = passes === 1 ? first : startsInResults || cropped ? await spares() : results;
    const stepper = new Stepper(call, run, schedule, steps, current, [first, second]);
    for (let done = 0; done < steps; ) {
      const count = Math.min(every, steps - done);
      current = await stepper.take(count, passesIn(count));
      done += count;
      if (run.onSnapshot) await snapshot(done);
    }
  } else {
    for (const [n, field] of current.entries()) if (isResult(field)) current[n] = await copyOf(call, field);
  }
  if (current !== results)
    for (const [n, field] of current.entries()) await copyBox(call, field, inner, results[n]);
  return results.map((result, n) => resultOf(call, result, outs[n]));
}

class Stepper {
  #done = 0;
  #passes = 0;
  #current: Resident[];

  constructor(
    readonly call: Call,
    readonly run: Run,
    readonly schedule: Schedule,
    readonly total: number,
    start: Resident[],
    readonly buffers: readonly Resident[][],
  ) {
    this.#current = start;
  }

  /** Takes `steps` more steps in that many nearly equal passes, and returns the fields after them. */
  async take(steps: number, passes: number): Promise<Resident[]> {
    const end = this.#done + steps;
    for (let left = passes; left > 0; ) {
      const launches: Launch[] = [];
      for (let cost = 0; left > 0 && launches.length < BATCH_PASSES && cost < this.#batchCost; left--) {
        const count = ceilDiv(end - this.#done, left);
        const targets = this.buffers[this.#passes++ % 2];
        const launch = this.schedule.pass(
          this.#current,
          targets,
          (this.run.firstStep ?? 0) + this.#done,
          count,
        );
        launches.push(launch);
        cost += launch.size * launch.cost;
        this.#current = targets;
        this.#done += count;
      }
      await this.call.run(launches);
      this.run.options.onProgress?.({ done: this.#done, total: this.total });
    }
    return this.#current;
  }

  /** A real GPU is as fast as dozens of cores, and idles between batches. */
  get #batchCost(): number {
    const { info, target } = this.call.backend;
    return BATCH_COST * (target.schedule === "groups" && !info.software ? 20 : 1);
  }
}

function scheduleOf(call: Call, run: Run, fields: readonly Resident[], steps: number): Promise<Schedule> {
  const { geometry, options, mask } = run;
  let { rule } = run;
  if (options.flushBelow !== undefined)
    rule = withFlush(rule, checkPositive("flushBelow", options.flushBelow), geometry.dtype);
  if (mask) rule = withHoles(rule, fields.length - 1);
  const origin = geometry.sides.map(([low], axis) => (run.origin?.[axis] ?? 0) - low.halo);
  return scheduleFor(call, {
    grid: gridOf(geometry, rule.radius, fields, mask !== undefined),
    rule,
    fields,
    steps,
    fuse: options.fuse === undefined ? undefined : checkInteger("fuse", options.fuse, 1, 1024),
    bindings: { origin, cval: run.cval ?? 0 },
  });
}

async function copyBox(call: Call, source: Resident, box: Region, target: Resident): Promise<Resident> {
  await call.run([await copyLaunch(call, box.shape, within(source, box), broadcast(target))]);
  return target;
}

/** The number of steps between snapshots. */
function checkSnapshots({ options, onSnapshot }: Run, steps: number): number {
  if (options.onProgress !== undefined && typeof options.onProgress !== "function") {
    refuse("onProgress", "a function", options.onProgress);
  }
  if ((options.every === undefined) !== (onSnapshot === undefined)) {
    fail("INVALID_ARGUMENT", "Snapshots need both every and onSnapshot.");
  }
  return options.every === undefined ? Math.max(1, steps) : checkInteger("every", options.every, 1);
}

/** The box that is left without the supplied halos. */
function checkHalos({ shape, spatialAxes, sides }: Geometry, { radius }: Rule, steps: number): Region {
  const inner = { start: shape.map(() => 0), shape: [...shape] };
  spatialAxes.forEach((axis, n) => {
    if (radius[n] > LIMITS.stencilRadius) {
      fail(
        "LIMIT_EXCEEDED",
        `The stencil reaches ${radius[n]} cells along axis ${axis}; the limit is ${LIMITS.stencilRadius}.`,
      );
    }
    const [low, high] = sides[n];
    for (const { halo } of sides[n]) {
      if (halo === 0 || halo >= steps * radius[n]) continue;
      const need = `${plural(steps, "step")} of radius ${radius[n]} need a halo of ${steps * radius[n]}`;
      fail("INVALID_ARGUMENT", `${need} on axis ${axis}, but it is ${halo}.`);
    }
    inner.start[axis] = low.halo;
    inner.shape[axis] -= low.halo + high.halo;
    if (low.halo + high.halo > 0 && inner.shape[axis] < 1) {
      fail(
        "SHAPE_MISMATCH",
        `Halos of ${low.halo} and ${high.halo} leave nothing of the ${shape[axis]} cells on axis ${axis}.`,
      );
    }
  });
  return inner;
}
