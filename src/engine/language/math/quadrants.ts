// Reduces an angle of any size to within ±π/4 of a multiple of π/2.
import { times } from "../../../core/numbers.ts";
import { fixedArray } from "../builder.ts";
import { forRange, Span, when } from "../control.ts";
import type { Value } from "../ir.ts";
import type { KernelArray } from "../memory.ts";
import { constant, convert, convertInRange, Variable } from "../values.ts";
import { anyLane } from "../vectors.ts";
import { exact, f } from "./basic.ts";
import { cut, FIXED_BITS, halfPi, twoOverPi } from "./constants.ts";
import { byPrecision, exponentOf, formatOf, lowBits, twoTo } from "./format.ts";

/** size = n π/2 + angle. Only the two lowest bits of the integer `n` have meaning. */
export function reduceToQuadrant(size: Value): { n: Value; angle: Value } {
  const [turnBits, partBits] = byPrecision(size, [14, 10], [28, 25]);
  const turns = f`round(${size} * ${2 / Math.PI})`;
  const parts = cut(halfPi(), [partBits, partBits, partBits, 53]);
  const quick = parts.reduce((rest, part) => exact`${rest} - ${turns} * ${part}`, size);
  const cancelled = f`abs(${quick}) < ${size} * ${2 ** (4 - 3 * partBits)}`;
  const hard = f`isFinite(${size}) && (${turns} >= ${2 ** turnBits} || ${cancelled})`;

  const [n, angle] = [new Variable(turns), new Variable(quick)];
  when(anyLane(hard), () => {
    const slow = forEachLane(f`${hard} ? ${size} : 1`, reduceByDigits);
    n.set(f`${hard} ? ${slow[0]} : ${turns}`);
    angle.set(f`${hard} ? ${slow[1]} : ${quick}`);
  });
  return { n: lowBits(n.get()), angle: angle.get() };
}

/** A loop over the lanes keeps the rare path's code small. */
function forEachLane(x: Value, compute: (scalar: Value) => [Value, Value]): Value[] {
  if (x.lanes === 1) return compute(x);
  const whole = new Span(convert(0, "index"));
  const slots = times(2, () => fixedArray("private", formatOf(x).type, x.lanes));
  slots[0].store(whole, x);
  forRange(0, x.lanes, (lane) => {
    for (const [n, result] of compute(slots[0].load(lane)).entries()) slots[n].store(lane, result);
  });
  return slots.map((slot) => slot.load(whole));
}

/** Payne and Hanek's method: long multiplication by 2/π in base 4096, keeping the digits around the point. */
function reduceByDigits(size: Value): [quadrant: Value, angle: Value] {
  const [digitCount, columns] = byPrecision(size, [3, 7], [6, 12]);
  const padding = digitCount + 1;
  const table = digitsOfTwoOverPi(padding, Math.floor(formatOf(size).bias / 12) + columns);
  const top = f`floor((${exponentOf(size)} + 0.5) / 12)`;
  let rest = f`${size} * ${twoTo(f`-12 * ${top}`)}`;
  const digits = times(digitCount, () => {
    const digit = f`floor(${rest})`;
    rest = exact`(${rest} - ${digit}) * 4096`;
    return convertInRange(digit, "int32");
  });

  const product = fixedArray("private", "int32", columns + 1);
  const carry = new Variable(0, "int32");
  forRange(0, columns + 1, (fromRight) => {
    const column = f`${columns} - ${fromRight}`;
    const first = f`${column} + ${convertInRange(top, "int32")} + ${padding - 1}`;
    const sum = digits.reduce(
      (all, digit, i) => f`${all} + ${digit} * ${table.load(f`${first} - ${i}`)}`,
      carry.get(),
    );
    product.store(column, f`${sum} & 4095`);
    carry.set(f`${sum} >> 12`);
  });

  const roundsUp = f`${product.load(1)} >= 2048`;
  const fraction = new Variable(constant(0, size.type));
  forRange(0, columns, (fromRight) => {
    const digit = product.load(f`${columns} - ${fromRight}`);
    fraction.set(exact`(${fraction} + (${roundsUp} ? ${digit} - 4095 : ${digit})) * ${1 / 4096}`);
  });
  return [convert(f`${product.load(0)} + ${roundsUp}`, size.type), f`${fraction} * ${Math.PI / 2}`];
}

function digitsOfTwoOverPi(leadingZeros: number, count: number): KernelArray {
  const table = fixedArray("private", "int32", leadingZeros + count);
  for (let n = -leadingZeros; n < count; n++) {
    table.store(leadingZeros + n, Number((twoOverPi() >> (FIXED_BITS - BigInt(12 * (n + 1)))) & 4095n));
  }
  return table;
}
