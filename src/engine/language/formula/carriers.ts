// The types of whole numbers. Each node's range follows from the dtypes and literals under it, and it is carried in
// the cheapest type that is exact for that range: the graph's float, an integer register, or several words.
import { type DType, integerRange } from "../../../core/dtypes.ts";
import { fail } from "../../../core/errors.ts";
import { times } from "../../../core/numbers.ts";
import { FALSE, machine, type Node, type NodeType, node, type Range, TRUE } from "./graph.ts";
import type { LONG_OPERATIONS } from "./long.ts";
import { cast, constant, pick } from "./plain.ts";

/** The type of each part of a number. */
export type Carrier = readonly NodeType[];

const REGISTERS: Partial<Record<NodeType, Range>> = {
  bool: [0n, 1n],
  int: integerRange("int32"),
  uint32: integerRange("uint32"),
  int64: integerRange("int64"),
  uint64: integerRange("uint64"),
};

/** A float written past this, such as 1e30, stands for a size and not for a count. */
export const LARGEST_WHOLE_FLOAT = 2 ** 64;

export const wordBits = (): number => (machine().has64Bit ? 64 : 32);
const wordType = (): NodeType => (machine().has64Bit ? "uint64" : "uint32");
const signedType = (): NodeType => (machine().has64Bit ? "int64" : "int");

/** With its sign. It keeps every number within the range of the widest float. */
export const mostBits = (): number => (machine().has64Bit ? 512 : 128);

/** The graph's float holds every whole number up to this. */
export const exactLimit = (): bigint => (machine().real === "float64" ? 2n ** 53n : 2n ** 24n);

export function spanOf(...values: bigint[]): Range {
  const sorted = values.toSorted((a, b) => Number(a - b));
  return [sorted[0], sorted[sorted.length - 1]];
}

export const least = (...values: bigint[]): bigint => spanOf(...values)[0];
export const greatest = (...values: bigint[]): bigint => spanOf(...values)[1];
export const sizeOf = ([low, high]: Range): bigint => greatest(-low, high);
export const bitsFor = ([low, high]: Range): number => greatest(~low, high).toString(2).length + 1;
export const fitsReal = (range: Range): boolean => sizeOf(range) <= exactLimit();

export function isWhole(x: Node): boolean {
  if (x.range || REGISTERS[x.type]) return true;
  return x.op === "constant" && Number.isInteger(x.detail) && Math.abs(+x.detail) <= LARGEST_WHOLE_FLOAT;
}

/** Of a node that `isWhole`. */
export function rangeOf(x: Node): Range {
  return x.op === "constant" ? spanOf(BigInt(x.detail)) : (x.range ?? (REGISTERS[x.type] as Range));
}

export function hullOf(...nodes: Node[]): Range {
  return spanOf(...nodes.flatMap(rangeOf));
}

/** The value of a whole number that can have only one. */
export function knownWhole(x: Node): bigint | undefined {
  if (!isWhole(x) || x.op === "unless") return undefined;
  const [low, high] = rangeOf(x);
  return low === high ? low : undefined;
}

/** Records that `x` is a whole number in this range, whatever else is known of it. */
export function noted(x: Node, [low, high]: Range): Node {
  if (x.op === "constant" || x.type === "bool") return x;
  const [before, after] = x.range ?? [low, high];
  x.range = [greatest(low, before), least(high, after)];
  return x;
}

export function integerCarrier(range: Range): Carrier {
  const types: NodeType[] = machine().has64Bit ? ["int", "uint32", "int64", "uint64"] : ["int", "uint32"];
  const holds = ([low, high]: Range): boolean => low <= range[0] && range[1] <= high;
  const register = types.find((type) => holds(REGISTERS[type] as Range));
  if (register) return [register];
  if (bitsFor(range) > mostBits())
    fail(
      "LIMIT_EXCEEDED",
      `Whole numbers in a formula could reach ${bitsFor(range)} bits, and this device keeps ${mostBits()} exact. ` +
        "Take a remainder sooner, or write x / 1 to compute in floats.",
    );
  return times(Math.ceil(bitsFor(range) / wordBits()), wordType);
}

export function carrierOf(range: Range): Carrier {
  return fitsReal(range) ? ["real"] : integerCarrier(range);
}

/** Result number `n` of an operation on numbers of `count` words. */
export function long(
  name: keyof typeof LONG_OPERATIONS,
  args: readonly Node[],
  count: number,
  n = 0,
  type = wordType(),
): Node {
  return node("long", type, `${name} ${n} ${count}`, args);
}

