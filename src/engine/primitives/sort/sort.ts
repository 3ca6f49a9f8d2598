// A stable sort of values by keys, within segments: a radix sort from the lowest digit, with nothing read back.

import { ceilDiv, roundUp } from "../../../core/numbers.ts";
import { sizeOf } from "../../../core/shapes.ts";
import type { Launch } from "../../devices/backend.ts";
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import { unravel } from "../../language/indexing.ts";
import type { Value } from "../../language/ir.ts";
import type { KernelArray } from "../../language/memory.ts";
import { groupSizeOf } from "../../language/record.ts";
import { type Arguments, type Declared, launch, typed } from "../../memory/launch.ts";
import { bytesOf, type Resident } from "../../memory/storage.ts";
import type { Workspace } from "../../memory/workspace.ts";
import { ON_CORES } from "./cores.ts";
import { IN_GROUPS } from "./groups.ts";
import { bitsIn, type KeyOrder, wordOf, wordType } from "./keys.ts";
import { countTile, type Pass, placeTile, type Tile } from "./pass.ts";

/** Ties keep their order, and NaN comes last in either direction. `dtype` is that of the keys. */
export interface Sort<Inputs extends Arguments, Bounds extends Arguments> extends KeyOrder {
  /** Tells the callbacks from all others, those of the segments included. */
  readonly key: string;
  readonly inputs: Inputs;
  readonly keyAt: (inputs: Declared<Inputs>, position: Value) => Value;
  /** One for each array of `into`; the key may be among them. `start` is where the position's segment begins. */
  readonly valuesAt: (inputs: Declared<Inputs>, position: Value, start: Value) => Value[];
  /** None may be an input. Positions outside the segments are left as they are. */
  readonly into: readonly Resident[];
  readonly segments: Segments<Bounds>;
}

/** Ranges of positions that do not overlap. In groups each takes as long as the longest, so sort unlike ones apart. */
export interface Segments<Bounds extends Arguments> {
  readonly count: number;
  readonly longest: number;
  readonly inputs: Bounds;
  readonly boundsOf: (inputs: Declared<Bounds>, segment: Value) => [start: Value, end: Value];
}

/** Rows of one length, end to end, each cut into segments of `run` and a remainder. */
export function evenSegments(
  rows: number,
  length: number,
  run = length,
): Segments<Record<"rows" | "length" | "run" | "runs", number>> {
  const runs = length > 0 ? ceilDiv(length, run) : 0;
  return {
    count: rows * runs,
    longest: Math.min(run, length),
    inputs: { rows, length, run, runs },
    boundsOf({ rows, length, run, runs }, segment) {
      const [row, place] = unravel(segment, [rows, runs]);
      const start = f`${row} * ${length} + ${place} * ${run}`;
      return [start, f`${start} + min(${run}, ${length} - ${place} * ${run})`];
    },
  };
}

/** Launches that have yet to run, so that small jobs reach the device in one go. */
export interface Pending {
  readonly launches: readonly Launch[];
  /** To be dropped once they have run. */
  readonly spares: readonly Resident[];
}

export async function sort<Inputs extends Arguments, Bounds extends Arguments>(
  call: Workspace,
  job: Sort<Inputs, Bounds>,
): Promise<void> {
  const { launches, spares } = await planSort(call, job);
  await call.run(launches);
  for (const spare of spares) call.drop(spare);
}

/** Up to here, comparing all pairs is less work than a pass's table of digits. */
const RANKED = 32;
const DIGIT_BITS = 8;

export async function planSort<Inputs extends Arguments, Bounds extends Arguments>(
  call: Workspace,
  job: Sort<Inputs, Bounds>,
): Promise<Pending> {
  const { count, longest } = job.segments;
  if (count * longest === 0) return { launches: [], spares: [] };
  return longest <= RANKED ? { launches: [await byRanks(call, job)], spares: [] } : byDigits(call, job);
}

function keyOf(job: KeyOrder & { readonly key: string }): string {
  return `${job.key} ${job.dtype} ${job.bits} ${job.descending}`;
}

/** An item is an entry, which counts those that go before it. */
function byRanks<Inputs extends Arguments, Bounds extends Arguments>(
  call: Workspace,
  job: Sort<Inputs, Bounds>,
): Promise<Launch> {
  const { count, longest, boundsOf } = job.segments;
  return launch(call, {
    name: "sort by ranks",
    key: keyOf(job),
    lanes: 1,
    inputs: { given: job.inputs, bounds: job.segments.inputs, extents: [count, longest] },
    outputs: { into: job.into },
    size: count * longest,
    cost: 5 + longest,
    body: (k, { given, bounds, extents, into }) =>
      k.items((item) => {
        const [segment, place] = unravel(item, extents);
        const [start, end] = boundsOf(bounds as Declared<Bounds>, segment);
        const wordAt = (at: Value): Value => wordOf(job.keyAt(given as Declared<Inputs>, at), job);
        const own = f`${start} + ${place}`;
        k.if(f`${own} < ${end}`, () => {
          const [word, to] = [wordAt(own), k.variable(start, "index")];
          k.for(start, own, (other) => to.set(f`${to} + index(${wordAt(other)} <= ${word})`));
          k.for(own, end, (other) => to.set(f`${to} + index(${wordAt(other)} < ${word})`));
          storeAll(into, to.get(), job.valuesAt(given as Declared<Inputs>, own, start));
        });
      }),
  });
}

