// Turns nodes into kernel values.
import type { FloatType } from "../../../core/dtypes.ts";
import { f, MATH_FUNCTIONS } from "../functions.ts";
import type { Value } from "../ir.ts";
import { and, not, or, select } from "../operators.ts";
import { recorder } from "../recorder.ts";
import { constant, convert, nonZero, toValue } from "../values.ts";
import type { Node, NodeType } from "./graph.ts";
import { emitLong } from "./long.ts";
import { OPERATORS } from "./template.ts";

export type StoredType = "int32" | "uint32" | "int64" | "uint64" | FloatType;

const OPERATIONS: Readonly<Record<string, (...args: Value[]) => Value>> = {
  "&&": (...masks) => and(...widestFirst(masks)),
  "||": (...masks) => or(...widestFirst(masks)),
  "!": not,
  convert: (x) => x,
  select,
};

/** Masks take the width of the first. One from float64 is mostly the late one, and goes on to choose between float64. */
function widestFirst([a, b]: Value[]): Value[] {
  return b.type === "bool64" ? [b, a] : [a, b];
}

export function storedType(type: NodeType, real: FloatType): StoredType {
  if (type === "real" || type === "single") return type === "real" ? real : "float32";
  return type === "int" || type === "bool" ? "int32" : (type as StoredType);
}

/** A value in the type of its node. */
export function typed(value: Value, { type }: Node, real: FloatType): Value {
  return type === "bool" ? nonZero(value) : convert(value, storedType(type, real));
}

/** A constant or an operation, before it is `typed`. */
export function emit(x: Node, emitted: (arg: Node) => Value, real: FloatType): Value {
  const { op, detail, args } = x;
  if (op === "constant")
    return typeof detail === "string" ? constant(BigInt(detail), storedType(x.type, real)) : toValue(detail);
  if (detail === "pow" && args[1].op === "constant")
    return f`${emitted(args[0])} ** ${Number(args[1].detail)}`;
  const values = args.map((arg) => emitted(arg));
  if (op === "apply")
    return (OPERATIONS[detail] ?? (OPERATORS[detail] ?? MATH_FUNCTIONS[detail]).emit)(...values);
  const [name, n, count] = String(detail).split(" ");
  const all = recorder().shared(`long ${name} ${count} ${values.map(({ id }) => id)}`, values[0], () =>
    emitLong(name, values, storedType(x.type, real), Number(count)),
  );
  return all[Number(n)];
}

/** The values of a graph whose only other nodes are inputs and params. */
export function emitGraph(roots: readonly Node[], real: FloatType, leaf: (x: Node) => Value): Value[] {
  const known = new Map<Node, Value>();
  const emitted = (x: Node): Value => {
    if (!known.has(x))
      known.set(x, typed(x.op === "input" || x.op === "param" ? leaf(x) : emit(x, emitted, real), x, real));
    return known.get(x) as Value;
  };
  return roots.map(emitted);
}