/** Part `n` of a number in two's complement. */
export function partOfNumber(value: bigint, type: NodeType, n: number): number | bigint {
  if (type === "real") return Number(value);
  const bits = type.endsWith("64") ? 64 : 32;
  const part = (type[0] === "u" ? BigInt.asUintN : BigInt.asIntN)(bits, value >> BigInt(n * bits));
  return bits === 64 ? part : Number(part);
}

function constantParts(value: bigint, carrier: Carrier): Node[] {
  return carrier.map((type, n) => {
    const part = partOfNumber(value, type, n);
    return node("constant", type, type === "real" || type === "int" ? Number(part) : String(part));
  });
}

/** An integer carrier that is too small keeps the low bits, which is all that a sum or a product in it needs. */
export function partsOf(x: Node, carrier: Carrier): Node[] {
  const [[type], known] = [carrier, knownWhole(x)];
  if (known !== undefined) return constantParts(known, carrier);
  const own = x.op === "words" ? x.args : [x];
  const viaSigned = x.op === "words" ? type === "real" : !REGISTERS[x.type] && type !== "real";
  const first = cast(viaSigned ? cast(own[0], signedType()) : own[0], type);
  const words = [first, ...own.slice(1)];
  const extension = (): Node =>
    rangeOf(x)[0] < 0n ? long("extension", words.slice(-1), 1) : constantParts(0n, [type])[0];
  return carrier.map((_, n) => words[n] ?? extension());
}

export function assemble(parts: readonly Node[], range: Range): Node {
  return noted(parts.length > 1 ? node("words", "whole", "", parts) : parts[0], range);
}

/** `x`, of which the caller knows this range. */
export function within(x: Node, range: Range): Node {
  const isKept = x.op !== "words" && (REGISTERS[x.type] || fitsReal(range));
  return isKept ? noted(x, range) : assemble(partsOf(x, integerCarrier(range)), range);
}

export function wholeConstant(value: bigint): Node {
  const [range, nearest] = [spanOf(value), Number(value)];
  const isHeld = Math.abs(nearest) <= LARGEST_WHOLE_FLOAT && BigInt(nearest) === value;
  if (isHeld || bitsFor(range) > mostBits()) return constant(nearest);
  return assemble(constantParts(value, integerCarrier(range)), range);
}

/** An element of an array, which `load` gives in the type that it is asked for. */
export function element(dtype: DType, load: (type: NodeType) => Node): Node {
  if (dtype === "float32" || dtype === "float64") return load(dtype === "float32" ? "single" : "real");
  // A device without 64 bits refuses such an array, but only once it is read.
  if (dtype.endsWith("64")) return load(machine().has64Bit ? (dtype as NodeType) : "real");
  return noted(load(dtype === "uint32" ? dtype : "int"), integerRange(dtype));
}

/** A float that is known to be a whole number in this range. */
export function fromFloat(x: Node, range: Range): Node {
  const carrier = integerCarrier(range);
  const { length } = carrier;
  const parts = length > 1 ? times(length, (n) => long("fromFloat", [x], length, n)) : [cast(x, carrier[0])];
  return assemble(parts, range);
}

/** A whole number that is NaN where `isUndefined`, as a remainder is where its divisor is 0. */
export function unless(isUndefined: Node, x: Node): Node {
  if (isUndefined === FALSE) return x;
  if (isUndefined === TRUE || !isWhole(x)) return pick(isUndefined, constant(Number.NaN), asFloat(x));
  return noted(node("unless", "whole", "", [isUndefined, x]), rangeOf(x));
}

/** The two arguments of `unless`. */
export function unwrap(x: Node): readonly [isUndefined: Node, value: Node] {
  return x.op === "unless" ? [x.args[0], x.args[1]] : [FALSE, x];
}

/** `x` in a type that operations on floats take, rounded if need be. */
export function asFloat(x: Node): Node {
  if (x.op === "unless") return pick(x.args[0], constant(Number.NaN), asFloat(x.args[1]));
  if (x.type === "bool" || x.type === "single" || x.type === "real") return x;
  if (fitsReal(rangeOf(x))) return x.op === "words" ? partsOf(x, ["real"])[0] : x;
  const known = knownWhole(x);
  if (known !== undefined) return constant(Number(known));
  if (x.rounded || x.op !== "words") return x.rounded ?? cast(x, "real");
  const isShort = machine().real === "float64" && bitsFor(rangeOf(x)) <= 85;
  return long(isShort ? "shortToFloat" : "toFloat", x.args, x.args.length, 0, "real");
}
