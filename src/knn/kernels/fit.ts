// Boxes and lowest rows for a tree whose points are in order already.
import type { FloatType } from "../../core/dtypes.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { unravel } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import { type Clouds, LEAF, NO_ROW } from "./layout.ts";

/** Items are the nodes of one level. Leaves are fitted to their points, and other nodes to their children. */
export function fitNodes(k: Builder, of: Clouds, nodes: Value): void {
  const [{ axes }, dtype] = [of, of.points.dtype as FloatType];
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
