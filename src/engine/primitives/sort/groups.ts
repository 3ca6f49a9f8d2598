// A workgroup takes a tile, one entry for each member at a time. Members with the same digit set their bits in one mask,
// and the bits below a member's own tell how far past the cursor its entry goes.

import { ceilDiv, times } from "../../../core/numbers.ts";
import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";
import { eachDigit, type Schedule } from "./pass.ts";

const SHORTEST_TILE = 2048;

export const IN_GROUPS: Schedule = {
  // Every tile reads the counts of all the others, which should be no more than a few for each of its entries.
  tiles: ({ longest }, digits) =>
    Math.min(ceilDiv(longest, SHORTEST_TILE), Math.ceil(Math.sqrt((4 * longest) / digits))),
  eachTile: (k, body) => body(f`div(${k.begin}, ${k.groupSize})`),
  increment: (counts, digit) => counts.atomic("add", digit, 1),

  place(k, { from, to, longest }, { digits, entryAt }, cursors) {
    const words = k.groupSize / 32;
    const masks = k.groupArray("uint32", words * digits);
    const wordAt = (word: Value | number, digit: Value): Value => f`${word} * ${digits} + ${digit}`;
    const [ownWord, ownBit] = [f`${k.member} >> 5`, f`uint32(1) << uint32(${k.member} & 31)`];
    const membersWith = (digit: Value, among: (word: number) => Value): Value =>
      times(words, (word) => f`int32(popcount(${masks.load(wordAt(word, digit))} & ${among(word)}))`).reduce(
        (sum, count) => f`${sum} + ${count}`,
      );
    const everyone = (): Value => f`~uint32(0)`;
    const earlier = (word: number): Value =>
      f`${word} < ${ownWord} ? ${everyone()} : ${word} == ${ownWord} ? ${ownBit} - 1 : 0`;
    const clear = (digit: Value): void => {
      for (let word = 0; word < words; word++) masks.store(wordAt(word, digit), 0);
    };

    eachDigit(k, digits, clear);
    const takeTurn = (done: Value): void => {
      const at = f`${from} + ${done} + ${k.member}`;
      k.barrier();
      k.if(f`${at} < ${to}`, () => masks.atomic("or", wordAt(ownWord, entryAt(at).digit), ownBit));
      k.barrier();
      k.if(f`${at} < ${to}`, () => {
        const { digit, moveTo } = entryAt(at);
        moveTo(f`${cursors.load(digit)} + ${membersWith(digit, earlier)}`);
      });
      k.barrier();
      eachDigit(k, digits, (digit) => {
        cursors.store(digit, f`${cursors.load(digit)} + ${membersWith(digit, everyone)}`);
        clear(digit);
      });
    };
    k.for(0, longest, takeTurn, { step: k.groupSize });
  },
};
