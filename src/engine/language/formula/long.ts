// Whole numbers that no register holds, as kernel values: unsigned words in two's complement, lowest first.
import type { FloatType } from "../../../core/dtypes.ts";
import { times } from "../../../core/numbers.ts";
import { loopWhile } from "../control.ts";
import { f } from "../functions.ts";
import { bitsOf, type Scalar, type Value } from "../ir.ts";
import { constant, convert, spread, Variable } from "../values.ts";

type Long = readonly Value[];

const zerosLike = (a: Long): Value[] => a.map(({ type }) => constant(0, type));
const signBit = (word: Value): Value => f`${word} >> ${bitsOf(word.type) - 1}`;
const either = (test: Value, a: Long, b: Long): Value[] => a.map((word, n) => f`${test} ? ${word} : ${b[n]}`);

function add(a: Long, b: Long, carried = 0): Value[] {
  let carry = constant(carried, a[0].type);
  return a.map((word, n) => {
    const sum = f`${word} + ${b[n]}`;
    const total = f`${sum} + ${carry}`;
    carry = convert(f`${sum} < ${word} || ${total} < ${sum}`, word.type);
    return total;
  });
}

function subtract(a: Long, b: Long): Value[] {
  const inverted = b.map((word) => f`~${word}`);
  return add(a, inverted, 1);
}

function halves(word: Value): [low: Value, high: Value] {
  const half = bitsOf(word.type) / 2;
  return [f`${word} & ${2 ** half - 1}`, f`${word} >> ${half}`];
}

function highProduct(a: Value, b: Value): Value {
  const [[a0, a1], [b0, b1]] = [halves(a), halves(b)];
  const [middle, carry] = halves(f`${a1} * ${b0} + ${halves(f`${a0} * ${b0}`)[1]}`);
  return f`${a1} * ${b1} + ${carry} + ${halves(f`${a0} * ${b1} + ${middle}`)[1]}`;
}

function multiply(a: Long, b: Long): Value[] {
  const row = (first: number, product: (word: Value) => Value): Value[] =>
    zerosLike(a).map((zero, n) => (n < first ? zero : product(b[n - first])));
  return a
    .flatMap((factor, n) => [
      row(n, (word) => f`${factor} * ${word}`),
      row(n + 1, (word) => highProduct(factor, word)),
    ])
    .slice(0, -1)
    .reduce((sum, next) => add(sum, next));
}

function below(a: Long, b: Long): Value {
  return a.reduce((lower, word, n) => f`${word} < ${b[n]} || (${word} == ${b[n]} && ${lower})`, f`false`);
}

/** Moves negative numbers below the others, as unsigned words compare. */
function biased(a: Long): Value[] {
  const { type } = a[0];
  return a.with(-1, f`${a[a.length - 1]} ^ ${constant(1n << BigInt(bitsOf(type) - 1), type)}`);
}

/** Long division, a bit at a time. Neither is negative. */
function remainder(a: Long, b: Long): Value[] {
  const lanes = Math.max(...[...a, ...b].map((word) => word.lanes));
  const state = [...a, ...zerosLike(a)].map((word) => new Variable(spread(word, lanes)));
  const bitsLeft = new Variable(a.length * bitsOf(a[0].type), "int32");
  loopWhile(
    () => f`${bitsLeft} > 0`,
    () => {
      const before = state.map((word) => word.get());
      const doubled = add(before, before);
      const rest = doubled.splice(a.length);
      const after = [...doubled, ...either(below(rest, b), rest, subtract(rest, b))];
      for (const [n, word] of after.entries()) state[n].set(word);
      bitsLeft.set(f`${bitsLeft} - 1`);
    },
  );
  return state.slice(a.length).map((word) => word.get());
}

/** The same for a divisor of half a word, for which the processor's own division serves. */
function shortRemainder(a: Long, [divisor]: Long): Value[] {
  const step = (rest: Value, half: Value): Value =>
    f`((${rest} << ${bitsOf(half.type) / 2}) | ${half}) % ${divisor}`;
  return zerosLike(a).with(0, a.flatMap(halves).reduceRight(step));
}

/** The leading word's worth of bits is rounded once, with its last bit set if any was lost below. */
function toFloat(a: Long, real: FloatType): Value {
  const bits = bitsOf(a[0].type);
  const isNegative = f`${signBit(a[a.length - 1])} != 0`;
  const [zero] = zerosLike(a);
  const size = either(isNegative, subtract(zerosLike(a), a), a);
  const [high, low, lost, scale] = size
    .map((word, n) => [
      word,
      size[n - 1] ?? zero,
      size.slice(0, Math.max(0, n - 1)).reduce((any, lower) => f`${any} | ${lower}`, zero),
      constant(2 ** (bits * (n - 1) + 1), real),
    ])
    .reduce((lower, upper) => either(f`${upper[0]} != 0`, upper, lower));
  const gap = f`clz(${high} | 1)`;
  const sticky = convert(f`((${low} << ${gap}) | ${lost}) != 0`, zero.type);
  const leading = f`(${high} << ${gap}) | (${low} >> 1 >> (${bits - 1} - ${gap})) | ${sticky}`;
  const unit = convert(f`${constant(1, zero.type)} << (${bits - 1} - ${gap})`, real);
  const rounded = f`${convert(leading, real)} * (${unit} * ${scale})`;
  return f`${isNegative} ? -${rounded} : ${rounded}`;
}

/** Float64 holds both the lowest 32 bits of a number of up to 85 and all the rest, so only their sum rounds. */
function shortToFloat([low, high]: Long): Value {
  return f`float64(int64((${high} << 32) | (${low} >> 32))) * ${2 ** 32} + float64(uint32(${low}))`;
}

function fromFloat(x: Value, count: number, type: Scalar): Value[] {
  const base = 2 ** bitsOf(type);
  const from = (n: number): Value => f`floor(abs(${x}) * ${base ** -n})`;
  const size = times(count, (n) =>
    convert(n + 1 < count ? f`${from(n)} - ${from(n + 1)} * ${base}` : from(n), type),
  );
  return either(f`${x} < 0`, subtract(zerosLike(size), size), size);
}

/** `type` is that of the results, and `count` the words of a number. */
type LongOperation = (a: Long, b: Long, type: Scalar, count: number) => readonly Value[];

export const LONG_OPERATIONS = {
  "+": (a, b) => add(a, b),
  "-": subtract,
  "*": multiply,
  "<": (a, b) => [below(biased(a), biased(b))],
  remainder,
  shortRemainder,
  /** The word that goes on above a signed one. */
  extension: ([word]) => [f`-${signBit(word)}`],
  toFloat: (a, _, type) => [toFloat(a, type as FloatType)],
  shortToFloat: (a) => [shortToFloat(a)],
  fromFloat: ([x], _, type, count) => fromFloat(x, count, type),
} satisfies Record<string, LongOperation>;

export function emitLong(name: string, args: Long, type: Scalar, count: number): readonly Value[] {
  const operation: LongOperation = LONG_OPERATIONS[name as keyof typeof LONG_OPERATIONS];
  return operation(args.slice(0, count), args.slice(count), type, count);
}
