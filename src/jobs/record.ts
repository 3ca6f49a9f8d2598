// What a job keeps beside its output so that it can be continued. Each file is written once, or again with the same
// contents, so a process that wakes late can undo nothing.
//
//   record.json             the job, its inputs' fingerprint and its plan
//   RUN/live                there until the job ends or is replaced
//   RUN/done/STAGE/TASK     a task's small result
//   RUN/closed/STAGE        the facts that are known once the stage is over
//   RUN/arrays/STAGE/NAME   uncompressed arrays for the next stage
import { readFileSync, rmdirSync, rmSync } from "node:fs";
import { decodeText } from "../core/bytes.ts";
import { isRecord } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { describe } from "../core/text.ts";
import { joinKey } from "../io/stores/store.ts";
import { JOB_FOLDER, JOB_RECORD } from "../zarr/establish.ts";
import { type Place, placeWithin } from "../zarr/location.ts";
import type { Budget } from "./budget.ts";
import type { CheckedJob } from "./job.ts";
import { fromJson, toJson } from "./json.ts";
import type { Facts } from "./kind.ts";
import { emptyFolder } from "./output.ts";
import type { JobStage } from "./stage.ts";

/** A cluster's processes must all have the same. */
export const VERSION: string = JSON.parse(
  readFileSync(new URL("../../package.json", import.meta.url), "utf8"),
).version;

export interface JobRecord {
  readonly nearfield_record: 1;
  /** The release that began it. Any later one continues it, as long as it makes the same plan. */
  readonly version: string;
  /** Tells this run from any other in the same place. */
  readonly id: string;
  readonly job: CheckedJob;
  readonly fingerprint: string;
  readonly budget: Budget;
  readonly stages: readonly JobStage[];
}

async function read<T>({ store, path }: Place, name: string): Promise<T | undefined> {
  const key = joinKey(path, name);
  const bytes = await store.get(key);
  try {
    return bytes && fromJson<T>(decodeText(bytes, "utf-8"));
  } catch (error) {
    return fail("JOB_CONFLICT", `${store.show(key)} is damaged.`, error);
  }
}

async function write({ store, path }: Place, name: string, value: unknown): Promise<void> {
  await store.set?.(joinKey(path, name), [new TextEncoder().encode(toJson(value))]);
}

export async function readRecord(output: Place): Promise<JobRecord | undefined> {
  const record = await read<JobRecord>(output, JOB_RECORD);
  if (record === undefined) return undefined;
  const start = `${output.store.show(output.path)} holds an unfinished job`;
  if (record?.nearfield_record !== 1)
    fail(
      "JOB_CONFLICT",
      `${start} whose record has version ${describe(record?.nearfield_record)}, but this reads version 1. Upgrade nearfield to continue it.`,
    );
  const { id, budget, job } = record;
  const isCount = (value: number): boolean => Number.isSafeInteger(value) && value > 0;
  if (!/^[\da-f]+$/.test(id) || !isRecord(job) || !isCount(budget?.memory) || !isCount(budget?.workers))
    fail("JOB_CONFLICT", `${start} whose record is damaged.`);
  return record;
}

/** The files of one run. */
export class Ledger {
  readonly #place: Place;

  constructor(
    readonly output: Place,
    readonly id: string,
  ) {
    this.#place = placeWithin(output, `${JOB_FOLDER}/${id}`);
  }

  async begin(record: JobRecord): Promise<void> {
    await write(this.#place, "live", true);
    await write(this.output, JOB_RECORD, record);
  }

  /** Removes the work of every run. Whatever vouches for the rest goes first. */
  async clear(): Promise<void> {
    const work = placeWithin(this.output, JOB_FOLDER);
    const { store, path } = work;
    const { folders = [] } = (await store.list?.(path)) ?? {};
    if (folders.length === 0) return;
    await store.delete?.(joinKey(this.output.path, JOB_RECORD));
    for (const run of folders) await store.delete?.(joinKey(path, `${run}/live`));
    await remove(work);
  }

  async end(): Promise<void> {
    await this.clear();
    removeIfEmpty(this.output);
  }

  /** A task that outlived its run removes whatever it wrote meanwhile. */
  async tidyIfOver(): Promise<void> {
    if (await read(this.#place, "live")) return;
    await remove(this.#place);
    removeIfEmpty(placeWithin(this.output, JOB_FOLDER));
  }

  /** The arrays of a stage last until the next is closed. Without a stage they last to the end. */
  arrays(stage: number | undefined): Place {
    return placeWithin(this.#place, `arrays/${stage ?? "kept"}`);
  }

  async #numbersIn(folder: string): Promise<Set<number>> {
    const { files = [] } = (await this.#place.store.list?.(joinKey(this.#place.path, folder))) ?? {};
    return new Set(files.filter((name) => /^\d+$/.test(name)).map(Number));
  }

  /** The first that is not closed. */
  async currentStage(): Promise<number> {
    return [...(await this.#numbersIn("closed"))].reduce((most, stage) => Math.max(most, stage + 1), 0);
  }

  /** True only if nothing that the stage reads has been removed so far. */
  async isOpen(stage: number): Promise<boolean> {
    if (await read(this.#place, `closed/${stage}`)) return false;
    if (await read(this.#place, "live")) return true;
    const shown = this.output.store.show(this.output.path);
    return fail(
      "JOB_CONFLICT",
      `The work of the job in ${shown} was removed, or another process finished it.`,
    );
  }

  done(stage: number): Promise<Set<number>> {
    return this.#numbersIn(`done/${stage}`);
  }

  markDone(stage: number, task: number, result: unknown): Promise<void> {
    return write(this.#place, `done/${stage}/${task}`, result ?? null);
  }

  /** In the order of the tasks, whatever order they ran in. */
  async *results(stage: number, tasks: number): AsyncGenerator<unknown> {
    for (let task = 0; task < tasks; task++) yield await this.#required(`done/${stage}/${task}`);
  }

  async factsBefore(stage: number): Promise<Facts> {
    return stage === 0 ? {} : this.#required(`closed/${stage - 1}`);
  }

  async #required<T>(name: string): Promise<T> {
    const value = await read<T>(this.#place, name);
    const shown = this.#place.store.show(joinKey(this.#place.path, name));
    return value === undefined ? fail("JOB_CONFLICT", `${shown} was removed while its job ran.`) : value;
  }

  async close(stage: number, facts: Facts): Promise<void> {
    await write(this.#place, `closed/${stage}`, facts);
    if (stage === 0) return;
    await remove(this.arrays(stage - 1));
    await remove(placeWithin(this.#place, `done/${stage - 1}`));
  }
}

async function remove(place: Place): Promise<void> {
  await emptyFolder(place);
  if (place.store.pathOf)
    rmSync(place.store.pathOf(place.path), { recursive: true, force: true, maxRetries: 3 });
}

function removeIfEmpty({ store, path }: Place): void {
  try {
    if (store.pathOf) rmdirSync(store.pathOf(path));
  } catch {
    // It holds something.
  }
}
