// Bin edges, as histograms and look-up tables take them.

import { isRecord, refuse } from "../core/checks.ts";
import { isTypedArray } from "../core/dtypes.ts";
import { fail } from "../core/errors.ts";
import { isArraySource } from "../core/source.ts";
import type { Call } from "../engine/arrays/call.ts";
import { acceptColumn } from "./arguments.ts";

/** Takes hold of edges that may have to be fetched, from a device or a file. What it returns gives them checked. */
export function acceptEdges(call: Call, name: string, given: unknown): () => Promise<Float64Array> {
  const source = isArraySource(given) ? acceptColumn(call, name, given) : undefined;
  const edges = source ? undefined : checkEdges(name, given);
  return async () => edges ?? checkEdges(name, await source?.fetch());
}

/** A copy as float64, with at least two edges, each above the last. */
export function checkEdges(name: string, given: unknown): Float64Array {
  if (isArraySource(given)) refuseSource(name, given);
  const flat = isRecord(given) && Array.isArray(given.shape) && given.shape.length === 1 ? given.data : given;
  const list = isTypedArray(flat) || Array.isArray(flat) ? (flat as ArrayLike<unknown>) : [];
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

/** For the few functions that return at once, and so cannot wait for a device or a file. */
export function refuseSource(name: string, given: unknown): never {
  return refuse(name, "in ordinary memory here (pass what its read() gives)", given);
}
