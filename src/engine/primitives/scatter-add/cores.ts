// Tallies on cores: each part fills cells of its own, which are then added in a fixed order.

import { clamp, roundUp, times } from "../../../core/numbers.ts";
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";
import { addToPair } from "../../language/lanes.ts";
import { convert } from "../../language/values.ts";
import type { Resident } from "../../memory/storage.ts";
import { readResident } from "../../memory/transfer.ts";
import { totalsOf } from "../fold/totals.ts";
import { layOut, type Schedule, type Tally } from "./parts.ts";

/** Bounds the memory that the parts' own cells take. */
const MOST_PART_WORDS = 2 ** 24;

export function onCores(tallies: readonly Tally[]): Schedule {
  const tight = layOut(tallies, 2);
  // Parts do not share cache lines.
  const sizes = tight.sizes.map((words) => roundUp(words, 16));
  return {
    key: "",
    layout: { ...tight, sizes },
    startsFromZeros: false,
    arraysFor: (parts) => sizes.map((size, n) => ({ shape: [parts, size], dtype: n ? "float64" : "uint32" })),

    entriesPerPart({ count, perPart = 65536, mostPerPart }) {
      const words = sizes[0] + sizes[1];
      const forMemory = (count * words) / MOST_PART_WORDS;
      const usual = roundUp(Math.max(perPart, 2 * words, forMemory), 256);
      return clamp(mostPerPart ?? usual, Math.ceil(forMemory), usual);
    },

    forParts: (k, arrays, { sizes, starts }, body) =>
      k.items((part) => {
        const own = sizes.map((size) => f`${part} * ${size}`);
        for (const [n, array] of arrays.entries())
          k.for(0, sizes[n], (word) => array.store(f`${own[n]} + ${word}`, 0));
        const firsts = tallies.map(({ weighted }, n) => f`${own[+weighted]} + ${starts[n]}`);
        const [counts, sums] = arrays;
        body(part, (tally, cell, amount = 1, origin = 0) => {
          // Cells are never negative, and widening them as unsigned costs no instruction.
          const place = f`index(uint32(${cell}))`;
          if (tallies[tally].weighted) {
            const weight = convert(amount, "float64");
            const at = f`(${firsts[tally]} + 2 * ${origin}) + 2 * ${place}`;
            addToPair(sums, at, weight, f`${weight} * ${weight}`);
          } else {
            const at = f`(${firsts[tally]} + ${origin}) + ${place}`;
            counts.store(at, f`${counts.load(at)} + ${convert(amount, "uint32")}`);
          }
        });
      }),

    async fetch(call, arrays) {
      const merge = async (parts: Resident): Promise<Float64Array> =>
        parts.shape[0] > 1
          ? totalsOf(call, parts, "sum", [0])
          : (readResident(call.backend, parts) as Promise<Float64Array>);
      const [counts, sums] = [await merge(arrays[0]), await merge(arrays[1])];
      return { counts, sumsAt: (start, cell) => [sums[start + 2 * cell], sums[start + 2 * cell + 1]] };
    },
  };
}

/**
 * Gives several places from 0 up to `length` at a time. `body` should load for them all before it adds any, since a load
 * after a store to an unknown place may have to wait.
 */
export function inBunches(k: Builder, length: Value, body: (places: Value[]) => void, size = 4): void {
  const whole = f`${length} & ${-size}`;
  k.for(0, whole, (first) => body(times(size, (n) => f`${first} + ${n}`)), { step: size });
  if (size > 1) k.for(whole, length, (n) => body([n]));
}
