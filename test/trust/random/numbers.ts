// The manual's rules for numbers, in plain JavaScript. Integers are bigints, floats numbers and conditions booleans.
import { random, TYPED } from "../../support/arrays.ts";

export const isFloat = (type) => type.startsWith("float");
export const isInteger = (type) => type.includes("int");
export const widthOf = (type) => (type.endsWith("8") ? 8 : Number(type.slice(-2)));
export const isSubnormal32 = (x) => x !== 0 && Math.abs(x) < 2 ** -126;

/** Narrow integers widen when they are loaded. */
export const loadedAs = (dtype) => dtype.replace(/8|16/, "32");

const PROMOTION = ["uint32", "int32", "uint64", "int64", "float32", "float64"];

export const promote = (types) => PROMOTION.findLast((type) => types.includes(type)) ?? "int32";

export function wrap(whole, type) {
  return (type.startsWith("u") ? BigInt.asUintN : BigInt.asIntN)(widthOf(type), whole);
}

export function convert(value, type) {
  if (value === undefined) return undefined;
  if (type === "bool") return Number(value) !== 0;
  if (type === "float64") return Number(value);
  if (type === "float32") return Math.fround(typeof value === "bigint" ? roundedToOdd(value) : value);
  if (typeof value !== "number") return wrap(BigInt(value), type);
  const most = 2n ** BigInt(widthOf(type) - (type.startsWith("u") ? 0 : 1)) - 1n;
  const least = type.startsWith("u") ? 0n : -most - 1n;
  if (Number.isNaN(value)) return 0n;
  return value <= least ? least : value >= most ? most : BigInt(Math.trunc(value));
}

/** A float64 from which rounding to float32 gives what rounding the integer itself would. */
function roundedToOdd(whole) {
  if (whole < 0n) return -roundedToOdd(-whole);
  return Number(whole < 2n ** 53n || whole % 4096n === 0n ? whole : (whole & ~4095n) | 2048n);
}

export const element = (value, dtype) => (isFloat(dtype) || widthOf(dtype) === 64 ? value : Number(value));

export function elementsOf(data, dtype) {
  return Array.from(data, (value) => (isFloat(dtype) ? value : BigInt(value)));
}

const WORD = new ArrayBuffer(8);
const VIEWS = Object.fromEntries(Object.entries(TYPED).map(([dtype, Typed]) => [dtype, new Typed(WORD)]));

export function bitcast(value, from, to) {
  VIEWS[from][0] = element(value, from);
  return isFloat(to) ? VIEWS[to][0] : BigInt(VIEWS[to][0]);
}

export const roundHalfEven = (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));
export const hasSignBit = (x) => x < 0 || Object.is(x, -0);
export const copySign = (size, sign) => (hasSignBit(sign) ? -Math.abs(size) : Math.abs(size));

/** NumPy's, whose zeros too have the sign of `b`. */
export function floatMod(a, b) {
  const rest = a % b;
  if (rest === 0) return copySign(0, b);
  return rest < 0 !== b < 0 ? rest + b : rest;
}

const POWERS = [7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64];
export const SPECIAL_INTEGERS = [0n, 1n, 2n, 31n, 33n, 2n ** 60n + 2n ** 36n + 1n]
  .concat(POWERS.flatMap((power) => [-1n, 0n, 1n].map((step) => 2n ** BigInt(power) + step)))
  .flatMap((whole) => [whole, -whole]);
export const SPECIAL_FLOATS = [0, 1, 0.5, 1.5, 2.5, 0.1, 0.49999997, Infinity, NaN, 0, 1, Infinity]
  .concat([1e-45, 1e-39, 5e-324, 1e-30, 1e30, 3.4e38, 1.7e308])
  .concat(POWERS.map((power) => 2 ** power))
  .concat([2 ** 23 - 0.5, 2 ** 31 - 128, 2 ** 31 - 0.5, 2 ** 32 - 256, 2 ** 32 - 0.5, 2 ** 63 - 1024])
  .flatMap((x) => [x, -x]);

/** A quarter are special, a half are small and exact, and the rest use every digit. */
export function awkwardValues(dtype, length, seed) {
  const draw = random(seed);
  const among = (list) => list[Math.floor(draw() * list.length)];
  const digits = () => BigInt(Math.floor(draw() * 2 ** 32));
  const small = () => Math.floor(draw() * 41) - 20;
  const kinds = isFloat(dtype)
    ? [() => among(SPECIAL_FLOATS), small, () => small() / 8, () => (draw() - 0.5 + draw() / 2 ** 32) * 9]
    : [
        () => among(SPECIAL_INTEGERS),
        () => BigInt(small()),
        () => digits() % 3n,
        () => (digits() << 32n) | digits(),
      ];
  return TYPED[dtype].from({ length }, () => element(convert(among(kinds)(), dtype), dtype));
}
