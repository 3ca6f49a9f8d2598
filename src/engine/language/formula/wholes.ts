// Exact arithmetic on whole numbers. Where the graph's float is exact too, each gives the very nodes that floats would.
import {
  asFloat,
  assemble,
  bitsFor,
  carrierOf,
  exactLimit,
  fitsReal,
  fromFloat,
  greatest,
  hullOf,
  integerCarrier,
  isWhole,
  knownWhole,
  least,
  long,
  mostBits,
  noted,
  partsOf,
  rangeOf,
  sizeOf,
  spanOf,
  unless,
  wholeConstant,
  within,
  wordBits,
} from "./carriers.ts";
import { FALSE, type Node, node, type Range, TRUE } from "./graph.ts";
import {
  calculate,
  cast,
  constant,
  every,
  invert,
  numberOf,
  type Order,
  order,
  pick,
  some,
} from "./plain.ts";

const zero = (): Node => constant(0);
const inFloats = (name: string, ...args: Node[]): Node => calculate(name, ...args.map(asFloat));
const isNegative = (x: Node): Node => (rangeOf(x)[0] < 0n ? orderWholes("<", x, zero()) : FALSE);

const RANGES = {
  "+": (a, b) => [a[0] + b[0], a[1] + b[1]],
  "-": (a, b) => [a[0] - b[1], a[1] - b[0]],
  "*": (a, b) => spanOf(...a.flatMap((x) => b.map((y) => x * y))),
} satisfies Record<string, (a: Range, b: Range) => Range>;

function rangeAfter(operator: keyof typeof RANGES, a: Node, b: Node): Range {
  const [low, high] = RANGES[operator](rangeOf(a), rangeOf(b));
  return [operator === "*" && a === b ? greatest(0n, low) : low, high];
}

const estimateOf = (x: Node): Node | undefined => (fitsReal(rangeOf(x)) ? asFloat(x) : x.estimate);

/** `range` is that of the result, if the caller knows better than the operands tell. */
export function combine(
  operator: keyof typeof RANGES,
  a: Node,
  b: Node,
  range = rangeAfter(operator, a, b),
): Node {
  const areExact = fitsReal(hullOf(a, b));
  if (areExact && fitsReal(range)) return noted(inFloats(operator, a, b), range);
  if (range[0] === range[1]) return wholeConstant(range[0]);
  const carrier = integerCarrier(range);
  const args = [a, b].flatMap((x) => partsOf(x, carrier));
  const parts = carrier.map((type, n) =>
    carrier.length > 1 ? long(operator, args, carrier.length, n) : node("apply", type, operator, args),
  );
  const result = assemble(parts, range);
  const [x, y] = [a, b].map(estimateOf);
  const neverCancels = operator === "*" || (operator === "+" && hullOf(a, b)[0] >= 0n);
  if (areExact) result.rounded = inFloats(operator, a, b);
  if (x && y && (areExact || neverCancels)) result.estimate = calculate(operator, x, y);
  return result;
}

function negate(x: Node): Node {
  const [low, high] = rangeOf(x);
  return fitsReal([low, high]) ? noted(inFloats("negate", x), [-high, -low]) : combine("-", zero(), x);
}

function abs(x: Node): Node {
  const [low, high] = rangeOf(x);
  const range: Range = [greatest(0n, low, -high), sizeOf([low, high])];
  if (fitsReal(range)) return noted(inFloats("abs", x), range);
  return low >= 0n ? x : pickWhole(isNegative(x), negate(x), x, range);
}

function extreme(name: "min" | "max", a: Node, b: Node): Node {
  const [low, high] = [0, 1].map((end) =>
    (name === "min" ? least : greatest)(rangeOf(a)[end], rangeOf(b)[end]),
  );
  if (fitsReal(hullOf(a, b))) return noted(inFloats(name, a, b), [low, high]);
  return pickWhole(name === "min" ? orderWholes("<", b, a) : orderWholes("<", a, b), b, a, [low, high]);
}

/** Has the sign of `a`. It may be anything where `b` is 0. */
function remainder(a: Node, b: Node): Node {
  const [x, y] = [knownWhole(a), knownWhole(b)];
  const most = sizeOf(rangeOf(b)) - 1n;
  const range = spanOf(0n, ...rangeOf(a).map((end) => least(most, greatest(-most, end))));
  const carrier = carrierOf(hullOf(a, b));
  if (carrier[0] === "real") return noted(inFloats("rem", a, b), range);
  if (x !== undefined && y !== undefined) return wholeConstant(x % y);
  if (carrier.length > 1 && hullOf(a, b)[0] < 0n) {
    const size = remainder(abs(a), abs(b));
    return pickWhole(isNegative(a), negate(size), size, range);
  }
  const args = [a, b].flatMap((each) => partsOf(each, carrier));
  if (carrier.length === 1) return noted(node("apply", carrier[0], "rem", args), range);
  const name = most < 2 ** (wordBits() / 2) ? "shortRemainder" : "remainder";
  const words = carrier.map((_, n) => long(name, args, carrier.length, n));
  return within(assemble(words, range), range);
}

/** Has the sign of `b`. */
function modulo(a: Node, b: Node): Node {
  const range = hullOf(zero(), b);
  if (fitsReal(hullOf(a, b))) return noted(inFloats("mod", a, b), range);
  const rest = remainder(a, b);
  const signsDiffer = pick(isNegative(b), orderWholes("<", zero(), rest), isNegative(rest));
  return pickWhole(signsDiffer, combine("+", rest, b), rest, range);
}

