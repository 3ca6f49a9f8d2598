// Offsets, checked before anything reads through them.

import { refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { plural } from "../core/text.ts";
import type { Argument, Call } from "../engine/arrays/call.ts";
import { f } from "../engine/language/functions.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { readResident } from "../engine/memory/transfer.ts";
import { extreme } from "../engine/primitives/fold/accumulators.ts";
import { foldToHost } from "../engine/primitives/fold/totals.ts";
import { MOST_ELEMENTS } from "../engine/primitives/scan.ts";
import type { Extent, Rows } from "../engine/primitives/segments/rows.ts";
import { acceptColumn, isJagged, lengthOf, loadIndices } from "./arguments.ts";

/** The offsets of `{ offsets, ... }`. `prefix` goes before their name in errors. */
export function acceptOffsets(call: Call, prefix: string, jagged: unknown): Argument {
  if (!isJagged(jagged)) refuse(prefix.slice(0, -1) || "A jagged array", "an object with offsets", jagged);
  const offsets = acceptColumn(call, `${prefix}offsets`, jagged.offsets);
  if (lengthOf(offsets) === 0)
    fail("SHAPE_MISMATCH", `${offsets.name} is empty, but needs one entry more than there are rows.`);
  return offsets;
}

export function rowCount(offsets: Argument): number {
  return lengthOf(offsets) - 1;
}

/** Refuses offsets that are negative, decrease, or run past `length`. An NDArray is checked only once. */
export async function loadRows(call: Call, given: Argument, length = MOST_ELEMENTS): Promise<Rows> {
  const offsets = await loadIndices(call, given);
  const onHost = async (): Promise<Extent> =>
    checkOffsets(given.name, (await readResident(call.backend, offsets)) as Int32Array, length);
  const extent = await offsets.storage.fact(
    "row extent",
    async () => (lengthOf(offsets) > SHORT_LIST && (await measure(call, offsets))) || onHost(),
  );
  if (extent.last > length) await onHost();
  return { ...extent, offsets, count: rowCount(given) };
}

/** Checks offsets that are in ordinary memory, and names the first that is wrong. */
export function checkOffsets(name: string, offsets: ArrayLike<number>, length: number): Extent {
  let longest = 0;
  for (let n = 0, previous = offsets[0]; n < offsets.length; previous = offsets[n++]) {
    const offset = offsets[n];
    if (offset < 0 || offset < previous || offset > length) {
      const found = `${name}[${n}] is ${offset}`;
      if (offset < 0) fail("INVALID_ARGUMENT", `Offsets cannot be negative, but ${found}.`);
      if (offset < previous)
        fail("INVALID_ARGUMENT", `Offsets cannot decrease, but ${found}, after ${previous}.`);
      fail("OUT_OF_BOUNDS", `${found}, past the end of the content, whose length is ${length}.`);
    }
    if (offset - previous > longest) longest = offset - previous;
  }
  return { first: offsets[0], last: offsets[offsets.length - 1], longest };
}

/** Quicker to check in JavaScript than with a kernel. */
const SHORT_LIST = 4096;

/** Undefined if an offset is negative or decreases. */
async function measure(call: Call, offsets: Resident): Promise<Extent | undefined> {
  const count = lengthOf(offsets) - 1;
  const [longest, first, last] = await foldToHost(call, 3, "uint32", {
    accumulator: { ...extreme("max", "uint32"), name: "measureRows" },
    elements: {
      key: "row lengths",
      shape: [count],
      sources: [0, 1].map((offset) => ({ array: offsets, strides: [1], offset })),
      // As uint32, a negative length or offset is longer than any valid row.
      elementOf: ([start, end]) => ({
        values: [f`uint32((${end} - ${start}) | ((${start} | ${end}) >> 31))`],
      }),
    },
    axes: [0],
    ending: {
      key: "with both ends",
      inputs: { offsets, count },
      resultsOf: (state, { offsets, count }) => [state, [offsets.load(0)], [offsets.load(count)]],
    },
  });
  return longest > MOST_ELEMENTS ? undefined : { first, last, longest };
}

export function checkSameRows(a: Argument, b: Argument): void {
  if (rowCount(a) === rowCount(b)) return;
  const found = `${a.name} describes ${plural(rowCount(a), "row")} and ${b.name} ${rowCount(b)}`;
  fail("SHAPE_MISMATCH", `Both must have the same rows, but ${found}.`);
}
