// Edges restated in the type of the data, so that comparing in that type is exact: x >= e just when x >= up(e).
import { type DType, integerRange, isFloat, newTypedArray, type TypedArray } from "../core/dtypes.ts";
import { nextUp } from "../core/floats.ts";

/**
 * For each edge, the least value of `dtype` that reaches it, or that exceeds it from the edge `strictFrom` on. The
 * list ends at the first edge that no value passes.
 */
export function thresholdsOf(edges: TypedArray, dtype: DType, strictFrom: number): TypedArray {
  const thresholds = newTypedArray(dtype, edges.length);
  const leastPassing = isFloat(dtype) ? leastFloat(dtype) : leastInteger(dtype);
  for (let n = 0; n < edges.length; n++) {
    const threshold = leastPassing(edges[n], n >= strictFrom);
    if (threshold === undefined) return thresholds.subarray(0, n);
    thresholds[n] = threshold;
  }
  return thresholds;
}

type LeastPassing = (edge: number | bigint, strict: boolean) => number | bigint | undefined;

function leastFloat(dtype: DType): LeastPassing {
  return (edge, strict) => {
    const nearest = dtype === "float32" ? Math.fround(Number(edge)) : Number(edge);
    if (strict ? nearest > edge : nearest >= edge) return nearest;
    return nearest < Infinity ? nextUp(nearest, dtype) : undefined;
  };
}

function leastInteger(dtype: DType): LeastPassing {
  const [least, most] = integerRange(dtype);
  const stored = dtype.endsWith("64") ? BigInt : Number;
  return (edge, strict) => {
    if (edge < least) return stored(least);
    if (!(edge <= most)) return undefined;
    const below = typeof edge === "bigint" ? edge : BigInt(Math.floor(edge));
    const threshold = strict || below < edge ? below + 1n : below;
    return threshold <= most ? stored(threshold) : undefined;
  };
}
