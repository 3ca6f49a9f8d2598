// Folding short rows of uneven length on cores. Sweeping until the longest row of each vector ends would leave most
// lanes idle, and mispredict that end. So every row of a tile gets a few steps, and only those with more to do are
// queued for another round, with their states.
import type { DType } from "../../../core/dtypes.ts";
import { times } from "../../../core/numbers.ts";
import type { Builder } from "../../language/builder.ts";
import type { Span } from "../../language/control.ts";
import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";
import { Queue } from "./queue.ts";
import type { Runs } from "./sweep.ts";

export const TILE_ROWS = 512;
const MOST_STEPS = 4;

export interface RowWalk {
  readonly identity: readonly Value[];
  /** From `planSweep`. */
  readonly eager: number;
  /** The length of the content. */
  readonly limit: Value;
  runsAt(rows: Span): Runs;
  /** The states after the runs. */
  fold(states: readonly Value[], runs: Runs): Value[];
}

/** Folds the `count` rows from `first`, at most `TILE_ROWS`. What it returns reads the states of rows within the tile. */
export function foldInRounds(k: Builder, first: Value, count: Value, job: RowWalk): (slots: Span) => Value[] {
  // Slots start after a spare vector, so that the zeros that pad a queue are rows of no length with a slot of their own.
  const states = job.identity.map(({ type }) => k.privateArray(type as DType, TILE_ROWS + 2 * k.lanes));
  const queue = new Queue(k, TILE_ROWS);
  const steps = Math.min(job.eager, MOST_STEPS);
  const advance = (before: readonly Value[], slots: Value, runs: Runs): Value[] => {
    const after = job.fold(before, { ...runs, eager: steps, stopsEarly: true });
    queue.push(f`${runs.length} > ${steps}`, [
      slots,
      f`${runs.start} + ${steps}`,
      f`${runs.length} - ${steps}`,
    ]);
    return after;
  };

  k.forVectors(0, count, (place) => {
    const [runs, slots] = [job.runsAt(place.plus(first)), k.span(f`${place.start} + ${k.lanes}`)];
    for (const [n, state] of advance(job.identity, slots.indices, runs).entries())
      states[n].store(slots, state);
  });

  const [slotOf, startOf, lengthOf] = queue.fields;
  const round = (): void => {
    const waiting = queue.length.get();
    for (const field of queue.fields) field.store(k.span(waiting), 0);
    queue.length.set(0);
    const resume = (at: Span): void => {
      const [slots, start, length] = [slotOf, startOf, lengthOf].map((field) => field.load(at));
      const [ownSlots, starts] = [slotOf, startOf].map((field) =>
        times(k.lanes, (lane) => field.load(f`${at.start} + ${lane}`)),
      );
      const before = states.map((words) => k.pack(ownSlots.map((slot) => words.load(slot))));
      const after = advance(before, slots, {
        start,
        length,
        limit: job.limit,
        eager: 0,
        startOf: (lane) => starts[lane],
      });
      for (const [n, words] of states.entries())
        for (const [lane, slot] of ownSlots.entries()) words.store(slot, k.lane(after[n], lane));
    };
    k.forVectors(0, waiting, resume, { whole: true });
  };
  k.while(() => f`${queue.length} > 0`, round);
  return (place) => states.map((words) => words.load(k.span(f`${place.start} + ${k.lanes}`)));
}

/** Folds only those of the rows that have at least `shortest` elements. `visit` gets vectors of their states, and of no row's. */
export function foldLongEnough(
  k: Builder,
  first: Value,
  count: Value,
  job: RowWalk,
  shortest: number,
  visit: (states: Value[]) => void,
): void {
  const queue = new Queue(k, TILE_ROWS);
  k.forVectors(
    0,
    count,
    (place) => {
      const runs = job.runsAt(place.plus(first));
      queue.push(f`${runs.length} >= ${shortest}`, [runs.start, runs.length]);
    },
    { unroll: 2 },
  );
  const [starts, lengths] = queue.fields;
  for (const field of queue.fields) field.store(k.span(queue.length), 0);
  const foldVector = (at: Span): void => {
    const startOf = (lane: number): Value => starts.load(f`${at.start} + ${lane}`);
    const eager = Math.max(job.eager, MOST_STEPS);
    visit(
      job.fold(job.identity, {
        start: starts.load(at),
        length: lengths.load(at),
        limit: job.limit,
        eager,
        startOf,
      }),
    );
  };
  k.forVectors(0, queue.length, foldVector, { whole: true });
}
