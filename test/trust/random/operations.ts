// What each expression of the kernel language gives in one lane. A model gets its operands in their common type, then
// that type, and gives undefined where the manual leaves the answer open.
import { bitcast, copySign, floatMod, hasSignBit, isFloat, roundHalfEven, widthOf, wrap } from "./numbers.ts";

const both =
  (ofIntegers, ofFloats) =>
  (...args) =>
    (isFloat(args.at(-1)) ? ofFloats : ofIntegers)(...args);
const rounding = (round) => both((a) => a, round);
const areOppositeZeros = (a, b) => a === 0 && b === 0 && hasSignBit(a) !== hasSignBit(b);
const lesser = (a, b) => (Number.isNaN(b) || b < a ? b : a);
const greater = (a, b) => (Number.isNaN(b) || b > a ? b : a);
const ordered = (pick) => (a, b) => (Number.isNaN(a + b) || areOppositeZeros(a, b) ? undefined : pick(a, b));
const remainder = (a, b) => (b === 0n ? 0n : a % b);
const digits = (a, type) =>
  wrap(a, `uint${widthOf(type)}`)
    .toString(2)
    .padStart(widthOf(type), "0");
const count = (pattern) => (a, type) => BigInt(digits(a, type).match(pattern)?.join("").length ?? 0);

/** The text, the operands' kind, the model, and the result's type if it is not theirs. */
export const OPERATIONS = [
  ["$0 + $1", "number", (a, b) => a + b],
  ["$0 - $1", "number", (a, b) => a - b],
  ["$0 * $1", "number", (a, b) => a * b],
  ["$0 / $1", "float", (a, b) => a / b],
  ["$0 % $1", "number", both(remainder, (a, b) => a % b)],
  ["mod($0, $1)", "number", both((a, b) => remainder(remainder(a, b) + b, b), floatMod)],
  ["div($0, $1)", "integer", (a, b) => (b === 0n ? 0n : a / b)],
  ["-$0", "number", (a) => -a],
  ["abs($0)", "number", both((a) => (a < 0n ? -a : a), Math.abs)],
  ["sign($0)", "number", both((a) => BigInt(Math.sign(Number(a))), Math.sign)],
  ["copysign($0, $1)", "float", (a, b) => (Number.isNaN(b) ? undefined : copySign(a, b))],
  ["sqrt($0)", "float", Math.sqrt],
  ["floor($0)", "number", rounding(Math.floor)],
  ["ceil($0)", "number", rounding(Math.ceil)],
  ["trunc($0)", "number", rounding(Math.trunc)],
  ["round($0)", "number", rounding(roundHalfEven)],
  ["min($0, $1)", "number", lesser],
  ["max($0, $1)", "number", greater],
  ["least($0, $1)", "number", ordered(lesser)],
  ["greatest($0, $1)", "number", ordered(greater)],
  ["$0 & $1", "integer", (a, b) => a & b],
  ["$0 | $1", "integer", (a, b) => a | b],
  ["$0 ^ $1", "integer", (a, b) => a ^ b],
  ["~$0", "integer", (a) => ~a],
  ["$0 << $1", "shift", (a, b, type) => a << (b & BigInt(widthOf(type) - 1))],
  ["$0 >> $1", "shift", (a, b, type) => a >> (b & BigInt(widthOf(type) - 1))],
  ["clz($0)", "integer", count(/^0+/)],
  ["ctz($0)", "integer", count(/0+$/)],
  ["popcount($0)", "integer", count(/1/g)],
  ["$0 < $1", "number", (a, b) => a < b, () => "bool"],
  ["$0 <= $1", "number", (a, b) => a <= b, () => "bool"],
  ["$0 > $1", "number", (a, b) => a > b, () => "bool"],
  ["$0 >= $1", "number", (a, b) => a >= b, () => "bool"],
  ["$0 == $1", "number", (a, b) => a === b, () => "bool"],
  ["$0 != $1", "number", (a, b) => a !== b, () => "bool"],
  ["isNaN($0)", "number", Number.isNaN, () => "bool"],
  ["isFinite($0)", "number", (a) => Number.isFinite(Number(a)), () => "bool"],
  ["$0 && $1", "bool", (a, b) => a && b],
  ["$0 || $1", "bool", (a, b) => a || b],
  ["!$0", "bool", (a) => !a],
  ["bitcast($0)", "bits", (a, type) => (Number.isNaN(a) ? undefined : bitcast(a, type, twin(type))), twin],
];

function twin(type) {
  return `${isFloat(type) ? "uint" : "float"}${widthOf(type)}`;
}