/** What one pass leaves for the next. The last leaves no words. */
type Stage<Array> = { readonly words: Array | undefined; readonly values: readonly Array[] };

async function byDigits<Inputs extends Arguments, Bounds extends Arguments>(
  call: Workspace,
  job: Sort<Inputs, Bounds>,
): Promise<Pending> {
  const { target, info } = call.backend;
  const { into, segments } = job;
  const schedule = target.schedule === "groups" ? IN_GROUPS : ON_CORES;
  const passes = ceilDiv(bitsIn(job), DIGIT_BITS);
  const digitBits = ceilDiv(bitsIn(job), passes);
  const [digits, members] = [2 ** digitBits, groupSizeOf(target)];
  const perSegment = schedule.tiles(segments, digits, info.threads);
  const [tiles, longest] = [segments.count * perSegment, roundUp(segments.longest / perSegment, members)];

  const wordArray = { shape: [sizeOf(into[0].shape)], dtype: wordType(job) };
  const words = await call.allocateLike([wordArray, wordArray].slice(0, passes - 1));
  const spareValues = await call.allocateLike(passes > 1 ? into : []);
  const counts = perSegment > 1 ? await call.allocate([tiles, digits], "int32") : undefined;

  const launches: Launch[] = [];
  let from: Stage<Resident> | undefined;
  for (let pass = 0; pass < passes; pass++) {
    const left = passes - 1 - pass;
    const to = { words: left > 0 ? words[pass % 2] : undefined, values: left % 2 === 0 ? into : spareValues };
    const inputs = {
      given: from ? undefined : job.inputs,
      from,
      shift: typed(wordArray.dtype, pass * digitBits),
      bounds: segments.inputs,
      extents: [segments.count, perSegment, longest],
    };
    const share = (segments.count * segments.longest) / wordArray.shape[0];
    const bytes = share * into.reduce((sum, array) => sum + bytesOf(array), bytesOf(wordArray));
    const common = { key: keyOf(job), lanes: 1, size: tiles * members };
    const cost = (2 * longest + digits * perSegment) / members;
    const record = (k: Builder, args: Passed, visit: (tile: Tile, pass: Pass) => void): void =>
      schedule.eachTile(k, (index) => {
        const tile = tileAt(index, args.extents, (n) =>
          segments.boundsOf(args.bounds as Declared<Bounds>, n),
        );
        visit(tile, passOver(job, args, tile, digits));
      });
    if (counts)
      launches.push(
        await launch(call, {
          ...common,
          name: "count digits",
          inputs,
          outputs: { counts },
          cost: cost / 2,
          bytes: share * bytesOf(wordArray),
          body: (k, args) => record(k, args, (tile, pass) => countTile(k, schedule, tile, pass, args.counts)),
        }),
      );
    launches.push(
      await launch(call, {
        ...common,
        name: "place by digit",
        inputs: { ...inputs, counts },
        outputs: { to },
        cost: 2 * cost,
        bytes: 2 * bytes,
        body: (k, args) => record(k, args, (tile, pass) => placeTile(k, schedule, tile, pass, args.counts)),
      }),
    );
    from = to;
  }
  return { launches, spares: [...words, ...spareValues, ...(counts ? [counts] : [])] };
}

/** The arguments of a pass. The first reads the job's inputs, and the others the stage before. */
interface Passed {
  readonly given: unknown;
  readonly from: Stage<KernelArray> | undefined;
  readonly to?: Stage<KernelArray>;
  readonly shift: Value;
  readonly bounds: unknown;
  readonly extents: readonly Value[];
}

function tileAt(
  given: Value,
  [segments, count, longest]: readonly Value[],
  boundsOf: (segment: Value) => Value[],
): Tile {
  // A GPU may start more workgroups than were asked for. They repeat the last, to the same effect.
  const index = f`min(${given}, ${segments} * ${count} - 1)`;
  const [segment, place] = unravel(index, [segments, count]);
  const [start, end] = boundsOf(segment).map((bound) => f`index(${bound})`);
  const from = f`${start} + min(${place} * ${longest}, ${end} - ${start})`;
  const to = f`${from} + min(${longest}, ${end} - ${from})`;
  return { index, first: f`${index} - ${place}`, count, start, from, to, longest };
}

function passOver<Inputs extends Arguments, Bounds extends Arguments>(
  job: Sort<Inputs, Bounds>,
  { given, from, to, shift }: Passed,
  { start }: Tile,
  digits: number,
): Pass {
  const inputs = given as Declared<Inputs>;
  return {
    digits,
    entryAt(at) {
      const word = from?.words ? from.words.load(at) : wordOf(job.keyAt(inputs, at), job);
      return {
        digit: f`index((${word} >> ${shift}) & ${digits - 1})`,
        moveTo(position) {
          const values = from ? from.values.map((array) => array.load(at)) : job.valuesAt(inputs, at, start);
          to?.words?.store(position, word);
          storeAll(to?.values ?? [], position, values);
        },
      };
    },
  };
}

function storeAll(arrays: readonly KernelArray[], position: Value, values: readonly Value[]): void {
  for (const [n, array] of arrays.entries()) array.store(position, values[n]);
}
