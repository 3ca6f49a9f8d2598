// The skeleton of every row reduction. Each lane folds one row. A long row is left out of that; its pieces are folded
// in the same way, and their states merged in order.

import type { Call } from "../engine/arrays/call.ts";
import type { Launch } from "../engine/devices/backend.ts";
import type { Builder } from "../engine/language/builder.ts";
import type { Span } from "../engine/language/control.ts";
import { f } from "../engine/language/functions.ts";
import { bitsOf, type Scalar, type Value } from "../engine/language/ir.ts";
import { forLanes, inSpan } from "../engine/language/lanes.ts";
import type { KernelArray } from "../engine/language/memory.ts";
import { bitcast, convert, type Variable } from "../engine/language/values.ts";
import type { Constants } from "../engine/memory/constants.ts";
import { launch } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { uploadData } from "../engine/memory/transfer.ts";
import { shouldStream } from "../engine/memory/tuning.ts";
import { cutLongRows, pieceLength } from "../engine/primitives/segments/long-rows.ts";
import { Queue } from "../engine/primitives/segments/queue.ts";
import {
  foldInRounds,
  foldLongEnough,
  type RowFold,
  TILE_ROWS,
} from "../engine/primitives/segments/rounds.ts";
import { meanLength } from "../engine/primitives/segments/rows.ts";
import { planSweep, type Runs, rowRuns, sweep } from "../engine/primitives/segments/sweep.ts";
import { lengthOf } from "./arguments.ts";
import type { Reducer } from "./kernels/reducers.ts";
import type { Selection } from "./selection.ts";

/** The final states of a vector of rows. */
export interface Folded {
  readonly state: Value[];
  readonly at: Span;
  /** Where each row starts in the content. */
  readonly start: Value;
  readonly results: KernelArray[];
  /** Stores one value for each row in each result. */
  store(...values: Value[]): void;
  /** Runs `body` sooner or later on the int32 scalars of each lane that is wanted. */
  forEach(wanted: Value, vectors: readonly Value[], body: (scalars: Value[]) => void): void;
}

export interface Fold {
  readonly reducer: Reducer;
  /** Tells `finish` from others with the same reducer. */
  readonly key?: string;
  readonly results: readonly Resident[];
  readonly constants?: Constants;
  /** Rows shorter than this may be passed over, so `finish` must write only by way of `forEach`. */
  readonly shortest?: number;
  finish(k: Builder, folded: Folded): void;
}

/** Up to this mean length, rows are folded in rounds. */
const SHORT_ROWS = 10;

export async function foldRows(call: Call, selection: Selection, fold: Fold): Promise<void> {
  const { rows, content, rowMask, contentMask } = selection;
  const { reducer, results, constants } = fold;
  const { target } = call.backend;
  const most = pieceLength(target);
  const { lanes, eager } = planSweep(target, content.dtype, meanLength(rows));
  const stream = shouldStream(target, rows.count * 8 + lengthOf(content) * 4);
  const inRounds = lanes > 1 && meanLength(rows) < SHORT_ROWS;
  const short = await launch(call, {
    name: reducer.name,
    key: `${fold.key} ${inRounds} ${eager} ${stream}`,
    lanes,
    inputs: { offsets: rows.offsets, content, rowMask, contentMask, limit: lengthOf(content) },
    outputs: { results },
    constants,
    size: rows.count,
    cost: 2 + meanLength(rows) / 2,
    body(k, args) {
      const job: RowFold = {
        identity: reducer.identity(k).map((word) => k.splat(word)),
        eager,
        limit: args.limit,
        runsAt(at) {
          const runs = rowRuns(k, args, at, eager);
          return { ...runs, length: f`${runs.length} > ${most} ? 0 : ${runs.length}` };
        },
        fold: (states, runs) => foldRuns(k, reducer, args, runs, states),
      };
      const ending = (state: Value[], at: Span): Folded => folded(k, state, at, args, stream);
      if (!inRounds)
        return k.vectors((at) => fold.finish(k, ending(job.fold(job.identity, job.runsAt(at)), at)));
      const foldTile = (first: Value): void => {
        const count = f`min(${TILE_ROWS}, ${k.end} - ${first})`;
        if (fold.shortest === undefined) {
          const statesAt = foldInRounds(k, first, count, job);
          k.forVectors(0, count, (place) => fold.finish(k, ending(statesAt(place), place.plus(first))));
          return;
        }
        const later = new Queue(k, TILE_ROWS);
        const forEach: Folded["forEach"] = (...all) => later.defer(...all);
        foldLongEnough(k, first, count, job, fold.shortest, (state) =>
          fold.finish(k, { ...ending(state, k.span(first, false)), forEach }),
        );
        later.drain();
      };
      k.for(k.begin, k.end, foldTile, { step: TILE_ROWS });
    },
  });
  await call.run([short, ...(rows.longest > most ? await foldLongRows(call, selection, fold) : [])]);
}

