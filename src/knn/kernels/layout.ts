// How a batch of clouds and its trees lie in two arrays, the same on every device.
//
// Each cloud has a run of slots, and each axis is stored on its own. The tree needs no pointers: node 1 is the root,
// node n has the children 2n and 2n + 1, and leaf l holds the slots from l * LEAF, in order of their rows.

import { roundUp } from "../../core/numbers.ts";
import { forRange } from "../../engine/language/control.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import { type Operand, Variable } from "../../engine/language/values.ts";
import type { Declared } from "../../engine/memory/launch.ts";
import type { Resident } from "../../engine/memory/storage.ts";

/** Points in a leaf. It is a whole number of vectors on every device. */
export const LEAF = 16;

/** The lowest row of an empty node. */
export const NO_ROW = 2 ** 31 - 1;

export interface Layout {
  readonly clouds: number;
  readonly axes: number;
  /** For each cloud. */
  readonly slots: number;
  /** From one axis to the next. */
  readonly stride: number;
  /** For each cloud: a power of two, or 0 where there is no room for a tree. */
  readonly leaves: number;
}

export function layoutOf(clouds: number, size: number, axes: number, withTree: boolean): Layout {
  const slots = roundUp(Math.max(1, size), LEAF);
  // An odd number of cache lines keeps the axes out of each other's cache sets.
  const stride = ((clouds * slots) / LEAF) % 2 === 0 ? clouds * slots + LEAF : clouds * slots;
  return { clouds, axes, slots, stride, leaves: withTree ? 2 ** Math.ceil(Math.log2(slots / LEAF)) : 0 };
}

/** The coordinates, then each node's box. */
export function pointsLength({ clouds, axes, stride, leaves }: Layout): number {
  return axes * (stride + 4 * clouds * leaves);
}

/** Each slot's row, then each cloud's number of points, then each node's lowest row. */
export function rowsLength({ clouds, slots, leaves }: Layout): number {
  return clouds * (slots + 1 + 2 * leaves);
}

/** The axes of a space, unrolled where their number is known while recording. */
export class Axes {
  readonly count: Operand;

  constructor(
    count: Value,
    readonly fixed?: number,
  ) {
    this.count = fixed ?? count;
  }

  each(body: (axis: Operand) => void): void {
    if (this.fixed === undefined) forRange(0, this.count, body);
    else for (let axis = 0; axis < this.fixed; axis++) body(axis);
  }

  /** Combines each of several terms over the axes, in order. */
  fold(terms: (axis: Operand) => Value[], combine: (total: Value, term: Value) => Value): Value[] {
    let totals = terms(0);
    if (this.fixed !== undefined) {
      for (let axis = 1; axis < this.fixed; axis++)
        totals = terms(axis).map((term, n) => combine(totals[n], term));
      return totals;
    }
    const running = totals.map((first) => new Variable(first));
    forRange(1, this.count, (axis) => {
      for (const [n, term] of terms(axis).entries()) running[n].set(combine(running[n].get(), term));
    });
    return running.map((total) => total.get());
  }
}

export type CloudArguments = {
  readonly points: Resident;
  readonly rows: Resident;
  /** The axes, clouds, slots, stride and leaves. */
  readonly layout: readonly number[];
};

/** A batch of clouds as a kernel sees it. */
export class Clouds {
  readonly axes: Axes;
  readonly points: KernelArray;
  readonly rows: KernelArray;
  readonly clouds: Value;
  readonly slots: Value;
  readonly stride: Value;
  readonly leaves: Value;

  constructor({ points, rows, layout }: Declared<CloudArguments>, fixedAxes?: number) {
    this.axes = new Axes(layout[0], fixedAxes);
    [this.points, this.rows] = [points, rows];
    [, this.clouds, this.slots, this.stride, this.leaves] = layout;
  }

  firstSlot(cloud: Operand): Value {
    return f`${cloud} * ${this.slots}`;
  }

  /** Where a coordinate is in `points`. */
  at(axis: Operand, slot: Operand): Value {
    return f`${axis} * ${this.stride} + ${slot}`;
  }

  /** Where a cloud's number of points is in `rows`. */
  countAt(cloud: Operand): Value {
    return f`${this.clouds} * ${this.slots} + ${cloud}`;
  }

  count(cloud: Operand): Value {
    return f`index(${this.rows.load(this.countAt(cloud))})`;
  }

  tree(cloud: Operand): Tree {
    return new Tree(this, cloud);
  }
}

/** One cloud's nodes. Each has the tightest box around its points, and knows their lowest row. */
class Tree {
  readonly #of: Clouds;
  readonly #boxesAt: Value;
  readonly #lowestAt: Value;

  constructor(of: Clouds, cloud: Operand) {
    const firstNode = f`2 * ${of.leaves} * ${cloud}`;
    this.#of = of;
    this.#boxesAt = f`${of.axes.count} * (${of.stride} + 2 * ${firstNode})`;
    this.#lowestAt = f`${of.countAt(of.clouds)} + ${firstNode}`;
  }

  sides(node: Operand, axis: Operand): [low: Value, high: Value] {
    const at = this.#sidesAt(node, axis);
    return [this.#of.points.load(at), this.#of.points.load(f`${at} + 1`)];
  }

  setSides(node: Operand, axis: Operand, low: Operand, high: Operand): void {
    const at = this.#sidesAt(node, axis);
    this.#of.points.store(at, low);
    this.#of.points.store(f`${at} + 1`, high);
  }

  lowest(node: Operand): Value {
    return this.#of.rows.load(f`${this.#lowestAt} + ${node}`);
  }

  setLowest(node: Operand, row: Operand): void {
    this.#of.rows.store(f`${this.#lowestAt} + ${node}`, row);
  }

  #sidesAt(node: Operand, axis: Operand): Value {
    return f`${this.#boxesAt} + 2 * ${this.#of.axes.count} * ${node} + 2 * ${axis}`;
  }
}
