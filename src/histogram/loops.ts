// Finding cells in vectors by guesses, for as long as those leave no doubt.

import type { Builder } from "../engine/language/builder.ts";
import type { Span } from "../engine/language/control.ts";
import { f } from "../engine/language/functions.ts";
import type { Value } from "../engine/language/ir.ts";
import type { Variable } from "../engine/language/values.ts";

/** What a loop that only guesses cells has met, in each lane. */
export class Doubts {
  readonly #nearest: Variable;
  readonly #highest: Variable;

  constructor(k: Builder) {
    this.#nearest = k.variable(k.splat(f`int32(1)`));
    this.#highest = k.variable(k.splat(f`uint32(0)`));
  }

  /** `distance` is 0 where a guess lies too near an edge, and `scaled` is the float32 that it was made from. */
  note(distance: Value, scaled: Value): void {
    this.#nearest.set(f`min(${this.#nearest}, ${distance})`);
    this.#highest.set(f`max(${this.#highest}, bitcast(${scaled}))`);
  }

  /** Only a NaN with its sign set is guessed wrongly, and its bits are higher than those of any number. */
  any(): Value {
    return f`any(${this.#nearest} == 0 || ${this.#highest} > uint32(0xff800000))`;
  }
}

/** Entries between two looks at the doubts, and in one trip of the loop. */
const [CHUNK, UNROLLED] = [128, 32];

/**
 * Covers whole chunks from 0 with `guess`, which needs no branch, for as long as it leaves no doubt. Gives the position
 * from which a careful loop must go on. Data that often lies on edges thus wastes one chunk and no more.
 */
export function whileSure(k: Builder, length: Value, guess: (at: Span, doubts: Doubts) => void): Value {
  const [done, doubts] = [k.variable(0), new Doubts(k)];
  k.while(
    () => f`${done} + ${CHUNK} <= ${length}`,
    () => {
      const end = f`${done} + ${CHUNK}`;
      k.forVectors(done, end, (at) => guess(at, doubts), {
        unroll: Math.max(1, UNROLLED / k.lanes),
        whole: true,
      });
      k.if(doubts.any(), () => k.break());
      done.set(end);
    },
  );
  return done.get();
}
