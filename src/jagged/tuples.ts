// Pairs and triples of local indices. A task works out the first tuple of its stretch, and counts on from there.

import { checkInteger } from "../core/checks.ts";
import { ceilDiv, times } from "../core/numbers.ts";
import { type Bundle, bundle } from "../engine/arrays/bundle.ts";
import { type Call, type CallOptions, operation } from "../engine/arrays/call.ts";
import type { Builder } from "../engine/language/builder.ts";
import { f } from "../engine/language/functions.ts";
import type { Value } from "../engine/language/ir.ts";
import type { KernelArray } from "../engine/language/memory.ts";
import { run } from "../engine/memory/launch.ts";
import { MOST_ELEMENTS, offsetsOf, tooManyElements } from "../engine/primitives/scan.ts";
import type { Rows } from "../engine/primitives/segments/rows.ts";
import { rowArguments } from "../engine/primitives/segments/rows.ts";
import { bisect, forStretches, ITEM_ELEMENTS } from "../engine/primitives/segments/spread.ts";
import { contentLength } from "./aligned.ts";
import type { RowLayout } from "./arguments.ts";
import { type JaggedResult, jaggedResult } from "./results.ts";
import { acceptOffsets, checkSameRows, loadRows } from "./rows.ts";

/** A jagged array of local indices for each member of a pair, ready for `take`. */
export type Pairs = Bundle<{
  /** Of each pair's first member. */
  first: JaggedResult<"int32">;
  /** Of its second. */
  second: JaggedResult<"int32">;
}>;

/** The same as `Pairs`, for three members. */
export type Triples = Bundle<{
  /** Of each triple's first member. */
  first: JaggedResult<"int32">;
  /** Of its second. */
  second: JaggedResult<"int32">;
  /** Of its third. */
  third: JaggedResult<"int32">;
}>;

/** Every `size` (2 or 3) distinct elements of a row, with rising indices, in lexicographic order. */
export function combinations(layout: RowLayout, size: 2, options?: CallOptions): Promise<Pairs>;
export function combinations(layout: RowLayout, size: 3, options?: CallOptions): Promise<Triples>;
export function combinations(layout: RowLayout, size: number, options: CallOptions = {}): Promise<Pairs> {
  return operation("combinations", options, [], async (call) => {
    checkInteger("The size of a combination", size, 2, 3);
    const [offsets, length] = [acceptOffsets(call, "", layout), contentLength(call, layout)];
    await call.open();
    const rows = await loadRows(call, offsets, length);
    if (times(size, (n) => (rows.longest - n) / (n + 1)).reduce((a, b) => a * b) > MOST_ELEMENTS)
      tooManyElements();
    return enumerate(call, [rows], {
      name: `combinations${size}`,
      first: times(size, (member) => member),
      count: ([n]) => choose(n, size),
      nth(k, [n], rank) {
        // Counted from the row's last tuple, a rank is a sum of binomials of the members' distances from the end.
        let rest = f`${choose(n, size)} - 1 - ${rank}`;
        return times(size, (member) => {
          const more = size - member;
          const beyond =
            more === 1
              ? rest
              : f`int32(${bisect(k, f`0`, n, (m) => f`${choose(f`int32(${m})`, more)} > ${rest}`)}) - 1`;
          rest = f`${rest} - ${choose(beyond, more)}`;
          return f`${n} - 1 - ${beyond}`;
        });
      },
      next([n], tuple) {
        const spent = tuple.map((index, member) => f`${index} == ${n} - ${size - member}`);
        const next: Value[] = [];
        for (const [member, index] of tuple.entries()) {
          const advanced = f`${index} + int32(${spent[member + 1] ?? true})`;
          next.push(member === 0 ? advanced : f`${spent[member]} ? ${next[member - 1]} + 1 : ${advanced}`);
        }
        return next;
      },
    });
  });
}

/** Every pair of an element of `first` and one of the same row of `second`, which varies fastest. */
export function cartesian(first: RowLayout, second: RowLayout, options: CallOptions = {}): Promise<Pairs> {
  return operation("cartesian", options, [], async (call) => {
    const offsets = [acceptOffsets(call, "first.", first), acceptOffsets(call, "second.", second)];
    const lengths = [contentLength(call, first), contentLength(call, second)];
    checkSameRows(offsets[0], offsets[1]);
    await call.open();
    return enumerate(
      call,
      [await loadRows(call, offsets[0], lengths[0]), await loadRows(call, offsets[1], lengths[1])],
      {
        name: "cartesian",
        first: [0, 0],
        // Up to 2^32 the product wraps to a negative number, which stands for too many as well.
        count: ([m, n]) => f`float32(${m}) * float32(${n}) > 3e9 ? -1 : ${m} * ${n}`,
        nth: (_, [, n], rank) => [f`div(${rank}, ${n})`, f`${rank} % ${n}`],
        next: ([, n], [i, j]) => [f`${i} + int32(${j} + 1 == ${n})`, f`${j} + 1 == ${n} ? 0 : ${j} + 1`],
      },
    );
  });
}

/** A binomial that is known to fit in int32. Nothing overflows on the way. */
function choose(n: Value, size: number): Value {
  if (size === 1) return n;
  const pairs = f`int32((uint32(${n}) * uint32(${n} - 1)) >> 1)`;
  return size === 2 ? pairs : f`div(${pairs}, 3) * (${n} - 2) + div((${pairs} % 3) * (${n} - 2), 3)`;
}

/** The tuples of a row, given its length in each source. All values are int32. */
interface Ordering {
  readonly name: string;
  readonly first: readonly number[];
  count(lengths: Value[]): Value;
  nth(k: Builder, lengths: Value[], rank: Value): Value[];
  next(lengths: Value[], tuple: Value[]): Value[];
}

async function enumerate(call: Call, from: readonly Rows[], ordering: Ordering): Promise<Pairs> {
  const { name } = ordering;
  const [sources, { count }] = [from.map(({ offsets }) => offsets), from[0]];
  const lengthsAt = (all: KernelArray[], row: Value): Value[] =>
    all.map((offsets) => f`${offsets.load(f`${row} + 1`)} - ${offsets.load(row)}`);
  const { offsets, total } = await offsetsOf(call, {
    key: name,
    length: count,
    inputs: { sources },
    valueAt: ({ sources }, row) => ordering.count(lengthsAt(sources, row)),
  });
  const members = await call.allocateLike(ordering.first.map(() => ({ shape: [total], dtype: "int32" })));
  await run(call, {
    name,
    lanes: 1,
    inputs: { ...rowArguments({ offsets, count, first: 0, last: total }), sources },
    outputs: { members },
    size: ceilDiv(total, ITEM_ELEMENTS),
    cost: ITEM_ELEMENTS * (2 + (3 * count) / Math.max(1, total)),
    body: (k, args) =>
      forStretches(k, args, ({ row, start, from, to }) => {
        const lengths = lengthsAt(args.sources, row);
        const tuple = ordering.first.map((index) => k.variable(index, "int32"));
        const become = (indices: Value[]): void => {
          for (const [member, index] of indices.entries()) tuple[member].set(index);
        };
        k.if(f`${from} > ${start}`, () => become(ordering.nth(k, lengths, f`int32(${from} - ${start})`)));
        k.for(from, to, (at) => {
          const indices = tuple.map((index) => index.get());
          for (const [member, index] of indices.entries()) args.members[member].store(at, index);
          become(ordering.next(lengths, indices));
        });
      }),
  });
  const [first, second, third] = members.map((content) => jaggedResult<"int32">(call, offsets, content));
  return bundle({ first, second, ...(third && { third }) });
}
