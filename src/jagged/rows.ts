// Offsets, checked before anything reads through them.

import { refuse } from "../core/checks.ts";
import { fail } from "../core/errors.ts";
import { ceilDiv } from "../core/numbers.ts";
import { plural } from "../core/text.ts";
import type { Argument, Call } from "../engine/arrays/call.ts";
import type { Span } from "../engine/language/control.ts";
import { f } from "../engine/language/functions.ts";
import { run } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { readResident } from "../engine/memory/transfer.ts";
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
  const onGpu = call.backend.target.schedule === "groups";
  const block = onGpu ? 256 : 16384;
  const parts = ceilDiv(count, block);
  const report = await call.allocate([parts + 2], "uint32");
  await run(call, {
    name: "measureRows",
    inputs: { offsets, count, parts },
    outputs: { report },
    size: parts,
    cost: block / 4,
    body: (k, { offsets, count, parts, report }) =>
      k.items((part) => {
        // As uint32, a negative length or offset is longer than any valid row.
        const longest = k.variable(k.splat(f`uint32(0)`));
        const measureAt = (at: Span): void => {
          const [start, end] = [offsets.load(at), offsets.load(at.plus(1))];
          longest.set(f`max(${longest}, uint32((${end} - ${start}) | ((${start} | ${end}) >> 31)))`);
        };
        if (onGpu) k.for(part, count, (row) => measureAt(k.span(row)), { step: parts });
        else
          k.forVectors(f`${part} * ${block}`, f`min((${part} + 1) * ${block}, ${count})`, measureAt, {
            unroll: 2,
          });
        report.store(
          f`${part} + 2`,
          k.reduce(longest, (a, b) => f`max(${a}, ${b})`),
        );
        k.if(f`${part} == 0`, () => {
          report.store(0, offsets.load(0));
          report.store(1, offsets.load(count));
        });
      }),
  });
  const found = (await readResident(call.backend, report)) as Uint32Array;
  call.drop(report);
  const longest = found.subarray(2).reduce((most, length) => Math.max(most, length));
  return longest > MOST_ELEMENTS ? undefined : { first: found[0], last: found[1], longest };
}

export function checkSameRows(a: Argument, b: Argument): void {
  if (rowCount(a) === rowCount(b)) return;
  const found = `${a.name} describes ${plural(rowCount(a), "row")} and ${b.name} ${rowCount(b)}`;
  fail("SHAPE_MISMATCH", `Both must have the same rows, but ${found}.`);
}
