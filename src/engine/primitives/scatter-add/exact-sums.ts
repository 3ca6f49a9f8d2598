// Sums of weights without float atomics. A cell holds Σw and Σw² as integers long enough for any float, so integer
// atomics add them exactly, and their order makes no difference.
import type { FloatType } from "../../../core/dtypes.ts";
import { ceilDiv } from "../../../core/numbers.ts";
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";
import { type FloatFormat, FORMATS, hasSignBit } from "../../language/math/format.ts";
import type { KernelArray } from "../../language/memory.ts";
import { convert, type Operand } from "../../language/values.ts";

const [SAW_NAN, SAW_INFINITY, SAW_MINUS_INFINITY] = [1, 2, 4];
/** Room for 2^32 weights. */
const HEADROOM_BITS = 32;

/** Its words are Σw in two's complement and units of the least float, Σw² in the square of that unit, and flags. */
export class ExactCell {
  readonly words: number;
  readonly #format: FloatFormat;
  /** Where those parts start. */
  readonly #squares: number;
  readonly #flags: number;

  constructor(dtype: FloatType, withSquares: boolean) {
    this.#format = FORMATS[dtype];
    const bits = 2 * this.#format.bias + this.#format.fraction;
    this.#squares = ceilDiv(bits + HEADROOM_BITS + 1, 32);
    this.#flags = this.#squares + (withSquares ? ceilDiv(2 * bits + HEADROOM_BITS, 32) : 0);
    this.words = this.#flags + 1;
  }

  /** Adds a weight to the cell whose first word is `cell`. */
  add(k: Builder, words: KernelArray, cell: Value, amount: Operand): void {
    const { type, bias, fraction } = this.#format;
    const weight = convert(amount, type);
    const [bits, negative] = [f`bitcast(${weight})`, hasSignBit(weight)];
    const exponent = f`uint32(${bits} >> ${fraction}) & ${2 * bias + 1}`;
    const addAt = (from: number, to: number, bit: Value, number: Value[], subtract: Operand): void => {
      const first = f`${cell} + ${from} + int32(${bit} >> 5)`;
      for (const [n, word] of shiftedLeft(number, f`${bit} & 31`).entries())
        addCarrying(k, words, f`${first} + ${n}`, f`${cell} + ${to}`, word, subtract);
    };
    const addFinite = (): void => {
      // |weight| = digits * 2^place units
      const digits = f`(${bits} & ${2 ** fraction - 1}) | (${convert(f`${exponent} > 0`, bits.type)} << ${fraction})`;
      const place = f`max(${exponent}, 1) - 1`;
      addAt(0, this.#squares, place, wordsOf(digits), negative);
      if (this.#flags > this.#squares)
        addAt(this.#squares, this.#flags, f`2 * ${place}`, squareOf(digits), false);
    };
    k.if(f`${exponent} <= ${2 * bias}`, addFinite, () => {
      const flag = f`isNaN(${weight}) ? ${SAW_NAN} : ${negative} ? ${SAW_MINUS_INFINITY} : ${SAW_INFINITY}`;
      words.atomic("or", f`${cell} + ${this.#flags}`, flag);
    });
  }

  /** Adds the word at `place` of another cell to this one. */
  merge(k: Builder, words: KernelArray, cell: Value, place: Value, word: Value): void {
    const end = f`${cell} + (${place} < ${this.#squares} ? ${this.#squares} : ${this.#flags})`;
    k.if(
      f`${place} == ${this.#flags}`,
      () => words.atomic("or", f`${cell} + ${this.#flags}`, word),
      () => addCarrying(k, words, f`${cell} + ${place}`, end, word, false),
    );
  }

  /** Σw and Σw² of the cell whose first word is `cell`, rounded to float64. */
  read(words: Uint32Array, cell: number): [number, number] {
    const [squares, end] = [cell + this.#squares, cell + this.#flags];
    const flags = words[end];
    if (flags & SAW_NAN) return [Number.NaN, Number.NaN];
    if (flags)
      return [(flags & SAW_INFINITY && Infinity) - (flags & SAW_MINUS_INFINITY && Infinity), Infinity];
    const unit = 1 - this.#format.bias - this.#format.fraction;
    return [numberIn(words, cell, squares, unit), numberIn(words, squares, end, 2 * unit)];
  }
}

/** The two's complement integer in these words, lowest first, times 2^`power`. */
function numberIn(words: Uint32Array, from: number, to: number, power: number): number {
  const negative = to > from && words[to - 1] >= 2 ** 31;
  let [size, carry] = [0, Number(negative)];
  for (let n = from; n < to; n++) {
    const word = ((negative ? ~words[n] : words[n]) + carry) >>> 0;
    if (word === 0) continue;
    carry = 0;
    // In two steps, since the power of two alone may be too small for a float64.
    const bit = power + 32 * (n - from);
    size += word * 2 ** (bit >> 1) * 2 ** (bit - (bit >> 1));
  }
  return negative ? -size : size;
}

function wordsOf(number: Value): Value[] {
  return number.type === "uint32" ? [number] : [f`uint32(${number})`, f`uint32(${number} >> 32)`];
}

/** The words of the square of a significand. The product wraps, so its upper half is worked out from halves. */
function squareOf(digits: Value): Value[] {
  const half = digits.type === "uint32" ? 16 : 32;
  const [high, low] = [f`${digits} >> ${half}`, f`${digits} & ${2 ** half - 1}`];
  const upper = f`${high} * ${high} + ((2 * ${high} * ${low} + ((${low} * ${low}) >> ${half})) >> ${half})`;
  return [f`${digits} * ${digits}`, upper].flatMap(wordsOf);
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