function foldRuns(
  k: Builder,
  reducer: Reducer,
  { content, contentMask }: { content: KernelArray; contentMask?: KernelArray },
  runs: Runs,
  before: readonly Value[] = reducer.identity(k),
): Value[] {
  const state = before.map((word) => k.variable(k.splat(word)));
  sweep(
    k,
    runs,
    (at) => reducer.prepare(k, content.load(at), f`${contentMask?.load(at) ?? true} && true`),
    (prepared, inside, local) =>
      mergeInto(k, reducer, state, reducer.lift(k, prepared, inside, f`${runs.start} + ${local}`)),
  );
  return state.map((word) => word.get());
}

function mergeInto(k: Builder, reducer: Reducer, state: Variable[], next: Value[]): void {
  const before = state.map((word) => word.get());
  for (const [n, word] of reducer.merge(k, before, next).entries()) state[n].set(word);
}

function folded(
  k: Builder,
  state: Value[],
  at: Span,
  { offsets, results }: { offsets: KernelArray; results: KernelArray[] },
  stream: boolean,
): Folded {
  const store = (...values: Value[]): void => {
    for (const [n, value] of values.entries()) results[n].store(at, value, { stream });
  };
  return { state, at, start: offsets.load(at), results, store, forEach: (...all) => forLanes(k, ...all) };
}

/** The most words in a state. */
const WORDS = 2;

async function foldLongRows(call: Call, selection: Selection, fold: Fold): Promise<Launch[]> {
  const { rows, content, rowMask, contentMask } = selection;
  const { reducer, results, constants } = fold;
  const { target } = call.backend;
  const pieces = await cutLongRows(call, rows);
  const [long, owned, starts, ends] = [
    await uploadData(call, pieces.rows),
    await uploadData(call, pieces.owned),
    await uploadData(call, pieces.starts),
    await uploadData(call, pieces.ends),
  ];
  const states = await call.allocate([WORDS * pieces.starts.length], target.has64Bit ? "uint64" : "uint32");
  const { lanes } = planSweep(target, content.dtype, Infinity);

  const foldPieces = await launch(call, {
    name: `${reducer.name}Pieces`,
    lanes,
    inputs: { starts, ends, content, contentMask, limit: lengthOf(content) },
    outputs: { states },
    size: pieces.starts.length,
    // An underestimate, so that a task has enough pieces to fill its lanes.
    cost: pieceLength(target) / 8,
    body: (k, args) =>
      k.vectors((at) => {
        const start = args.starts.load(at);
        const startOf = (lane: number): Value => k.lane(start, lane);
        const runs = {
          start,
          length: f`${args.ends.load(at)} - ${start}`,
          startOf,
          limit: args.limit,
          eager: 0,
        };
        forLanes(k, inSpan(at), [at.indices, ...foldRuns(k, reducer, args, runs)], ([piece, ...state]) => {
          for (const [n, word] of state.entries())
            args.states.store(f`${WORDS} * ${piece} + ${n}`, bitcast(word, unsignedFor(word.type)));
        });
      }),
  });
  const mergePieces = await launch(call, {
    name: `${reducer.name}Merge`,
    key: `${fold.key} ${content.dtype}`,
    lanes: 1,
    inputs: { long, owned, states, rowMask, offsets: rows.offsets },
    outputs: { results },
    constants,
    size: pieces.rows.length,
    cost: (4 * pieces.starts.length) / pieces.rows.length,
    body: (k, args) =>
      k.items((item) => {
        const [row, identity] = [args.long.load(item), reducer.identity(k)];
        const state = identity.map((word) => k.variable(word));
        const end = f`${args.rowMask?.load(row) ?? true} ? ${args.owned.load(f`${item} + 1`)} : 0`;
        k.for(args.owned.load(item), end, (piece) => {
          const wordAt = ({ type }: Value, n: number): Value =>
            bitcast(convert(args.states.load(f`${WORDS} * ${piece} + ${n}`), unsignedFor(type)), type);
          mergeInto(k, reducer, state, identity.map(wordAt));
        });
        const words = state.map((word) => word.get());
        fold.finish(k, folded(k, words, k.span(row), args, false));
      }),
  });
  return [foldPieces, mergePieces];
}

function unsignedFor(type: Scalar): Scalar {
  return bitsOf(type) === 64 ? "uint64" : "uint32";
}
