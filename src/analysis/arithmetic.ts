// Operations on nodes. They give what float64 would, but stay in 32 bits where that is exact, as cuts on data are.

import { nextUp } from "../core/floats.ts";
import { OPERATORS } from "../engine/language/formula/evaluate.ts";
import { MATH_FUNCTIONS } from "../engine/language/functions.ts";
import { FALSE, type Node, type NodeType, node, TRUE } from "./graph.ts";

export type Operand = Node | number;

export function constant(value: number, type: NodeType = "real"): Node {
  return node("constant", type, type === "int" ? value | 0 : value);
}

export function numberOf(x: Node): number | undefined {
  return x.op === "constant" ? Number(x.detail) : undefined;
}

const toNode = (x: Operand): Node => (typeof x === "number" ? constant(x) : x);

export function convert(operand: Operand, type: NodeType): Node {
  const x = toNode(operand);
  if (x.type === type) return x;
  if (type === "bool") return compare("!=", x, 0);
  return x.op === "constant" ? constant(Number(x.detail), type) : node("apply", type, "convert", [x]);
}

export function asNumber(x: Node): Node {
  return x.type === "bool" ? convert(x, "int") : x;
}

function holds(type: NodeType, value: number): boolean {
  return Object.is(value, type === "int" ? value | 0 : type === "single" ? Math.fround(value) : value);
}

/** The operands in the narrowest type of number that holds them all. */
export function alike(...operands: Operand[]): Node[] {
  const nodes = operands.map(toNode);
  const fits = (type: NodeType, x: Node): boolean =>
    x.type === type || x.type === "bool" || (x.op === "constant" && holds(type, Number(x.detail)));
  const type = (["int", "single"] as const).find((each) => nodes.every((x) => fits(each, x))) ?? "real";
  return nodes.map((x) => convert(x, type));
}

/** An operator or a math function. */
export function apply(name: string, ...operands: Operand[]): Node {
  const nodes = operands.map(toNode);
  const { fold } = OPERATORS[name] ?? MATH_FUNCTIONS[name] ?? {};
  const isTest = name === "isNaN" || name === "isFinite";
  if (fold && nodes.every((x) => x.op === "constant"))
    return constant(Number(fold(...nodes.map((x) => Number(x.detail)))), isTest ? "bool" : "real");
  if (name === "*" && nodes.some((x) => numberOf(x) === 1))
    return alike(nodes[numberOf(nodes[0]) === 1 ? 1 : 0])[0];
  if (name === "pow" && numberOf(nodes[1]) === 2) return apply("*", nodes[0], nodes[0]);
  const isExact =
    isTest || name === "min" || name === "max" || (name === "abs" && nodes[0].type === "single");
  const args = isExact ? alike(...nodes) : nodes.map((x) => convert(x, "real"));
  return node("apply", isTest ? "bool" : args[0].type, name, args);
}

export function negate(x: Node): Node {
  if (x.op === "constant") return constant(-x.detail);
  const type = x.type === "single" ? "single" : "real";
  return node("apply", type, "negate", [convert(x, type)]);
}

/** Arithmetic on indices and counts, which cannot overflow. */
export function whole(operator: "+" | "-" | "*", a: Operand, b: Operand): Node {
  const args = [convert(a, "int"), convert(b, "int")];
  if (args.every((x) => x.op === "constant")) return convert(apply(operator, ...args), "int");
  if (operator === "+" && numberOf(args[0]) === 0) return args[1];
  return operator !== "*" && numberOf(args[1]) === 0 ? args[0] : node("apply", "int", operator, args);
}

export type Comparison = "<" | "<=" | ">" | ">=" | "==" | "!=";

export function compare(operator: Comparison, left: Operand, right: Operand): Node {
  if (operator[0] === ">") return compare(operator === ">" ? "<" : "<=", right, left);
  let [a, b] = [toNode(left), toNode(right)];
  const [x, y] = [numberOf(a), numberOf(b)];
  if (x !== undefined && y !== undefined) return OPERATORS[operator].fold?.(x, y) ? TRUE : FALSE;
  // No float32 lies between a cut and its neighbour, so moving the cut there changes no answer.
  if (operator[0] === "<" && x !== undefined) a = constant(rounded(x, b.type, operator === "<" ? -1 : 1));
  if (operator[0] === "<" && y !== undefined) b = constant(rounded(y, a.type, operator === "<" ? 1 : -1));
  return node("apply", "bool", operator, alike(a, b));
}

/** The nearest number that a type holds, upward or downward. */
function rounded(value: number, type: NodeType, direction: 1 | -1): number {
  if (type === "real" || Number.isNaN(value)) return value;
  if (type !== "single") return direction * Math.ceil(direction * value) + 0;
  const nearest = Math.fround(direction * value);
  return direction * (nearest < direction * value ? nextUp(nearest, "float32") : nearest);
}

export function not(x: Node): Node {
  const test = convert(x, "bool");
  if (test.op === "constant") return test === TRUE ? FALSE : TRUE;
  return test.op === "apply" && test.detail === "!" ? test.args[0] : node("apply", "bool", "!", [test]);
}

function join(operator: "&&" | "||", neutral: Node, operands: readonly Node[]): Node {
  const tests = [...new Set(operands.map((x) => convert(x, "bool")))].filter((test) => test !== neutral);
  if (tests.includes(not(neutral))) return not(neutral);
  return tests.length === 0 ? neutral : tests.reduce((a, b) => node("apply", "bool", operator, [a, b]));
}

export function and(...operands: Node[]): Node {
  return join("&&", TRUE, operands);
}

export function or(...operands: Node[]): Node {
  return join("||", FALSE, operands);
}

export function select(condition: Node, yes: Operand, no: Operand): Node {
  const [test, a, b] = [convert(condition, "bool"), toNode(yes), toNode(no)];
  if (a === b) return a;
  if (a.type === "bool" && b.type === "bool") return or(and(test, a), and(not(test), b));
  const [x, y] = a.type === b.type && a.type !== "real" ? [a, b] : alike(a, b);
  if (test.op === "constant") return test === TRUE ? x : y;
  return node("apply", x.type, "select", [test, x, y]);
}

export function total(terms: readonly Operand[]): Node {
  return terms.map(toNode).reduce((sum, term) => apply("+", sum, term));
}

export function squared(x: Node): Node {
  return apply("*", x, x);
}
