// The least-squares problem of one step, in six unknowns: a turn about the centre, times the lever, and a shift.

import { times } from "../../core/numbers.ts";
import { SUMS } from "../kernels/pairs.ts";
import { composed, type Motion, shifting, turning } from "../motion.ts";

type Matrix = number[][];

/** What `SUMS` lists. */
export type Sums = Float32Array | Float64Array;

export interface Equations {
  /** Of all the pairs. The other sums are divided by it. */
  readonly weight: number;
  /** How firmly the pairs hold each motion: the mean square by which a unit of it changes their distances. */
  readonly stiffness: Matrix;
  readonly slope: number[];
  readonly centre: readonly number[];
  /** The root of the mean square of the pairs' distances from the centre. */
  readonly lever: number;
  /** Where the pairs' own centre is. */
  readonly middle: number[];
  /** The stiffness that the noise in the normals gives to a motion which the surface itself leaves free. */
  readonly noise: number;
}

export interface Mode {
  readonly value: number;
  readonly vector: number[];
}

/** Below this, a stiffness may be the rounding of float32. */
const LEAST_STIFFNESS = 1e-6;

export function totalOf(parts: readonly Sums[]): Sums {
  const total = new Float64Array(SUMS.length);
  for (const part of parts) for (let n = 0; n < SUMS.length; n++) total[n] += part[n];
  return total;
}

export function equationsOf(parts: readonly Sums[], centre: readonly number[], lever?: number): Equations {
  const sums = totalOf(parts);
  const weight = sums[SUMS.weight];
  const length = lever ?? (Math.sqrt(sums[SUMS.lever] / weight) || 1);
  const unit = (n: number): number => (n < 3 ? length : 1);
  const product = (a: number, b: number): number => {
    const [row, column] = [Math.min(a, b), Math.max(a, b)];
    return sums[SUMS.products + 7 * row - (row * (row + 1)) / 2 + column] / (weight * unit(a) * unit(b)) || 0;
  };
  return {
    weight,
    stiffness: times(6, (row) => times(6, (column) => product(row, column))),
    slope: times(6, (row) => product(row, 6)),
    centre,
    lever: length,
    middle: centre.map((value, axis) => value + (sums[SUMS.offset + axis] / weight || 0)),
    noise: Math.max(LEAST_STIFFNESS, sums[SUMS.tilt] / weight || 0),
  };
}

export function inner(a: readonly number[], b: readonly number[]): number {
  return a.reduce((sum, value, n) => sum + value * b[n], 0);
}

/** The eigenvalues and eigenvectors of a symmetric matrix, least first, by Jacobi's rotations. */
export function modesOf(matrix: Matrix): Mode[] {
  const a = matrix.map((row) => [...row]);
  const vectors = a.map((row, n) => row.map((_, m) => Number(n === m)));
  for (let sweep = 0; sweep < 8; sweep++)
    for (let p = 0; p < a.length; p++)
      for (let q = p + 1; q < a.length; q++) {
        if (Math.abs(a[p][q]) < 1e-20) continue;
        const gap = (a[q][q] - a[p][p]) / 2;
        const tangent = a[p][q] / (gap + (gap < 0 ? -1 : 1) * Math.sqrt(gap * gap + a[p][q] * a[p][q]));
        const cosine = 1 / Math.sqrt(1 + tangent * tangent);
        const turn = (u: number, v: number): number[] => [
          cosine * (u - tangent * v),
          cosine * (tangent * u + v),
        ];
        for (const row of a) [row[p], row[q]] = turn(row[p], row[q]);
        for (const rows of [a, vectors])
          for (const n of a.keys()) [rows[p][n], rows[q][n]] = turn(rows[p][n], rows[q][n]);
      }
  return vectors.map((vector, n) => ({ value: a[n][n], vector })).sort((x, y) => x.value - y.value);
}

/** The sum of the vectors, each times its share. */
export function weightedSum(vectors: readonly (readonly number[])[], shares: readonly number[]): number[] {
  return times(6, (n) => vectors.reduce((sum, vector, m) => sum + shares[m] * vector[n], 0));
}

/** The step of Gauss and Newton, but none along a motion that only noise holds, nor outside the orthogonal `allowed`. */
export function solve({ stiffness, slope, noise }: Equations, allowed?: Matrix): number[] {
  const firm = (allowed ? modesAmong(stiffness, allowed) : modesOf(stiffness)).filter(
    ({ value }) => value > noise,
  );
  return weightedSum(
    firm.map(({ vector }) => vector),
    firm.map(({ value, vector }) => -inner(vector, slope) / value),
  );
}

/** The modes of a matrix among the mixtures of some motions, which count as their units. */
function modesAmong(matrix: Matrix, motions: Matrix): Mode[] {
  return modesOf(motions.map((a) => motions.map((b) => inner(a, weightedSum(matrix, b))))).map(
    ({ value, vector }) => ({ value, vector: weightedSum(motions, vector) }),
  );
}

/** Six independent motions, each of which changes the pairs' distances by one unit. */
export function unitsOf({ stiffness }: Equations): Matrix {
  return modesOf(stiffness).map(({ value, vector }) =>
    vector.map((part) => part / Math.sqrt(Math.max(value, LEAST_STIFFNESS))),
  );
}

export function motionOf(step: readonly number[], { centre, lever }: Equations): Motion {
  const turn = turning(step.slice(0, 3).map((part) => part / lever));
  return composed(shifting(step.slice(3)), shifting(centre), turn, shifting(centre, -1));
}

/** Of what `all` the pairs say about a motion, the least share that comes from `some`. Both have one centre and lever. */
export function leastShare(some: Equations, all: Equations): number {
  return (modesAmong(some.stiffness, unitsOf(all))[0].value * some.weight) / all.weight;
}
