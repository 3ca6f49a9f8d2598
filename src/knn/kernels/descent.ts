// Walks a tree with a whole packet, near child first, leaving out each node that no lane wants.
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { Operand } from "../../engine/language/values.ts";
import { LEAF } from "./layout.ts";
import type { Box } from "./metric.ts";
import type { Collector, Packet } from "./packet.ts";
import { meetLeaf, shelfOf, type Walk } from "./walks.ts";

/** One waiting node for each level of the tallest tree. */
const STACK = 32;

/**
 * The order suits the packet's first lane. A lane far from that one would meet its own neighbours last and prune
 * nothing till then, so it sits out, and the packet goes round again for it.
 */
export const descendTree: Walk = (scene) => {
  const { k, targets, metric, spec } = scene;
  const [nodes, ranks] = [k.privateArray("int32", STACK), k.privateArray(spec.dtype, STACK * k.lanes)];

  function goRound(packet: Packet, collector: Collector): void {
    const [tree, count] = [targets.tree(packet.cloud), targets.count(packet.cloud)];
    const boxOf =
      (node: Operand): Box =>
      (axis) =>
        tree.sides(node, axis);
    const rankOf = (node: Operand): Value => collector.rank(metric.nearest(packet.point, boxOf(node)));
    const wait = (level: Operand, node: Operand, rank: Value): void => {
      nodes.store(level, node);
      ranks.store(k.span(f`${level} * ${k.lanes}`), rank);
    };
    const leader = f`${packet.active} & -${packet.active}`;
    const [depth, gathered] = [k.variable(1), k.variable(false)];

    const open = (node: Value): void => {
      const [left, right] = [f`2 * ${node}`, f`2 * ${node} + 1`];
      const [a, b] = [rankOf(left), rankOf(right)];
      const tieGoesLeft = f`${tree.lowest(left)} < ${tree.lowest(right)}`;
      const leftFirst = f`index(((${tieGoesLeft} ? bitmask(${a} <= ${b}) : bitmask(${a} < ${b})) & ${leader}) != 0)`;
      wait(f`${depth} + ${leftFirst}`, left, a);
      wait(f`${depth} + 1 - ${leftFirst}`, right, b);
      depth.set(f`${depth} + 2`);
    };
    const meet = (leaf: Value, rank: Value): void => {
      if (collector.tightens && k.lanes > 1) {
        k.if(f`!${gathered}`, () => {
          const own = ranks.load(f`${depth} * ${k.lanes} + ctz(${leader})`);
          const near = f`${rank} <= ${scene.given.reach as Value} * (${own} + ${metric.diagonal(boxOf(leaf))})`;
          packet.active.set(f`${packet.lanesWhere(near)} | ${leader}`);
          gathered.set(true);
        });
      }
      meetLeaf(packet, collector, shelfOf(packet), f`(${leaf} - ${targets.leaves}) * ${LEAF}`, count);
    };
    const isTakenWhole = (node: Value, rank: Value): Operand => {
      if (!collector.takesWhole) return false;
      const height = f`clz(${node}) - clz(${targets.leaves})`;
      const first = f`((${node} << ${height}) - ${targets.leaves}) * ${LEAF}`;
      const size = f`min(${count} - ${first}, index(${LEAF}) << ${height})`;
      return collector.takesWhole(rank, metric.farthest(packet.point, boxOf(node)), size);
    };

    collector.begin();
    wait(0, 1, rankOf(1));
    k.while(
      () => f`${depth} > 0`,
      () => {
        depth.set(f`${depth} - 1`);
        const [node, rank] = [f`index(${nodes.load(depth)})`, ranks.load(k.span(f`${depth} * ${k.lanes}`))];
        k.if(packet.lanesWhere(collector.wants(rank, tree.lowest(node))), () =>
          k.if(f`!${isTakenWhole(node, rank)}`, () =>
            k.if(
              f`${node} < ${targets.leaves}`,
              () => open(node),
              () => meet(node, rank),
            ),
          ),
        );
      },
    );
    collector.end();
  }

  return (packet, collector) => {
    const waiting = k.variable(packet.active);
    k.while(
      () => waiting,
      () => {
        packet.active.set(waiting);
        goRound(packet, collector);
        waiting.set(f`${waiting} & ~${packet.active}`);
      },
    );
  };
};
