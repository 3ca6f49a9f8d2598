// Operations on conditions and floats. They give what `real` would, but stay in 32 bits where that is exact.
import { nextUp } from "../../../core/floats.ts";
import { MATH_FUNCTIONS } from "../functions.ts";
import { FALSE, type Node, type NodeType, node, TRUE } from "./graph.ts";
import { OPERATORS } from "./template.ts";

/** `>` and `>=` are these with their sides exchanged. */
export type Order = "<" | "<=" | "==" | "!=";

export function constant(value: number, type: NodeType = "real"): Node {
  return node("constant", type, type === "int" ? value | 0 : value);
}

export function numberOf(x: Node): number | undefined {
  return x.op === "constant" ? Number(x.detail) : undefined;
}

/** As kernels convert: integers wrap, and floats saturate. */
export function cast(x: Node, type: NodeType): Node {
  if (x.type === type) return x;
  const [test, ...sides] = x.args;
  if (
    type === "real" &&
    x.detail === "select" &&
    x.op === "apply" &&
    sides.every(({ op }) => op === "constant")
  )
    return node("apply", type, "select", [test, ...sides.map((side) => cast(side, type))]);
  return x.op === "constant" ? constant(Number(x.detail), type) : node("apply", type, "convert", [x]);
}

function holds(type: NodeType, value: number): boolean {
  return Object.is(value, type === "int" ? value | 0 : Math.fround(value));
}

/** The operands in the narrowest type of number that holds them all. */
export function alike(...nodes: Node[]): Node[] {
  const fits = (type: NodeType, x: Node): boolean =>
    x.type === type || x.type === "bool" || (x.op === "constant" && holds(type, Number(x.detail)));
  const type = (["int", "single"] as const).find((each) => nodes.every((x) => fits(each, x))) ?? "real";
  return nodes.map((x) => cast(x, type));
}

/** An operator or a math function. */
export function calculate(name: string, ...nodes: Node[]): Node {
  const { fold } = OPERATORS[name] ?? MATH_FUNCTIONS[name] ?? {};
  const isTest = name === "isNaN" || name === "isFinite";
  if (fold && nodes.every((x) => x.op === "constant"))
    return constant(Number(fold(...nodes.map((x) => Number(x.detail)))), isTest ? "bool" : "real");
  if (name === "*" && nodes.some((x) => numberOf(x) === 1))
    return alike(nodes[numberOf(nodes[0]) === 1 ? 1 : 0])[0];
  if (name === "pow" && numberOf(nodes[1]) === 2) return calculate("*", nodes[0], nodes[0]);
  const keepsSingle = (name === "abs" || name === "negate") && nodes[0].type === "single";
  const isExact = isTest || name === "min" || name === "max" || keepsSingle;
  const args = isExact ? alike(...nodes) : nodes.map((x) => cast(x, "real"));
  return node("apply", isTest ? "bool" : args[0].type, name, args);
}

export function order(operator: Order, left: Node, right: Node): Node {
  let [a, b] = [left, right];
  const [x, y] = [numberOf(a), numberOf(b)];
  if (x !== undefined && y !== undefined) return OPERATORS[operator].fold?.(x, y) ? TRUE : FALSE;
  // No float32 lies between a cut and its neighbour, so moving the cut there changes no answer.
  if (operator[0] === "<" && x !== undefined && b.type === "single")
    a = constant(toSingle(x, operator === "<" ? -1 : 1));
  if (operator[0] === "<" && y !== undefined && a.type === "single")
    b = constant(toSingle(y, operator === "<" ? 1 : -1));
  return node("apply", "bool", operator, alike(a, b));
}

/** The nearest float32, upward or downward. */
function toSingle(value: number, direction: 1 | -1): number {
  const nearest = Math.fround(direction * value);
  return direction * (nearest < direction * value ? nextUp(nearest, "float32") : nearest);
}

export function invert(test: Node): Node {
  if (test.op === "constant") return test === TRUE ? FALSE : TRUE;
  return test.op === "apply" && test.detail === "!" ? test.args[0] : node("apply", "bool", "!", [test]);
}

function join(operator: "&&" | "||", neutral: Node, operands: readonly Node[]): Node {
  const tests = [...new Set(operands)].filter((test) => test !== neutral);
  if (tests.includes(invert(neutral))) return invert(neutral);
  return tests.length === 0 ? neutral : tests.reduce((a, b) => node("apply", "bool", operator, [a, b]));
}

export function every(...tests: Node[]): Node {
  return join("&&", TRUE, tests);
}

export function some(...tests: Node[]): Node {
  return join("||", FALSE, tests);
}

export function pick(test: Node, a: Node, b: Node): Node {
  if (a === b) return a;
  if (a.type === "bool" && b.type === "bool") return some(every(test, a), every(invert(test), b));
  const [x, y] = a.type === b.type && a.type !== "real" ? [a, b] : alike(a, b);
  if (test.op === "constant") return test === TRUE ? x : y;
  return node("apply", x.type, "select", [test, x, y]);
}
