// Tallies in groups: a workgroup takes a part, and adds with integer atomics. One array holds the counts and then the
// exact sums. If they fit, a workgroup first collects them in its own memory.

import { LIMITS } from "../../../core/limits.ts";
import { clamp } from "../../../core/numbers.ts";
import { f } from "../../language/functions.ts";
import type { Target, Value } from "../../language/ir.ts";
import { groupSizeOf } from "../../language/record.ts";
import { convert } from "../../language/values.ts";
import { readResident, realOf } from "../../memory/transfer.ts";
import { ExactCell } from "./exact-sums.ts";
import { layOut, type Schedule, type Tally } from "./parts.ts";

/** A GPU runs more workgroups at once if each takes less memory. */
const GROUP_WORDS = [256, LIMITS.groupBytes / 4];
/** The most entries for one invocation, and the most nanoseconds. Dearer entries are spread over more. */
const INVOCATION = { entries: 64, cost: 256 };

export function inGroups(tallies: readonly Tally[], target: Target): Schedule {
  const exact = new ExactCell(realOf(target), true);
  const layout = layOut(tallies, exact.words);
  const length = layout.sizes[0] + layout.sizes[1];
  const groupWords = GROUP_WORDS.find((words) => length <= words);
  return {
    key: `${groupWords}`,
    layout,
    startsFromZeros: true,
    arraysFor: () => [{ shape: [length], dtype: "uint32" }],
    entriesPerPart: ({ cost }) =>
      clamp(Math.floor(INVOCATION.cost / cost), 1, INVOCATION.entries) * groupSizeOf(target),

    forParts(k, [shared], { sizes: [counts, sums], starts }, body) {
      const words = groupWords ? k.groupArray("uint32", groupWords) : shared;
      const forWords = (visit: (at: Value) => void): void =>
        k.for(k.member, f`${counts} + ${sums}`, visit, { step: k.groupSize });
      if (groupWords) {
        forWords((at) => words.store(at, 0));
        k.barrier();
      }
      body(f`div(${k.begin}, ${k.groupSize})`, (tally, cell, amount = 1, origin = 0) => {
        const place = f`${origin} + ${cell}`;
        if (tallies[tally].weighted)
          exact.add(k, words, f`${counts} + ${starts[tally]} + ${exact.words} * ${place}`, amount);
        else words.atomic("add", f`${starts[tally]} + ${place}`, convert(amount, "uint32"));
      });
      if (!groupWords) return;
      k.barrier();
      forWords((at) => {
        const [word, place] = [words.load(at), f`(${at} - ${counts}) % ${exact.words}`];
        k.if(f`${word} != 0 && ${at} < ${counts}`, () => shared.atomic("add", at, word));
        k.if(f`${word} != 0 && ${at} >= ${counts}`, () =>
          exact.merge(k, shared, f`${at} - ${place}`, place, word),
        );
      });
    },

    async fetch(call, [array]) {
      const words = (await readResident(call.backend, array)) as Uint32Array;
      return {
        counts: words,
        sumsAt: (start, cell) => exact.read(words, layout.sizes[0] + start + exact.words * cell),
      };
    },
  };
}
