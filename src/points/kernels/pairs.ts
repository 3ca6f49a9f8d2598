// The sums from which a step of an alignment is solved, over pairs of a moving point and its nearest fixed one.

import { times } from "../../core/numbers.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { dot } from "../../engine/language/dot.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import { constant } from "../../engine/language/values.ts";
import { AXES } from "./eigen.ts";

/**
 * Where a block's sums are. A pair's row is its distance's slope in a turn about the centre and in a shift, and then the
 * distance: `products` has the upper triangle of that row times itself. `tilt` is the variance of the normal's direction.
 */
export const SUMS = { products: 0, weight: 28, offset: 29, lever: 32, tilt: 33, length: 34 } as const;

/** Where neighbours are narrower than this, as along one sweep of a scanner, their noise decides their normal. */
const LEAST_BREADTH = 0.03;

/** How many times the thickness of a surface a distance may be before it loses most of its weight. */
export const THICKNESSES = 3;

/** `motion` has three rows of four. */
export function movedPoint(points: KernelArray, row: Value, motion: readonly Value[]): Value[] {
  const point = AXES.map((axis) => points.load(f`3 * ${row} + ${axis}`));
  return AXES.map((axis) => f`${dot(motion.slice(4 * axis), point)} + ${motion[4 * axis + 3]}`);
}

export interface PairArguments {
  readonly moving: KernelArray;
  /** Of the moving points, in the order of their tree. */
  readonly rows: KernelArray;
  readonly count: Value;
  readonly blockSize: Value;
  readonly nearest: KernelArray;
  readonly fixed: KernelArray;
  readonly planes: KernelArray;
  readonly nearestPlane: KernelArray;
  readonly planeCount: Value;
  readonly motion: Value[];
  readonly centre: Value[];
  /** Distances beyond this lose their weight. */
  readonly tolerance: Value;
  /** Surfaces thicker than this, such as foliage, lose theirs. */
  readonly roughness: Value;
  readonly neighbours: Value;
  readonly sums: KernelArray;
}

/** Items are blocks of neighbouring points, so that the order of the sums is the same on every device. */
export function sumPairs(k: Builder, toPlanes: boolean, args: PairArguments): void {
  const { nearest, fixed, planes, tolerance, roughness } = args;
  const dtype = tolerance.type as "float32" | "float64";
  k.items((block) => {
    const sums = times(SUMS.length, () => k.variable(0, dtype));
    const add = (at: number, value: Value): void => sums[at].set(f`${sums[at]} + ${value}`);
    const addPair = (row: Value, match: Value, planeRow: Value): void => {
      const point = movedPoint(args.moving, row, args.motion);
      const gap = AXES.map((axis) => f`${point[axis]} - ${fixed.load(f`3 * ${match} + ${axis}`)}`);
      const arm = AXES.map((axis) => f`${point[axis]} - ${args.centre[axis]}`);
      const plane = times(
        6,
        (n) => f`${planes.load(f`${n} * ${args.planeCount} + ${planeRow}`)} + ${constant(0, dtype)}`,
      );
      const [normal, [curvature, breadth, spread]] = [plane.slice(0, 3), plane.slice(3)];
      const [across, squared] = [f`${dot(gap, normal)} ** 2`, dot(gap, gap)];
      // A point beyond the overlap finds the edge of the other cloud, and lies beside its match rather than over it.
      const isOver = f`${breadth} > ${LEAST_BREADTH} && ${squared} - ${across} <= ${spread} * ${spread}`;

      k.if(!toPlanes || isOver, () => {
        const thickness = toPlanes ? f`${THICKNESSES ** 2} * ${curvature} * ${spread} * ${spread}` : 0;
        // Geman and McClure's weight.
        const misfit = f`1 + ${toPlanes ? across : squared} / (${tolerance} * ${tolerance} + ${thickness})`;
        const weight = f`1 / (${misfit} * ${misfit} * (1 + ${thickness} / (${roughness} * ${roughness})))`;
        const axes = AXES.map((n) => AXES.map((axis) => constant(Number(n === axis), dtype)));
        for (const direction of toPlanes ? [normal] : axes) {
          const turn = AXES.map((axis) => {
            const [p, q] = [(axis + 1) % 3, (axis + 2) % 3];
            return f`${arm[p]} * ${direction[q]} - ${arm[q]} * ${direction[p]}`;
          });
          const terms = [...turn, ...direction, dot(gap, direction)];
          const products = terms.flatMap((term, n) =>
            terms.slice(n).map((other) => f`${weight} * ${term} * ${other}`),
          );
          for (const [n, product] of products.entries()) add(SUMS.products + n, product);
        }
        add(SUMS.weight, weight);
        for (const axis of AXES) add(SUMS.offset + axis, f`${weight} * ${arm[axis]}`);
        add(SUMS.lever, f`${weight} * ${dot(arm, arm)}`);
        if (toPlanes) add(SUMS.tilt, f`${weight} * ${curvature} / (${breadth} * ${args.neighbours})`);
      });
    };
    const first = f`${block} * ${args.blockSize}`;
    k.for(first, f`min(${first} + ${args.blockSize}, ${args.count})`, (slot) => {
      const row = f`index(${args.rows.load(slot)})`;
      const [match, planeRow] = [nearest, args.nearestPlane].map((rows) => f`index(${rows.load(row)})`);
      k.if(f`${match} >= 0 && ${planeRow} >= 0`, () => addPair(row, match, planeRow));
    });
    for (const [n, sum] of sums.entries()) args.sums.store(f`${block} * ${SUMS.length} + ${n}`, sum);
  });
}
