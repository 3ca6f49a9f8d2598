// A fold by axis in groups: an invocation folds one block of one output. Neighbouring invocations must read
// neighbouring memory, so blocks interleave, and invocations follow whichever axis is contiguous.

import { unravel } from "../../language/indexing.ts";
import type { Value } from "../../language/ir.ts";
import { mergeInto } from "./accumulators.ts";
import type { Schedule } from "./pass.ts";

export function interleaved(reducesRuns: boolean): Schedule {
  return {
    name: `interleaved ${reducesRuns}`,
    block: 256,
    tile: 1,
    lanes: 1,
    body: (k, pass) =>
      k.items((item) => {
        const { accumulator, outputs, parts } = pass;
        const [part, output] = reducesRuns
          ? unravel(item, [outputs, parts]).reverse()
          : unravel(item, [parts, outputs]);
        const origins = pass.originsOf(output);
        const state = accumulator.identity.map((word) => k.variable(word));
        const foldIn = (position: Value): void => {
          const next = pass.statesFrom(origins, unravel(position, pass.reducedShape))(k.span(0));
          mergeInto(accumulator, state, next);
        };
        k.for(part, pass.count, foldIn, { step: parts });
        const words = state.map((word) => word.get());
        pass.store(part, k.span(output), words);
      }),
  };
}
