// A job with its inputs open, as a plan of tasks.

import { host } from "#threads";
import { fail } from "../core/errors.ts";
import { device } from "../engine/devices/device.ts";
import { Draft } from "../io/drafts/draft.ts";
import type { Plan } from "../tasks/plan.ts";
import type { JobRecord } from "../tasks/record.ts";
import { Ledger } from "../tasks/record.ts";
import { Run } from "../tasks/run.ts";
import { ZarrArray } from "../zarr/array.ts";
import { METADATA_FILES } from "../zarr/documents.ts";
import { draftPlace } from "../zarr/establish.ts";
import type { Place } from "../zarr/location.ts";
import { defineArray } from "../zarr/metadata/define.ts";
import { StoredArray } from "../zarr/stored.ts";
import { Inputs } from "./inputs.ts";
import type { CheckedJob } from "./job.ts";
import type { Context, Findings, Work } from "./kind.ts";
import { Lane, type Workbench } from "./lane.ts";
import { Output } from "./output.ts";
import { PLANNERS } from "./planners.ts";
import { locationLiesWithin, type Roots } from "./roots.ts";
import { CODEC_SHARE } from "./tiling.ts";

type Begun = Pick<JobRecord, "nearfield_record" | "id" | "budget">;

function planOf({ stages }: Work, { budget, inputs, output }: Context): Plan<Workbench> {
  const laneBytes = stages.reduce((most, each) => Math.max(most, each.laneBytes), 0);
  return {
    stages: stages.map(({ stage }) => stage),
    run({ stage, task, facts, signal, fence }, bench) {
      const setting = { signal, fence, codecBytes: CODEC_SHARE * budget.memory };
      return bench.lend(laneBytes, (memory) =>
        stages[stage].run(task, new Lane(bench, memory, setting), facts),
      );
    },
    close: async (stage, results, facts) => stages[stage].close?.(results, facts),
    async publish(fingerprint) {
      if ((await inputs.fingerprint()) !== fingerprint)
        fail("JOB_CONFLICT", "An input changed while the job ran, so its output stays unfinished.");
      await output.publish();
    },
  };
}

export function ledgerAt({ store, path }: Place, id: string): Ledger {
  return new Ledger(new Draft(store, path, id, METADATA_FILES));
}

export class Session extends Run<Workbench> {
  private constructor(
    readonly context: Context,
    ledger: Ledger,
    readonly work: Work,
  ) {
    super(planOf(work, context), ledger);
  }

  /** It reads only metadata, and the same arguments always give the same plan. */
  static async open(job: CheckedJob, run: Begun, roots: Roots): Promise<Session> {
    const { id, budget } = run;
    const inputs = new Inputs(job.inputs, roots);
    const place = await roots.find(job.output.location);
    const ledger = ledgerAt(place, id);
    const output = new Output(place, job.output, run.nearfield_record === 1 ? undefined : ledger.draft);
    const context: Context = {
      job,
      budget,
      inputs,
      output,
      // `wasm` compiles soonest, but reserves gigabytes of address space.
      trial: await device(host.crampedAdvice() ? "auto" : "wasm", { threads: 1 }),
      async scratch({ stage, name, ...layout }) {
        const place = draftPlace(ledger.array(stage, name));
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

  /** Takes the result of a job that is done, and removes its work. */
  async collect(): Promise<Findings> {
    const { length } = this.stages;
    const results = this.ledger.results(length - 1, this.stages[length - 1].tasks) as AsyncIterable<never>;
    const findings = await this.work.finish?.(await this.ledger.factsBefore(length), results);
    await this.ledger.end();
    return findings ?? {};
  }
}
