// Choosing an axis for values when the caller gives no range.

import { fail } from "../core/errors.ts";
import { ceilDiv } from "../core/numbers.ts";
import type { Call } from "../engine/arrays/call.ts";
import { f } from "../engine/language/functions.ts";
import { inSpan } from "../engine/language/lanes.ts";
import { convert } from "../engine/language/values.ts";
import { run } from "../engine/memory/launch.ts";
import { readResident, realOf } from "../engine/memory/transfer.ts";
import type { Entries } from "./entries.ts";

/**
 * Round ends that hold every value from `least` to `most` in some bin, with a round width for each if the axis is
 * linear. With no values, `least` is above `most`.
 */
export function chooseRange(least: number, most: number, bins: number, log: boolean): [number, number] {
  if (!(least <= most)) return log ? [1, 10] : [0, 1];
  if (log) {
    const [low, high] = [Math.floor(Math.log10(least)), Math.floor(Math.log10(most)) + 1];
    return [Math.min(least, decimal(1, low) || least), decimal(1, high)];
  }
  const size = Math.max(Math.abs(least), Math.abs(most));
  const narrowest = Math.max(most / bins - least / bins || (size || 1) / bins, size * 2 ** -40, 1e-300);
  for (let power = Math.floor(Math.log10(narrowest)) - 1; power < 308; power++) {
    for (const digits of [10, 20, 25, 40, 50]) {
      const width = decimal(digits, power);
      if (width < narrowest) continue;
      // One bin cannot both start on a multiple of its width and span 0.
      const steps = Math.floor(least / width) * digits + (bins === 1 && least < 0 ? digits / 2 : 0);
      const [low, high] = [decimal(steps, power), decimal(steps + bins * digits, power)];
      if (low <= least && most < high) return [low, high];
    }
  }
  return fail("INVALID_ARGUMENT", `No range holds the values from ${least} to ${most}. Give one.`);
}

/** Parsing gives the float nearest to the decimal, which multiplying does not. */
function decimal(digits: number, power: number): number {
  return Number(`${digits}e${power}`);
}

/** The least and the greatest finite value of one axis that the masks keep, of those above 0 if `positive`. */
export async function extentOf(
  call: Call,
  entries: Entries,
  axis: number,
  positive: boolean,
): Promise<[number, number]> {
  const { columns, masks, first, last } = entries;
  const { target } = call.backend;
  const [real, block] = [realOf(target), target.schedule === "groups" ? 256 : 16384];
  const parts = ceilDiv(last - first, block);
  const found = await call.allocate([2, parts], real);
  await run(call, {
    name: "extent",
    key: `${positive}`,
    dtype: real,
    inputs: { column: columns[axis], masks, first, last, parts },
    outputs: { found },
    size: parts,
    cost: block / 2,
    body: (k, { column, masks, first, last, parts, found }) =>
      k.items((part) => {
        const [least, most] = [Infinity, -Infinity].map((bound) => k.variable(k.splat(convert(bound, real))));
        const start = f`${first} + ${part} * ${block}`;
        k.forVectors(start, f`${start} + min(${block}, ${last} - ${start})`, (at) => {
          const x = convert(column.load(at), real);
          const usable = inSpan(at, f`isFinite(${x}) && (${!positive} || ${x} > 0)`);
          const kept = masks.reduce((all, mask) => f`${all} && ${mask.load(at)}`, usable);
          least.set(f`${kept} && ${x} < ${least} ? ${x} : ${least}`);
          most.set(f`${kept} && ${x} > ${most} ? ${x} : ${most}`);
        });
        found.store(
          part,
          k.reduce(least, (a, b) => f`min(${a}, ${b})`),
        );
        found.store(
          f`${parts} + ${part}`,
          k.reduce(most, (a, b) => f`max(${a}, ${b})`),
        );
      }),
  });
  const bounds = (await readResident(call.backend, found)) as Float64Array;
  return [
    bounds.subarray(0, parts).reduce((a, b) => Math.min(a, b), Infinity),
    bounds.subarray(parts).reduce((a, b) => Math.max(a, b), -Infinity),
  ];
}
