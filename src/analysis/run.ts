// Takes a chain through tables, one batch at a time.

import { fail, NearfieldError } from "../core/errors.ts";
import type { ProgressHandler } from "../core/progress.ts";
import { describe } from "../core/text.ts";
import { type Call, type CallOptions, operation } from "../engine/arrays/call.ts";
import { bitsOfParam, checkParams, type Params } from "../engine/language/formula/params.ts";
import type { OpenTableOptions } from "../formats/tables/format.ts";
import { TABLE_OPTIONS } from "../formats/tables/open.ts";
import { BatchRun, checkBatch, type Outcome } from "./batch.ts";
import type { Bound, Setting } from "./bind.ts";
import { catalogOf, columnsToRead, type Findings, kinship } from "./catalog.ts";
import { compile, discover } from "./compile.ts";
import { acceptEvents, type OpenTable, type Sample } from "./events.ts";
import { spelling } from "./formulas/names.ts";
import { withRanges } from "./ranges.ts";
import { type AnalysisResult, Totals } from "./results.ts";
import { allSteps, type Step } from "./steps.ts";
import { surveysOf } from "./survey.ts";

export interface AnalysisRunOptions extends CallOptions, OpenTableOptions {
  /** Named numbers for the formulas. Changing their values does not compile again. */
  readonly params?: Params;
  /** Counts events. Choosing a range reads them twice, and they then count twice. */
  readonly onProgress?: ProgressHandler;
}

export function runAnalysis(
  steps: readonly Step[],
  events: unknown,
  options: AnalysisRunOptions,
): Promise<AnalysisResult> {
  return operation("run", options, ["params", "onProgress", ...TABLE_OPTIONS], async (call, options) => {
    const { onProgress } = options;
    const params = checkParams(options.params, []);
    const reading = Object.fromEntries(
      TABLE_OPTIONS.map((name) => [name, options[name as keyof OpenTableOptions]]),
    );
    const samples = acceptEvents(call, events, reading);
    await call.open();
    const needsSurvey = surveysOf(allSteps(steps)).length > 0;
    const reader = new Reader(call, samples, params);
    if (onProgress) await reader.report(onProgress, needsSurvey ? 2 : 1);
    const first = await reader.read(steps);
    const totals = needsSurvey
      ? await reader.read(withRanges(steps, first.bound.surveys, first.extremes))
      : first;
    return totals.result(reader.events, [...reader.notes]);
  });
}

/** Plans of recent runs. They are small, and making one takes as long as reading a million events. */
const plans = new WeakMap<readonly Step[], Map<string, unknown>>();
const RECENT_PLANS = 16;

function planned<T>(steps: readonly Step[], key: string, make: () => T): T {
  const recent = plans.get(steps) ?? new Map<string, unknown>();
  plans.set(steps, recent);
  if (!recent.has(key)) {
    if (recent.size >= RECENT_PLANS) recent.clear();
    recent.set(key, make());
  }
  return recent.get(key) as T;
}

export class Reader {
  events = 0;
  readonly notes = new Set<string>();
  #advance: (events: number) => void = () => undefined;
  /** Only this one stays open, so that memory does not grow with the number of files. */
  #first: OpenTable | undefined;

  constructor(
    readonly call: Call,
    readonly samples: readonly Sample[],
    readonly params: Params,
    /** Sees what each piece adds to the totals, in order. */
    readonly onPiece?: (bound: Bound, outcome: Outcome) => void,
  ) {}

  /** Opens every table once, to count its events. */
  async report(onProgress: ProgressHandler, readings: number): Promise<void> {
    let [done, total] = [0, 0];
    for (const sample of this.samples) total += readings * (await this.#open(sample)).rows;
    this.#advance = (events) => {
      done += events;
      onProgress({ done, total });
    };
  }

  async read(steps: readonly Step[]): Promise<Totals> {
    let totals: Totals | undefined;
    this.events = 0;
    for (const sample of this.samples) {
      const table = await this.#open(sample);
      for (const note of table.notes) this.notes.add(note);
      totals = await naming(this.samples.length > 1 ? sample.name : undefined, () =>
        this.#readTable(steps, table, totals),
      );
    }
    return totals as Totals;
  }

  async #open(sample: Sample): Promise<OpenTable> {
    if (sample !== this.samples[0]) return sample.open();
    this.#first ??= await sample.open();
    return this.#first;
  }

  async #readTable(steps: readonly Step[], table: OpenTable, earlier?: Totals): Promise<Totals> {
    const names = Object.keys(this.params);
    const taken = names.find((name) => table.columns.some((column) => spelling(column.name) === name));
    if (taken) fail("INVALID_ARGUMENT", `${describe(taken)} names both a column and a param.`);
    const { target } = this.call.backend;
    const params = names.map((name) => [name, bitsOfParam(this.params[name])] as const);
    const settingOf = (findings?: Findings): Setting => ({
      catalog: catalogOf(table, findings),
      params,
      target,
    });
    const schemaKey = JSON.stringify([target, params, table.columns, table.unreadable]);
    const { bound, columns } = planned(steps, schemaKey, () => {
      const { bound, used } = discover(steps, settingOf());
      return { bound, columns: columnsToRead(table, used) };
    });
    const [totals, kinOf] = [earlier ?? new Totals(bound), kinship(table)];

    for await (const accepted of table.batches(columns.map(({ name }) => name))) {
      await this.#briefly(async (call) => {
        const batch = await checkBatch(call, accepted, columns, kinOf);
        const passes = planned(steps, `${JSON.stringify([...batch.findings])} ${schemaKey}`, () =>
          compile(steps, settingOf(batch.findings)),
        );
        const runs = await Promise.all(passes.map((pass) => BatchRun.of(call, pass, batch)));
        if (runs.length > 1)
          await Promise.all(runs.map((run) => this.#briefly((own) => run.compile(own, this.params))));
        for (const run of runs)
          for (const piece of run.pieces()) {
            const outcome = await this.#briefly((own) => run.run(own, piece, this.params));
            totals.add(run.pass.bound, outcome);
            this.onPiece?.(run.pass.bound, outcome);
          }
      });
      this.events += accepted.rows;
      this.#advance(accepted.rows);
    }
    return totals;
  }

  /** A call of its own, whose memory goes back as soon as it ends. */
  #briefly<T>(work: (call: Call) => Promise<T>): Promise<T> {
    const { device, signal } = this.call;
    return operation("run", { device, signal }, [], async (call) => {
      await call.open();
      return work(call);
    });
  }
}

/** Says in which of several files a mistake showed, unless the message does already. */
async function naming<T>(name: string | undefined, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (
      !(error instanceof NearfieldError) ||
      !name ||
      error.code === "ABORTED" ||
      error.message.includes(`${name}: `)
    )
      throw error;
    return fail(error.code, `${name}: ${error.message}`, error);
  }
}
