// Sums of weights on a GPU, which has no float atomics. A cell holds Σw and Σw² as integers long enough for any
// float32, so integer atomics add them exactly, and their order makes no difference.
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";
import type { KernelArray } from "../../language/memory.ts";
import type { Operand } from "../../language/values.ts";

/** Where the parts of a cell start: Σw in two's complement and units of 2^-149, Σw² in units of 2^-298, and flags. */
const [SUM, SQUARES, FLAGS] = [0, 10, 29];
export const CELL_WORDS = 30;

const [SAW_NAN, SAW_INFINITY, SAW_MINUS_INFINITY] = [1, 2, 4];

/** Adds a float32 weight to the cell whose first word is `cell`. */
export function addWeight(k: Builder, words: KernelArray, cell: Value, weight: Value): void {
  const bits = f`bitcast(${weight})`;
  const [negative, exponent] = [f`(${bits} >> 31) != 0`, f`(${bits} >> 23) & 255`];
  const addFinite = (): void => {
    // |weight| = digits * 2^(place - 149)
    const digits = f`(${bits} & 0x7fffff) | (${exponent} > 0 ? uint32(0x800000) : 0)`;
    const place = f`max(${exponent}, 1) - 1`;
    const [high, low] = [f`${digits} >> 12`, f`${digits} & 0xfff`];
    const squareTop = f`(${high} * ${high} + ((2 * ${high} * ${low} + ((${low} * ${low}) >> 12)) >> 12)) >> 8`;
    const addAt = (from: number, to: number, bit: Value, number: Value[], subtract: Operand): void => {
      for (const [n, word] of shiftedLeft(number, f`${bit} & 31`).entries())
        addCarrying(
          k,
          words,
          f`${cell} + ${from + n} + int32(${bit} >> 5)`,
          f`${cell} + ${to}`,
          word,
          subtract,
        );
    };
    addAt(SUM, SQUARES, place, [digits], negative);
    addAt(SQUARES, FLAGS, f`2 * ${place}`, [f`${digits} * ${digits}`, squareTop], false);
  };
  k.if(f`${exponent} < 255`, addFinite, () => {
    const flag = f`isNaN(${weight}) ? ${SAW_NAN} : ${negative} ? ${SAW_MINUS_INFINITY} : ${SAW_INFINITY}`;
    words.atomic("or", f`${cell} + ${FLAGS}`, flag);
  });
}

/** Adds the word at `place` of another cell to this one. */
export function mergeWord(k: Builder, words: KernelArray, cell: Value, place: Value, word: Value): void {
  const end = f`${cell} + (${place} < ${SQUARES} ? ${SQUARES} : ${FLAGS})`;
  k.if(
    f`${place} == ${FLAGS}`,
    () => words.atomic("or", f`${cell} + ${FLAGS}`, word),
    () => addCarrying(k, words, f`${cell} + ${place}`, end, word, false),
  );
}

/** The result is one word longer. Shifts wrap at 32, so the one to the right goes in two. */
function shiftedLeft(words: readonly Value[], bits: Value): Value[] {
  const spill = (word: Value): Value => f`(${word} >> 1) >> (31 - ${bits})`;
  const shifted = words.map((word, n) => f`(${word} << ${bits}) | ${n > 0 ? spill(words[n - 1]) : 0}`);
  return [...shifted, spill(words[words.length - 1])];
}

/** Whichever addition wraps a word sees so in the old value, and passes the carry on. */
function addCarrying(
  k: Builder,
  words: KernelArray,
  start: Value,
  end: Value,
  first: Value,
  subtract: Operand,
): void {
  const [at, amount] = [k.variable(start), k.variable(first)];
  k.while(
    () => f`${amount} != 0 && ${at} < ${end}`,
    () => {
      const old = words.atomic("add", at, f`${subtract} ? -${amount} : ${amount}`);
      amount.set(f`uint32(${subtract} ? ${old} < ${amount} : ${old} + ${amount} < ${old})`);
      at.set(f`${at} + 1`);
    },
  );
}

/** Σw and Σw² of the cell whose first word is `cell`, rounded to float64. */
export function readCell(words: Uint32Array, cell: number): [number, number] {
  const flags = words[cell + FLAGS];
  if (flags & SAW_NAN) return [Number.NaN, Number.NaN];
  if (flags) return [(flags & SAW_INFINITY && Infinity) - (flags & SAW_MINUS_INFINITY && Infinity), Infinity];
  const negative = words[cell + SQUARES - 1] >= 2 ** 31;
  let [size, squares] = [0, 0];
  for (let n = SQUARES - 1; n >= SUM; n--)
    size = size * 2 ** 32 + (negative ? ~words[cell + n] >>> 0 : words[cell + n]);
  for (let n = FLAGS - 1; n >= SQUARES; n--) squares = squares * 2 ** 32 + words[cell + n];
  return [(negative ? -(size + 1) : size) * 2 ** -149, squares * 2 ** -298];
}
