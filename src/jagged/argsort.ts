// Sorting within rows. In a short row, an element finds its place by counting those that go before it, a vector of
// elements at a time. Longer rows go to the radix sort.

import { type Call, type CallOptions, operation } from "../engine/arrays/call.ts";
import { f } from "../engine/language/functions.ts";
import type { Value } from "../engine/language/ir.ts";
import { forLanes, inSpan } from "../engine/language/lanes.ts";
import { comparable } from "../engine/language/math/order.ts";
import { run } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { uploadData } from "../engine/memory/transfer.ts";
import { findLongRows } from "../engine/primitives/segments/long-rows.ts";
import { meanLength, rowArguments } from "../engine/primitives/segments/rows.ts";
import { perElement, spread } from "../engine/primitives/segments/spread.ts";
import { planSweep, sweep } from "../engine/primitives/segments/sweep.ts";
import { sort } from "../engine/primitives/sort/sort.ts";
import { type Jagged, lengthOf } from "./arguments.ts";
import { joinOffsets } from "./compact.ts";
import { type JaggedResult, jaggedResult } from "./results.ts";
import { acceptSelection, loadSelection, type Selection } from "./selection.ts";

export interface ArgsortOptions extends CallOptions {
  /** Put the greatest first. */
  readonly descending?: boolean;
}

/** The local indices that sort each row. Ties keep their order and NaN comes last, in either direction. */
export function argsort(jagged: Jagged, options: ArgsortOptions = {}): Promise<JaggedResult<"int32">> {
  return operation("argsort", options, ["descending"], async (call, copy) => {
    const { descending = false } = copy;
    const selection = await loadSelection(call, acceptSelection(call, jagged));
    const { rows } = selection;
    const indices = await call.allocate([rows.last - rows.first], "int32");
    const long = rows.longest > SHORT ? await findLongRows(call, rows, SHORT) : new Int32Array();
    if (long.length < 3 * rows.count) await sortShortRows(call, selection, descending, indices);
    for (const alike of byLength(long)) await sortLongRows(call, selection, descending, alike, indices);
    return jaggedResult(call, await joinOffsets(call, [rows]), indices);
  });
}

/** The longest row that is sorted by counting. */
const SHORT = 64;

function precedes(descending: boolean, a: Value, b: Value): Value {
  const [x, y] = [comparable(a), comparable(b)];
  return f`!isNaN(${a}) && (isNaN(${b}) || ${descending ? f`${x} > ${y}` : f`${x} < ${y}`})`;
}

function sortShortRows(
  call: Call,
  { rows, content }: Selection,
  descending: boolean,
  indices: Resident,
): Promise<void> {
  const { lanes, eager } = planSweep(call.backend.target, content.dtype, Infinity);
  return run(call, {
    name: "sortShortRows",
    key: `${descending}`,
    lanes,
    inputs: { ...rowArguments(rows), content, limit: lengthOf(content) },
    outputs: { indices },
    ...perElement(rows, 3 + Math.min(SHORT, meanLength(rows)) / 4),
    body: (k, args) =>
      spread(
        k,
        args,
        (row) => [args.offsets.load(row), args.offsets.load(f`${row} + 1`)],
        (at, [start, end]) => {
          const [key, own] = [args.content.load(at), f`${at.indices} - ${start}`];
          const isShort = inSpan(at, f`${end} - ${start} <= ${SHORT}`);
          const length = f`${isShort} ? ${end} - ${start} : 0`;
          const startOf = at.mask ? undefined : (lane: number): Value => k.lane(start, lane);
          const place = k.variable(f`${start} - int32(${args.first})`);
          sweep(
            k,
            { start, length, startOf, limit: args.limit, eager },
            (from) => [args.content.load(from)],
            ([other], inside, local) => {
              const ahead = f`${local} < ${own} ? !${precedes(descending, key, other)} : ${precedes(descending, other, key)}`;
              place.set(f`${place} + int32(${inside} && ${ahead})`);
            },
          );
          forLanes(k, isShort, [place.get(), own], ([to, from]) => args.indices.store(to, from));
        },
      ),
  });
}

/** Rows that are sorted together, with the start and the end of each. */
interface Alike {
  longest: number;
  readonly bounds: number[];
}

/** Lengths within a factor of 4, since every row of one sort is given the time of the longest. */
function byLength(found: Int32Array): Iterable<Alike> {
  const classes = new Map<number, Alike>();
  for (let n = 0; n < found.length; n += 3) {
    const [start, end] = [found[n + 1], found[n + 2]];
    const size = Math.clz32(end - start - 1) >> 1;
    const alike = classes.get(size) ?? { longest: 0, bounds: [] };
    alike.longest = Math.max(alike.longest, end - start);
    alike.bounds.push(start, end);
    classes.set(size, alike);
  }
  return classes.values();
}

async function sortLongRows(
  call: Call,
  { rows: { first }, content }: Selection,
  descending: boolean,
  { longest, bounds }: Alike,
  indices: Resident,
): Promise<void> {
  await sort(call, {
    key: "rows",
    dtype: content.dtype,
    descending,
    inputs: { content, first },
    keyAt: ({ content, first }, at) => content.load(f`${first} + ${at}`),
    valuesAt: (_, at, start) => [f`${at} - ${start}`],
    into: [indices],
    segments: {
      count: bounds.length / 2,
      longest,
      inputs: { bounds: await uploadData(call, Int32Array.from(bounds)), first },
      boundsOf: ({ bounds, first }, row) => [
        f`${bounds.load(f`2 * ${row}`)} - ${first}`,
        f`${bounds.load(f`2 * ${row} + 1`)} - ${first}`,
      ],
    },
  });
}
