// Stencils as one would write them by hand. They check the benchmark's answers, and the first is also timed.
import { type Shape, stridesOf } from "../core/shapes.ts";

type Floats = Float32Array | Float64Array;

export function plainStep2d(next: Floats, T: Floats, D: Floats, [rows, columns]: Shape, rate: number): void {
  for (let i = 1; i < rows - 1; i++) {
    for (let n = i * columns + 1, end = n + columns - 2; n < end; n++) {
      next[n] = T[n] + rate * D[n] * (T[n - columns] + T[n + columns] + T[n - 1] + T[n + 1] - 4 * T[n]);
    }
  }
}

/** Steps copies of the fields in float64, leaving the outer layer fixed. `update` writes position `n` of `next`. */
export function plainRun(
  fields: readonly Float64Array[],
  shape: Shape,
  steps: number,
  update: (next: Float64Array[], now: Float64Array[], n: number, strides: Shape) => void,
): Float64Array[] {
  const strides = stridesOf(shape);
  const isInner = (n: number): boolean =>
    shape.every((extent, axis) => {
      const position = Math.floor(n / strides[axis]) % extent;
      return position > 0 && position < extent - 1;
    });
  const inner = new Int32Array(fields[0].length).map((_, n) => n).filter(isInner);
  let [now, next] = [fields.map((field) => field.slice()), fields.map((field) => field.slice())];
  for (let step = 0; step < steps; step++) {
    for (let cell = 0; cell < inner.length; cell++) update(next, now, inner[cell], strides);
    [now, next] = [next, now];
  }
  return now;
}

/** A neighbour that is a hole adds nothing. */
export function laplacian(field: Float64Array, n: number, strides: Shape, holes?: Float64Array): number {
  let sum = 0;
  for (let axis = 0; axis < strides.length; axis++) {
    const [before, after] = [n - strides[axis], n + strides[axis]];
    if (!holes?.[before]) sum += field[before] - field[n];
    if (!holes?.[after]) sum += field[after] - field[n];
  }
  return sum;
}
