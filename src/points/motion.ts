// Motions of space, as the 16 numbers of a matrix by rows.

import { times } from "../core/numbers.ts";

export type Motion = readonly number[];

function matrixOf(element: (row: number, column: number) => number): Motion {
  return times(16, (n) => (n < 12 ? element(n >> 2, n & 3) : Number(n === 15)));
}

export const STILL = matrixOf((row, column) => Number(row === column));

/** The last acts first. */
export function composed(...motions: Motion[]): Motion {
  return motions.reduce((a, b) =>
    matrixOf((row, column) => [0, 1, 2, 3].reduce((sum, n) => sum + a[4 * row + n] * b[4 * n + column], 0)),
  );
}

export function shifting(by: readonly number[], sign = 1): Motion {
  return matrixOf((row, column) => (column === 3 ? sign * by[row] : Number(row === column)));
}

export function scaling(by: readonly number[], power = 1): Motion {
  return matrixOf((row, column) => (row === column ? by[row] ** power : 0));
}

/** About this axis through the origin, by its length in radians. */
export function turning([x, y, z]: readonly number[]): Motion {
  // From the quaternion (1, axis / 2), which is exact to the second order and needs no sine.
  const [half, cross] = [
    [x / 2, y / 2, z / 2],
    [0, -z, y, z, 0, -x, -y, x, 0],
  ];
  const squared = (x * x + y * y + z * z) / 4;
  return matrixOf((row, column) =>
    column === 3
      ? 0
      : (Number(row === column) * (1 - squared) + 2 * half[row] * half[column] + cross[3 * row + column]) /
        (1 + squared),
  );
}

/** Without its shift. */
function linear(motion: Motion, isTransposed = false): Motion {
  return matrixOf((row, column) =>
    column === 3 ? 0 : isTransposed ? motion[4 * column + row] : motion[4 * row + column],
  );
}

/** How far it is from keeping lengths. A reflection is infinitely far. */
export function distortionOf(m: Motion): number {
  const determinant =
    m[0] * (m[5] * m[10] - m[6] * m[9]) -
    m[1] * (m[4] * m[10] - m[6] * m[8]) +
    m[2] * (m[4] * m[9] - m[5] * m[8]);
  const square = composed(linear(m, true), linear(m));
  return determinant > 0 ? Math.max(...square.map((value, n) => Math.abs(value - STILL[n]))) : Infinity;
}

/** The nearest rigid motion that takes the origin to the same place, by Newton's iteration. */
export function madeRigid(motion: Motion): Motion {
  let rigid = motion;
  for (let round = 0; round < 40 && distortionOf(rigid) > 1e-15; round++) {
    const square = composed(linear(rigid, true), linear(rigid));
    const size = Math.sqrt(Math.max(1, (square[0] + square[5] + square[10]) / 3));
    rigid = composed(
      rigid,
      matrixOf(
        (row, column) => (3 * Number(row === column) - square[4 * row + column] / size ** 2) / (2 * size),
      ),
    );
  }
  return rigid;
}

export function movePoints(
  data: Float32Array | Float64Array,
  m: Motion,
  into: Float64Array = new Float64Array(data.length),
): Float64Array {
  const [xx, xy, xz, dx, yx, yy, yz, dy, zx, zy, zz, dz] = m;
  for (let at = 0; at < data.length; at += 3) {
    const x = data[at];
    const y = data[at + 1];
    const z = data[at + 2];
    into[at] = xx * x + xy * y + xz * z + dx;
    into[at + 1] = yx * x + yy * y + yz * z + dy;
    into[at + 2] = zx * x + zy * y + zz * z + dz;
  }
  return into;
}
