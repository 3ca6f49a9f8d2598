// What operators and functions mean in users' formulas. Whole numbers stay whole and exact until they meet a float.
import { type DType, integerRange, isFloat } from "../../../core/dtypes.ts";
import {
  asFloat,
  exactLimit,
  fitsReal,
  isWhole,
  knownWhole,
  partsOf,
  rangeOf,
  unless,
  unwrap,
  wholeConstant,
} from "./carriers.ts";
import { type Node, type NodeType, type Range, TRUE } from "./graph.ts";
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
import { combine, orderMixed, orderWholes, pickWhole, roundingError, WHOLE_OPERATIONS } from "./wholes.ts";

export type Operand = Node | number;

const toNode = (x: Operand): Node => (typeof x === "number" ? constant(x) : x);

const isNaNConstant = (x: Node): boolean => Number.isNaN(numberOf(x));

export function literal(value: number | bigint | boolean): Node {
  if (typeof value === "bigint") return wholeConstant(value);
  return constant(Number(value), typeof value === "boolean" ? "bool" : "real");
}

/** To `int` it truncates and saturates. */
export function convert(operand: Operand, type: NodeType): Node {
  const x = toNode(operand);
  if (x.type === type) return x;
  if (type === "bool") return compare("!=", x, 0);
  return cast(type === "int" ? storable(x, "int32") : asFloat(x), type);
}

/** `x` in one register, and within the range of `dtype` unless it is a float, which saturates as it is stored. */
export function storable(x: Node, dtype: DType): Node {
  if (isFloat(dtype)) return asFloat(x);
  if (!isWhole(x)) return x;
  const [[isUndefined, value], [low, high]] = [unwrap(x), integerRange(dtype)];
  let inside = select(isUndefined, 0, value);
  if (rangeOf(inside)[0] < low) inside = apply("max", inside, wholeConstant(low));
  if (rangeOf(inside)[1] > high) inside = apply("min", inside, wholeConstant(high));
  if (inside.op !== "constant" && inside.op !== "words") return inside;
  return partsOf(inside, [dtype === "uint32" || dtype.endsWith("64") ? (dtype as NodeType) : "int"])[0];
}

/** An operator or a function. */
export function apply(name: string, ...operands: Operand[]): Node {
  const nodes = operands.map(toNode);
  if (name === "clamp") return apply("min", apply("max", nodes[0], nodes[1]), nodes[2]);
  const unbounded = name === "min" ? Infinity : name === "max" ? -Infinity : Number.NaN;
  const bounded = nodes.filter((x) => numberOf(x) !== unbounded);
  if (bounded.length > 0 && bounded.every(isWhole)) {
    const isUndefined = some(...bounded.map((x) => unwrap(x)[0]));
    if (name === "isNaN") return isUndefined;
    if (name === "isFinite") return invert(isUndefined);
    const result = WHOLE_OPERATIONS[name]?.(...bounded.map((x) => unwrap(x)[1]));
    if (name === "bit") return every(invert(isUndefined), result);
    if (result && (name !== "pow" || isWhole(result)))
      return unless(some(isUndefined, unwrap(result)[0]), unwrap(result)[1]);
  }
  const meetsNaN = nodes.some(isNaNConstant) && nodes.every((x) => isWhole(x) || isNaNConstant(x));
  if (meetsNaN && name in WHOLE_OPERATIONS && name !== "pow")
    return literal(name === "bit" ? false : Number.NaN);
  if (name === "bit") return bitOfFloat(nodes[0], nodes[1]);
  const result = calculate(name, ...nodes.map((x) => x.estimate ?? asFloat(x)));
  const isSmall = (x: Node): boolean => Math.abs(numberOf(x) ?? Infinity) < exactLimit() / 2n;
  const mayCancel = (name === "+" || name === "-") && !nodes.some(isSmall);
  const rounded = mayCancel ? nodes.findIndex(losesDigits) : -1;
  if (rounded < 0) return result;
  // The digits that the float could not hold are all that is left when the two sides cancel.
  const error = asFloat(roundingError(nodes[rounded]));
  return calculate(rounded === 0 ? "+" : name, result, error);
}

function losesDigits(x: Node): boolean {
  return (
    isWhole(x) &&
    x.op !== "unless" &&
    !x.rounded &&
    !x.estimate &&
    knownWhole(x) === undefined &&
    !fitsReal(rangeOf(x))
  );
}

function bitOfFloat(x: Node, place: Node): Node {
  if (isWhole(x))
    return and(compare("==", convert(place, "int"), place), apply("bit", x, convert(place, "int")));
  const half = apply("*", 0.5, apply("floor", apply("/", x, apply("pow", 2, place))));
  return compare("<", apply("floor", half), half);
}

/** The sum of two whole numbers, which the caller knows to stay in this range. */
export function addWithin(range: Range, a: Node, b: Node): Node {
  const [[aIsNaN, x], [bIsNaN, y]] = [unwrap(a), unwrap(b)];
  return unless(some(aIsNaN, bIsNaN), combine("+", x, y, range));
}

export function negate(x: Node): Node {
  return apply("negate", x);
}

/** The greatest float that is not above a number. It is on the same side as the number of any edge of a bin. */
export function roundedDown(x: Node): Node {
  const [nearest, [isUndefined, value]] = [asFloat(x), unwrap(x)];
  if (!isWhole(x) || fitsReal(rangeOf(x)) || knownWhole(x) !== undefined) return nearest;
  const step = calculate("*", calculate("abs", nearest), constant(1.25 / Number(exactLimit())));
  const isAbove = every(invert(isUndefined), compare("<", roundingError(value), 0));
  return pick(isAbove, calculate("-", nearest, step), nearest);
}

export type Comparison = Order | ">" | ">=";

export function compare(operator: Comparison, left: Operand, right: Operand): Node {
  if (operator === ">" || operator === ">=") return compare(operator === ">" ? "<" : "<=", right, left);
  const [[aIsNaN, a], [bIsNaN, b]] = [unwrap(toNode(left)), unwrap(toNode(right))];
  const answer = [order, orderMixed, orderWholes][[a, b].filter(isWhole).length](operator, a, b);
  return operator === "!=" ? some(answer, aIsNaN, bIsNaN) : every(answer, invert(some(aIsNaN, bIsNaN)));
}

/** An operator as it is written between two numbers. */
export function operate(operator: string, a: Node, b: Node): Node {
  if (operator === "&&" || operator === "||") return (operator === "&&" ? and : or)(a, b);
  if (/^[<>=!]/.test(operator)) return compare(operator as Comparison, a, b);
  return apply(operator === "%" ? "rem" : operator === "**" ? "pow" : operator, a, b);
}

const truthOf = (x: Node): Node => convert(x, "bool");

export function not(x: Node): Node {
  return invert(truthOf(x));
}

export function and(...operands: Node[]): Node {
  return every(...operands.map(truthOf));
}

export function or(...operands: Node[]): Node {
  return some(...operands.map(truthOf));
}

export function select(condition: Node, yes: Operand, no: Operand): Node {
  const [test, sides] = [truthOf(condition), [toNode(yes), toNode(no)]];
  const whole = sides.find(isWhole);
  if (sides[0] === sides[1]) return sides[0];
  if (!whole || !sides.every((x) => isWhole(x) || isNaNConstant(x)))
    return pick(test, asFloat(sides[0]), asFloat(sides[1]));
  const [a, b] = sides.map((x) => (isWhole(x) ? unwrap(x) : [TRUE, unwrap(whole)[1]]));
  return unless(pick(test, a[0], b[0]), pickWhole(test, a[1], b[1]));
}
