// The engine's arithmetic on nodes, and the little that indices and bins add to it.
import { convert, type Operand, roundedDown } from "../engine/language/formula/arithmetic.ts";
import { machine } from "../engine/language/formula/graph.ts";
import { calculate, numberOf } from "../engine/language/formula/plain.ts";
import { type Node, node } from "./graph.ts";

export * from "../engine/language/formula/arithmetic.ts";
export { constant, numberOf } from "../engine/language/formula/plain.ts";

/** A coordinate, in a type that the searches of axes and tables take. */
export function asNumber(x: Node): Node {
  if (x.type === "bool") return convert(x, "int");
  if (x.type === "int" || (x.type === "uint32" && !machine().has64Bit)) return x;
  const float = roundedDown(x);
  return float.type === "single" ? float : convert(float, "real");
}

/** Arithmetic on indices and counts, which cannot overflow. */
export function whole(operator: "+" | "-" | "*", a: Operand, b: Operand): Node {
  const args = [convert(a, "int"), convert(b, "int")];
  if (args.every((x) => x.op === "constant")) return convert(calculate(operator, ...args), "int");
  if (operator === "+" && numberOf(args[0]) === 0) return args[1];
  return operator !== "*" && numberOf(args[1]) === 0 ? args[0] : node("apply", "int", operator, args);
}