function dividing(divide: (a: Node, b: Node) => Node): (a: Node, b: Node) => Node {
  return (a, b) => {
    const [low, high] = rangeOf(b);
    if (low === 0n && high === 0n) return constant(Number.NaN);
    return unless(low > 0n || high < 0n ? FALSE : orderWholes("==", b, zero()), divide(a, b));
  };
}

/** Multiplications, if the exponent is written and the result is not too long. */
function power(x: Node, exponent: Node): Node {
  const count = numberOf(exponent) ?? 0;
  const isShort =
    count > 0 && count < mostBits() && bitsFor(spanOf(sizeOf(rangeOf(x)) ** BigInt(count))) < mostBits();
  if (!isShort) return inFloats("pow", x, exponent);
  if (count === 1) return x;
  const half = power(x, constant(count >> 1));
  const square = combine("*", half, half);
  return count % 2 === 0 ? square : combine("*", square, x);
}

function bit(x: Node, place: Node): Node {
  const carrier = integerCarrier(rangeOf(x));
  const bits = carrier[0].endsWith("64") ? 64 : 32;
  const isFrom = (word: number): Node => orderWholes("<=", constant(word * bits), place);
  const tests = partsOf(x, carrier).map((word, n) => {
    // A shift takes its count modulo the width.
    const [count, one] = [place, constant(1)].map((each) => partsOf(each, [word.type])[0]);
    const own = node("apply", word.type, "&", [node("apply", word.type, ">>", [word, count]), one]);
    return every(isFrom(n), invert(isFrom(n + 1)), node("apply", "bool", "==", [own, one]));
  });
  return some(...tests, every(isFrom(carrier.length), isNegative(x)));
}

const unchanged = (x: Node): Node => x;

/** What operators and functions do when all their arguments are whole. */
export const WHOLE_OPERATIONS: Readonly<Record<string, (...args: Node[]) => Node>> = {
  "+": (a, b) => combine("+", a, b),
  "-": (a, b) => combine("-", a, b),
  "*": (a, b) => combine("*", a, b),
  rem: dividing(remainder),
  mod: dividing(modulo),
  pow: power,
  negate,
  abs,
  sign: (x) => noted(inFloats("sign", x), [-1n, 1n]),
  min: (...args) => args.reduce((a, b) => extreme("min", a, b)),
  max: (...args) => args.reduce((a, b) => extreme("max", a, b)),
  floor: unchanged,
  ceil: unchanged,
  trunc: unchanged,
  round: unchanged,
  bit,
};

export function pickWhole(test: Node, a: Node, b: Node, range = hullOf(a, b)): Node {
  if (a === b) return a;
  if (a.type === b.type && a.type !== "real" && a.type !== "whole") return noted(pick(test, a, b), range);
  if (fitsReal(hullOf(a, b))) return noted(pick(test, asFloat(a), asFloat(b)), range);
  if (test.op === "constant") return test === TRUE ? a : b;
  const [yes, no] = [a, b].map((x) => partsOf(x, integerCarrier(range)));
  return assemble(
    yes.map((part, n) => pick(test, part, no[n])),
    range,
  );
}

export function orderWholes(operator: Order, a: Node, b: Node): Node {
  const [x, y] = [knownWhole(a), knownWhole(b)];
  if (x !== undefined && y !== undefined) return order(operator, constant(Number(x - y)), zero());
  // Rounding cannot take a number across one that is small.
  const isSmall = (side: Node): boolean => sizeOf(rangeOf(side)) < exactLimit();
  if (fitsReal(hullOf(a, b)) || (a.rounded && isSmall(b)) || (b.rounded && isSmall(a)))
    return order(operator, asFloat(a), asFloat(b));
  const carrier = integerCarrier(hullOf(a, b));
  const [left, right] = [partsOf(a, carrier), partsOf(b, carrier)];
  if (carrier.length === 1) return node("apply", "bool", operator, [...left, ...right]);
  if (operator === "<") return long("<", [...left, ...right], carrier.length, 0, "bool");
  if (operator === "<=") return invert(orderWholes("<", b, a));
  const isEqual = every(...left.map((word, n) => node("apply", "bool", "==", [word, right[n]])));
  return operator === "==" ? isEqual : invert(isEqual);
}

/** What rounding `x` to the graph's float leaves out. */
export function roundingError(x: Node): Node {
  const [low, high] = rangeOf(x);
  const most = sizeOf([low, high]) / (exactLimit() / 2n) + 1n;
  const nearest = fromFloat(cast(asFloat(x), "real"), [low < 0n ? low - most : 0n, high + most]);
  return combine("-", x, nearest, [-most, most]);
}

/** One side is whole and the other is not. */
export function orderMixed(operator: Order, a: Node, b: Node): Node {
  const isLeft = isWhole(a);
  const [whole, float] = isLeft ? [a, b] : [b, a];
  const against = (mine: Node, other: Node): Node =>
    isLeft ? orderWholes(operator, mine, other) : orderWholes(operator, other, mine);
  const [cut, known] = [numberOf(float), knownWhole(whole)];
  if (cut !== undefined && Math.abs(cut) < 2 ** 53) {
    if (operator[0] !== "<") return operator === "!=" ? TRUE : FALSE;
    return against(whole, constant(isLeft === (operator === "<") ? Math.ceil(cut) + 0 : Math.floor(cut)));
  }
  // A written number is rounded to float32 like any other, so that it can match a fill value.
  const isPlain = fitsReal(rangeOf(whole)) || (known !== undefined && BigInt(Number(known)) === known);
  const rough = order(operator, asFloat(a), asFloat(b));
  if (isPlain) return rough;
  const error = known === undefined ? roundingError(whole) : wholeConstant(known - BigInt(Number(known)));
  return pick(order("==", asFloat(a), asFloat(b)), against(error, zero()), rough);
}
