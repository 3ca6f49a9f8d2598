// Bin edges, as histograms and look-up tables take them.
import { refuse } from "../core/checks.ts";
import { isTypedArray, type TypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";

export type Edges = readonly number[] | TypedArray;

/** A copy as float64, with at least two edges, each above the last. */
export function checkEdges(name: string, given: unknown): Float64Array {
  const list = isTypedArray(given) || Array.isArray(given) ? (given as ArrayLike<unknown>) : [];
  if (list.length < 2) refuse(name, "a list of at least two numbers", given);
  const edges = new Float64Array(list.length);
  for (let n = 0; n < edges.length; n++) {
    const edge = list[n];
    if ((typeof edge !== "number" && typeof edge !== "bigint") || Number.isNaN(edge))
      refuse(`${name}[${n}]`, "a number", edge);
    edges[n] = Number(edge);
    if (n > 0 && edges[n] <= edges[n - 1]) {
      const found = `${name}[${n}] is ${edges[n]}, after ${edges[n - 1]}`;
      fail("INVALID_ARGUMENT", `${name} must increase, but ${found}.`);
    }
  }
  return edges;
}
