// Sorting within rows. An element finds its place among a few neighbours by counting those that go before it, and then
// the sorted runs of any longer row are merged in rounds, which all cores share.

import { ceilDiv } from "../core/numbers.ts";
import { type Call, type CallOptions, operation } from "../engine/arrays/call.ts";
import { f } from "../engine/language/functions.ts";
import type { Value } from "../engine/language/ir.ts";
import { forLanes, inSpan } from "../engine/language/lanes.ts";
import { comparable } from "../engine/language/math/order.ts";
import { run } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import type { Rows } from "../engine/primitives/segments/rows.ts";
import { meanLength, rowArguments } from "../engine/primitives/segments/rows.ts";
import {
  bisect,
  forStretches,
  ITEM_ELEMENTS,
  perElement,
  spread,
} from "../engine/primitives/segments/spread.ts";
import { planSweep, sweep } from "../engine/primitives/segments/sweep.ts";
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
    const { rows, content } = selection;
    const shape = [rows.last - rows.first];
    const allocate = async (): Promise<Sorted> => ({
      indices: await call.allocate(shape, "int32"),
      keys: rows.longest > RUN ? await call.allocate(shape, content.dtype) : undefined,
    });
    const fromZero = { ...rows, offsets: await joinOffsets(call, [rows]), first: 0, last: shape[0] };
    let sorted = await allocate();
    await sortRuns(call, selection, descending, sorted);
    let spare = rows.longest > RUN ? await allocate() : sorted;
    for (let width = RUN; width < rows.longest; width *= 2) {
      await mergeRuns(call, fromZero, descending, width, sorted, spare);
      [sorted, spare] = [spare, sorted];
    }
    return jaggedResult(call, fromZero.offsets, sorted.indices);
  });
}

const RUN = 64;

/** The keys go along only if there is merging to do. */
type Sorted = { readonly indices: Resident; readonly keys: Resident | undefined };

function precedes(descending: boolean, a: Value, b: Value): Value {
  const [x, y] = [comparable(a), comparable(b)];
  return f`!isNaN(${a}) && (isNaN(${b}) || ${descending ? f`${x} > ${y}` : f`${x} < ${y}`})`;
}

function sortRuns(
  call: Call,
  { rows, content }: Selection,
  descending: boolean,
  sorted: Sorted,
): Promise<void> {
  const { lanes, eager } = planSweep(call.backend.target, content.dtype, Infinity);
  return run(call, {
    name: "sortRuns",
    key: `${descending}`,
    lanes,
    inputs: { ...rowArguments(rows), content, limit: lengthOf(content) },
    outputs: sorted,
    ...perElement(rows, 3 + Math.min(RUN, meanLength(rows)) / 4),
    body: (k, args) =>
      spread(
        k,
        args,
        (row) => [args.offsets.load(row), args.offsets.load(f`${row} + 1`)],
        (at, [rowStart, rowEnd]) => {
          const [key, index] = [args.content.load(at), f`${at.indices} - ${rowStart}`];
          const own = f`${index} & ${RUN - 1}`;
          const start = f`${at.indices} - ${own}`;
          const length = f`${inSpan(at)} ? min(${RUN}, ${rowEnd} - ${start}) : 0`;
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
          forLanes(k, inSpan(at), [place.get(), index, key], ([to, from, value]) => {
            args.indices.store(to, from);
            args.keys?.store(to, value);
          });
        },
      ),
  });
}

/** Merges neighbouring sorted runs of `width`. A task that starts within a merge finds by bisection how far it has got. */
function mergeRuns(
  call: Call,
  rows: Rows,
  descending: boolean,
  width: number,
  from: Sorted,
  to: Sorted,
): Promise<void> {
  return run(call, {
    name: "mergeRuns",
    key: `${descending}`,
    lanes: 1,
    inputs: { ...rowArguments(rows), width, keys: from.keys as Resident, indices: from.indices },
    outputs: { mergedKeys: to.keys as Resident, mergedIndices: to.indices },
    size: ceilDiv(rows.last, ITEM_ELEMENTS),
    cost: 4 * ITEM_ELEMENTS,
    body: (k, { width, keys, indices, mergedKeys, mergedIndices, ...rows }) =>
      forStretches(k, rows, ({ start, end, from, to }) => {
        const overtakes = (right: Value, left: Value): Value =>
          precedes(descending, keys.load(right), keys.load(left));
        const merge = (first: Value): void => {
          const middle = f`${first} + min(${width}, ${end} - ${first})`;
          const last = f`${middle} + min(${width}, ${end} - ${middle})`;
          const begin = f`max(${from}, ${first})`;
          // The two cursors always add up to the place being written, plus the middle.
          const sum = f`${begin} + ${middle}`;
          const left = k.variable(
            bisect(k, f`max(${first}, ${sum} - ${last})`, f`min(${begin}, ${middle})`, (at) =>
              overtakes(f`${sum} - ${at} - 1`, at),
            ),
          );
          k.for(begin, f`min(${to}, ${last})`, (at) => {
            const right = f`${at} + ${middle} - ${left}`;
            const wins = overtakes(f`min(${right}, ${last} - 1)`, f`min(${left}, ${middle} - 1)`);
            const fromRight = f`int32(${left} >= ${middle} || (${right} < ${last} && ${wins}))`;
            const source = f`${left} + ${fromRight} * (${right} - ${left})`;
            mergedKeys.store(at, keys.load(source));
            mergedIndices.store(at, indices.load(source));
            left.set(f`${left} + 1 - ${fromRight}`);
          });
        };
        // A row that is sorted is copied once more, and is then the same in both arrays.
        k.if(f`${width} == ${RUN} || ${end} - ${start} > ${width} >> 1`, () =>
          k.for(f`${start} + ((${from} - ${start}) & -(2 * ${width}))`, to, merge, { step: f`2 * ${width}` }),
        );
      }),
  });
}
