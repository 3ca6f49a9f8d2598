// Random formulas as trees: a leaf is `{ number }` or `{ input }`, and a branch is `{ name, args }`.
import fc from "fast-check";
import { show } from "./expressions.ts";
import { Arithmetic, exactly, FUNCTIONS } from "./intervals.ts";

const COMPARISONS = ["<", "<=", ">", ">=", "==", "!="];
const TESTS = ["isNaN", "isFinite"];
const OTHERS = Object.keys(FUNCTIONS).filter((name) => ![...COMPARISONS, ...TESTS].includes(name));
const arityOf = (name) => FUNCTIONS[name].length;

/** Leaves name one of `inputs` values, to which each family gives its own meaning. */
export const INPUTS = 6;

const NUMBERS = [1, 0, 2, 3, 4, -1, 0.5, -2.5, 0.1, 7, -0, 1e-3, 16777217, 3e9, 1e30, Infinity, NaN];
const branch = (names, ...args) => fc.record({ name: fc.constantFrom(...names), args: fc.tuple(...args) });

const leaves = fc.oneof(
  { weight: 3, arbitrary: fc.record({ input: fc.nat(INPUTS - 1) }) },
  { weight: 1, arbitrary: fc.record({ number: fc.constantFrom(...NUMBERS) }) },
);
const either = (...weighted) =>
  fc.oneof({ withCrossShrink: true }, ...weighted.map(([weight, arbitrary]) => ({ weight, arbitrary })));

export const numbers = fc.memo((depth) => {
  if (depth <= 1) return leaves;
  const [number, condition] = [numbers(depth - 1), conditions(depth - 1)];
  const called = (arity) => OTHERS.filter((name) => arityOf(name) === arity);
  return either(
    [2, leaves],
    [5, branch(["+", "-", "*", "/"], number, number)],
    [5, branch(called(1), number)],
    [3, branch(called(2), number, number)],
    [2, branch(["?:"], fc.oneof(condition, number), number, number)],
    [1, condition],
  );
});

export const conditions = fc.memo((depth) => {
  const number = numbers(Math.max(1, depth - 1));
  const simple = either([6, branch(COMPARISONS, number, number)], [1, branch(TESTS, number)]);
  if (depth <= 1) return simple;
  const condition = conditions(depth - 1);
  return either([3, simple], [2, branch(["&&", "||"], condition, condition)], [1, branch(["!"], condition)]);
});

export function textOf(tree, inputs) {
  if (!tree.name) return "input" in tree ? inputs[tree.input] : `(${show(tree.number)})`;
  const { name } = tree;
  const [a, b, c] = tree.args.map((arg) => textOf(arg, inputs));
  if (name === "?:") return `(${a} ? ${b} : ${c})`;
  if (name === "negate" || name === "!") return `(${name === "!" ? name : "-"}${a})`;
  return /^\w/.test(name) ? `${name}(${b ? `${a}, ${b}` : a})` : `(${a} ${name} ${b})`;
}

const WHILE_COMPILING = new Arithmetic("float64", false);

/** Written numbers are combined in float64 before they meet data. */
function isFolded({ name, args, input }) {
  if (!name) return input === undefined;
  return OTHERS.includes(name) && name !== "copysign" && args.every(isFolded);
}

/** The interval of a formula's value, given one for each input. */
export function evaluate(tree, inputs, arithmetic) {
  const truthOf = (condition) => {
    const [least, most] = arithmetic.apply("!=", [visit(condition), exactly(0)]) ?? [0, 1];
    return least === most ? least : undefined;
  };
  const folded = ({ name, args, number }) =>
    name ? WHILE_COMPILING.apply(name, args.map(folded)) : exactly(number);
  const visit = (node) => {
    const { name, args } = node;
    if (isFolded(node)) return arithmetic.take(folded(node));
    if (!name) return inputs[node.input];
    if (name in FUNCTIONS)
      return args.every(isFolded) && name !== "copysign"
        ? folded(node)
        : arithmetic.apply(name, args.map(visit));
    const first = isFolded(args[0])
      ? WHILE_COMPILING.apply("!=", [folded(args[0]), exactly(0)])?.[0]
      : truthOf(args[0]);
    if (first === undefined) return undefined;
    if (name === "?:") return visit(args[first ? 1 : 2]);
    if (name === "!") return exactly(1 - first);
    return first === Number(name === "||") ? exactly(first) : visit(args[1]);
  };
  return visit(tree);
}
