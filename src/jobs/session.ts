// A job with its inputs open and its plan made. Both executors run tasks and close stages through this alone.
import { host } from "#threads";
import { fail, NearfieldError } from "../core/errors.ts";
import { Limiter } from "../core/eventually.ts";
import { device } from "../engine/devices/device.ts";
import type { JobStage } from "../tasks/plan.ts";
import type { JobRecord } from "../tasks/record.ts";
import { Ledger } from "../tasks/record.ts";
import { ZarrArray } from "../zarr/array.ts";
import { defineArray } from "../zarr/metadata/define.ts";
import { StoredArray } from "../zarr/stored.ts";
import { Inputs } from "./inputs.ts";
import type { CheckedJob } from "./job.ts";
import type { Context, Facts, Findings, Work } from "./kind.ts";
import { Lane, type Workbench } from "./lane.ts";
import { Output } from "./output.ts";
import { PLANNERS } from "./planners.ts";
import { locationLiesWithin, type Roots } from "./roots.ts";
import { CODEC_SHARE } from "./tiling.ts";

/** Stops a task whose stage others have finished meanwhile. */
class Overtaken extends Error {}

type Run = Pick<JobRecord, "nearfield_record" | "id" | "budget">;

export interface Position {
  /** The first that is not closed, which is the number of stages once the job is done. */
  readonly stage: number;
  /** Its tasks that are not done. */
  readonly left: readonly number[];
}

export class Session {
  readonly stages: readonly JobStage[];
  readonly #limiters: Limiter[];
  #facts: { stage: number; facts: Facts } | undefined;

  private constructor(
    readonly context: Context,
    readonly ledger: Ledger,
    readonly work: Work,
  ) {
    this.stages = work.stages.map(({ stage }) => stage);
    this.#limiters = this.stages.map(({ lanes }) => new Limiter(lanes));
  }

  /** It reads only metadata, and the same arguments always give the same plan. */
  static async open(job: CheckedJob, run: Run, roots: Roots): Promise<Session> {
    const { id, budget } = run;
    const inputs = new Inputs(job.inputs, roots);
    const place = await roots.find(job.output.location);
    const ledger = new Ledger(place, id);
    const output = new Output(place, job.output, run.nearfield_record === 1 ? undefined : ledger.draft);
    const context: Context = {
      job,
      budget,
      inputs,
      output,
      // `wasm` compiles soonest, but reserves gigabytes of address space.
      trial: await device(host.crampedAdvice() ? "auto" : "wasm", { threads: 1 }),
      async scratch({ stage, name, ...layout }) {
        const place = ledger.array(stage, name);
        return new ZarrArray(await StoredArray.open(place, defineArray({ ...layout, codec: "none" })));
      },
    };
    const work = await (await PLANNERS[job.kind]()).plan(context);
    const lost = Object.values(job.inputs).find(({ location }) =>
      locationLiesWithin(location, job.output.location),
    );
    if (lost && output.holdsArrays)
      fail("INVALID_ARGUMENT", `A job cannot write over its input ${lost.location}. Choose another output.`);
    return new Session(context, ledger, work);
  }

  async position(): Promise<Position> {
    const stage = await this.ledger.currentStage();
    const done = await this.ledger.done(stage);
    const all = Array.from({ length: this.stages[stage]?.tasks ?? 0 }, (_, task) => task);
    return { stage, left: all.filter((task) => !done.has(task)) };
  }

  async #factsBefore(stage: number): Promise<Facts> {
    if (this.#facts?.stage === stage) return this.#facts.facts;
    const facts = await this.ledger.factsBefore(stage);
    this.#facts = { stage, facts };
    return facts;
  }

  /** Running a task twice, or late, is harmless. */
  async run(stage: number, task: number, bench: Workbench, signal?: AbortSignal): Promise<void> {
    const work = this.work.stages[stage];
    // A chunk that was removed reads as the fill value, so nothing is written unless the stage was still open after it.
    const fence = async (): Promise<void> => {
      if (!(await this.ledger.isOpen(stage))) throw new Overtaken();
    };
    const setting = { signal, fence, codecBytes: CODEC_SHARE * this.context.budget.memory };
    const laneBytes = this.work.stages.reduce((most, each) => Math.max(most, each.laneBytes), 0);
    try {
      const facts = await this.#factsBefore(stage);
      const result = await this.#limiters[stage].run(() =>
        bench.lend(laneBytes, (memory) => work.run(task, new Lane(bench, memory, setting), facts)),
      );
      await fence();
      await this.ledger.markDone(stage, task, result);
    } catch (error) {
      // A write fails when its folder has gone with the stage, or with the whole run.
      if (!(error instanceof Overtaken) && (await this.ledger.isOpen(stage))) throw error;
    } finally {
      await this.ledger.tidyIfOver().catch(() => undefined);
    }
  }

  /** Closes the current stage if all its tasks are done. Closing the last makes the output appear. */
  async advance(fingerprint: string): Promise<Position> {
    const position = await this.position();
    const { stage, left } = position;
    if (left.length > 0 || stage === this.stages.length) return position;
    const before = await this.#factsBefore(stage);
    const found = await this.work.stages[stage]
      .close?.(this.ledger.results(stage, this.stages[stage].tasks), before)
      .catch(async (error) => {
        // The same job would be refused again, so its work is of no use.
        if (error instanceof NearfieldError && error.code === "UNSTABLE") await this.ledger.end();
        throw error;
      });
    const isLast = stage === this.stages.length - 1;
    if (isLast && (await this.context.inputs.fingerprint()) !== fingerprint)
      fail("JOB_CONFLICT", "An input changed while the job ran, so its output stays unfinished.");
    if (await this.ledger.isOpen(stage)) {
      if (isLast) await this.context.output.publish();
      await this.ledger.close(stage, { ...before, ...found });
    }
    return this.position();
  }

  /** Takes the result of a job that is done, and removes its work. */
  async collect(): Promise<Findings> {
    const { length } = this.stages;
    const results = this.ledger.results(length - 1, this.stages[length - 1].tasks) as AsyncIterable<never>;
    const findings = await this.work.finish?.(await this.#factsBefore(length), results);
    await this.ledger.end();
    return findings ?? {};
  }
}
