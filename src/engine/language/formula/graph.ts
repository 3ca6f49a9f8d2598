// The typed graph that users' formulas become. Equal expressions are one node, and every node has a value for every input.
import type { FloatType } from "../../../core/dtypes.ts";
import { fail } from "../../../core/errors.ts";
import { LIMITS } from "../../../core/limits.ts";

/**
 * `int` has 32 bits. `single` is float32 data that nothing has rounded yet, and `real` is the float that the graph computes
 * in. `whole` is a bundle of other nodes, which arithmetic takes apart, so that no kernel sees one.
 */
export type NodeType = "bool" | "int" | "uint32" | "int64" | "uint64" | "single" | "real" | "whole";

/** What `detail` and `args` hold is given for each. A family may add its own. */
export interface Ops {
  /** Its value, as text if it is an integer of a type other than `int`. */
  constant: true;
  /** Its name, and for one word of a large number the word's place. */
  param: true;
  /** Whatever the family knows it by. */
  input: true;
  /** The name of an operation; its arguments. */
  apply: true;
  /** The name of an operation on long numbers, which of its results, and how many words a number has; all the words. */
  long: true;
  /** The words of a long number, lowest first. */
  words: true;
  /** [Where it is NaN, a whole number]. */
  unless: true;
}

export type Op = keyof Ops;

/** The least and greatest value. */
export type Range = readonly [bigint, bigint];

export interface Parts {
  readonly op: Op;
  readonly type: NodeType;
  readonly detail: string | number;
  readonly args: readonly Node[];
}

export interface Node extends Parts {
  readonly id: number;
  /** Set once it is known to be a whole number within this range. */
  range?: Range;
  /** A whole number's nearest `real`, where there is a cheaper way to it than converting. */
  rounded?: Node;
  /** The same number worked out in floats, if nothing cancels on the way. It serves arithmetic that rounds anyway. */
  estimate?: Node;
}

/** The numbers that a graph may use. */
export interface Machine {
  readonly real: FloatType;
  readonly has64Bit: boolean;
}

interface Graph {
  readonly machine: Machine;
  readonly nodes: Map<string, Node>;
  readonly annotate?: (made: Node) => void;
}

let current: Graph | undefined;
let lastId = 0;

function newNode({ op, type, detail, args }: Parts): Node {
  return {
    op,
    type,
    detail,
    args,
    id: ++lastId,
    range: undefined,
    rounded: undefined,
    estimate: undefined,
  } as Node;
}

export const [FALSE, TRUE] = [0, 1].map((detail) =>
  newNode({ op: "constant", type: "bool", detail, args: [] }),
);

/** Nodes are made only inside this, which is synchronous. `annotate` adds what a family wants to know of each. */
export function withGraph<T>(machine: Machine, work: () => T, annotate?: Graph["annotate"]): T {
  const outer = current;
  current = { machine, annotate, nodes: new Map([TRUE, FALSE].map((each) => [keyOf(each), each])) };
  for (const each of current.nodes.values()) annotate?.(each);
  try {
    return work();
  } finally {
    current = outer;
  }
}

export function machine(): Machine {
  return (current as Graph).machine;
}

function keyOf({ op, type, detail, args }: Parts, idOf = ({ id }: Node): unknown => id): string {
  return `${op} ${type} ${args.map(idOf)} ${Object.is(detail, -0) ? "-0" : detail}`;
}

export function node(op: Op, type: NodeType, detail: string | number, args: readonly Node[] = []): Node {
  const { nodes, annotate } = current as Graph;
  const parts = { op, type, detail, args };
  const key = keyOf(parts);
  const known = nodes.get(key);
  if (known) return known;
  if (nodes.size > LIMITS.kernelOperations * 10)
    fail("LIMIT_EXCEEDED", "The formulas are too many, or nest too deep. Split the work in two.");
  const made = newNode(parts);
  annotate?.(made);
  nodes.set(key, made);
  return made;
}

/** Every node that the roots are made of, themselves included. */
export function nodesUnder(roots: Iterable<Node>): Set<Node> {
  const found = new Set(roots);
  for (const { args } of found) for (const arg of args) found.add(arg);
  return found;
}

/** Text that is equal for graphs that give equal code. */
export function signatureOf(root: Node): string {
  const places = new Map([...nodesUnder([root])].map((each, n) => [each, n]));
  return [...places.keys()].map((each) => keyOf(each, (arg) => places.get(arg))).join(";");
}
