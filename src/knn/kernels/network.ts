// Builds the same trees in workgroups, where no item may take long: by a sorting network, a level at a time.
import type { FloatType } from "../../core/dtypes.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { unravel } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import { Axes, Clouds, LEAF, NO_ROW } from "./layout.ts";

/** Items are the nodes of one level. Leaves are fitted to their points, and other nodes to their children. */
export function fitNodes(k: Builder, dtype: FloatType): void {
  const axes = new Axes(k, undefined);
  const of = new Clouds(k, "target", dtype, axes, "output");
  const nodes = k.uniform("nodes", "index");
  k.items((item) => {
    const [cloud, place] = unravel(item, [of.clouds, nodes]);
    const [tree, node] = [of.tree(cloud), f`${nodes} + ${place}`];
    const fitLeaf = (): void => {
      const first = f`${of.firstSlot(cloud)} + ${place} * ${LEAF}`;
      const end = f`min(${first} + ${LEAF}, ${of.firstSlot(cloud)} + ${of.count(cloud)})`;
      axes.each((axis) => {
        const [low, high] = [k.variable(Infinity, dtype), k.variable(-Infinity, dtype)];
        k.for(first, end, (slot) => {
          const x = of.points.load(of.at(axis, slot));
          low.set(f`least(${low}, ${x})`);
          high.set(f`greatest(${high}, ${x})`);
        });
        tree.setSides(node, axis, low, high);
      });
      tree.setLowest(node, NO_ROW);
      k.if(f`${first} < ${end}`, () => tree.setLowest(node, of.rows.load(first)));
    };
    const fitParent = (): void => {
      const children = [f`2 * ${node}`, f`2 * ${node} + 1`];
      axes.each((axis) => {
        const [a, b] = children.map((child) => tree.sides(child, axis));
        tree.setSides(node, axis, f`least(${a[0]}, ${b[0]})`, f`greatest(${a[1]}, ${b[1]})`);
      });
      tree.setLowest(node, f`min(${tree.lowest(children[0])}, ${tree.lowest(children[1])})`);
    };
    k.if(f`${nodes} == ${of.leaves}`, fitLeaf, fitParent);
  });
}

/** One step of the network: the distance between partners, or with `mirrored`, half the length that is folded. */
export interface Exchange {
  readonly gap: number;
  readonly mirrored: boolean;
}

/** Batcher's bitonic sort of runs of `size`, with every comparison ascending, so that a run may be cut short. */
export function sortingNetwork(size: number): Exchange[] {
  const steps: Exchange[] = [];
  for (let half = 1; half < size; half *= 2)
    for (let gap = half; gap >= 1; gap /= 2) steps.push({ gap, mirrored: gap === half });
  return steps;
}

/** Items are pairs of slots. They are ordered along their node's widest axis and then by row; in a leaf, by row alone. */
export function exchangePoints(k: Builder, dtype: FloatType): void {
  const axes = new Axes(k, undefined);
  const of = new Clouds(k, "target", dtype, axes, "output");
  const [nodeSize, gap, mirrored] = k.uniforms("step", "index", 3);
  k.items((item) => {
    const [cloud, pair] = unravel(item, [of.clouds, f`${of.leaves} * ${LEAF / 2}`]);
    const lower = f`2 * ${pair} - (${pair} & (${gap} - 1))`;
    const upper = f`${mirrored} ? ${lower} ^ (2 * ${gap} - 1) : ${lower} + ${gap}`;
    k.if(f`${upper} < ${of.count(cloud)}`, () => {
      const [a, b] = [lower, upper].map((place) => f`${of.firstSlot(cloud)} + ${place}`);
      const [widest, width] = [k.variable(0), k.variable(-1, dtype)];
      axes.each((axis) => {
        const [low, high] = of
          .tree(cloud)
          .sides(f`div(${of.leaves} * ${LEAF} + ${lower}, ${nodeSize})`, axis);
        widest.set(f`${high} - ${low} > ${width} ? ${axis} : ${widest}`);
        width.set(f`greatest(${width}, ${high} - ${low})`);
      });
      const [x, y] = [a, b].map((slot) => of.points.load(of.at(widest, slot)));
      const byRow = f`${of.rows.load(b)} < ${of.rows.load(a)}`;
      k.if(f`${nodeSize} == ${LEAF} || ${x} == ${y} ? ${byRow} : ${y} < ${x}`, () => {
        axes.each((axis) => swap(of.points, of.at(axis, a), of.at(axis, b)));
        swap(of.rows, a, b);
      });
    });
  });
}

function swap(array: KernelArray, a: Value, b: Value): void {
  const [x, y] = [array.load(a), array.load(b)];
  array.store(a, y);
  array.store(b, x);
}
