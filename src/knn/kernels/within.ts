// Counts or lists the targets within a radius.

import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import type { Operand } from "../../engine/language/values.ts";
import type { Declared, Typed } from "../../engine/memory/launch.ts";
import type { Resident } from "../../engine/memory/storage.ts";
import { type Entry, Heap } from "../../engine/primitives/sort/heap.ts";
import { descendTree } from "./descent.ts";
import { lastWithin } from "./edge.ts";
import { precedes, Shelves } from "./lists.ts";
import type { Collector, Packet, Scene } from "./packet.ts";
import { bruteForce, shelfOf } from "./walks.ts";

/** One radius for all queries, or an array with one for each. */
export type Ball = { readonly radius?: Typed; readonly radii?: Resident };

type Keeper = (
  packet: Packet,
  inside: (measure: Value) => Value,
) => Pick<Collector, "begin" | "note" | "takesWhole" | "end">;

/** Counts are tallied in units of 2^12, so that short lists never contend for the tally. */
const TALLY = { shift: 12, most: 2 ** 19 };

export function findWithin(scene: Scene, walkBy: "tree" | "brute", ball: Declared<Ball>, keep: Keeper): void {
  const walk = (walkBy === "tree" ? descendTree : bruteForce)(scene);
  const insideFor = ballsOf(scene, ball);
  scene.eachPacket((packet) => {
    const inside = insideFor(packet);
    walk(packet, {
      tightens: false,
      rank: (measure) => measure,
      wants: inside,
      flush: () => undefined,
      ...keep(packet, inside),
    });
  });
}

/** Takes from each count the target in the query's own row, if it was counted. For packets of one query. */
export function discountOwnRows(
  scene: Scene,
  ball: Declared<Ball>,
  places: KernelArray,
  counts: KernelArray,
): void {
  const { k } = scene;
  const insideFor = ballsOf(scene, ball);
  scene.eachPacket((packet) => {
    const inside = insideFor(packet);
    packet.eachLane(packet.active, (_, query) => {
      const place = places.load(query);
      k.if(f`${place} >= 0`, () => {
        const own = (axis: Operand): Value => shelfOf(packet).coordinate(axis, place);
        const [measure] = scene.metric.measures(packet.point, [own]);
        k.if(inside(measure), () => counts.store(query, f`${counts.load(query)} - 1`));
      });
    });
  });
}

/** For a packet, the lanes in whose ball a target of some measure lies. */
function ballsOf(
  { k, spec, metric }: Scene,
  { radius, radii }: Declared<Ball>,
): (packet: Packet) => (measure: Value) => Value {
  if (!radii) {
    const limit = lastWithin(metric, radius as Value);
    return () => (measure) => f`${measure} <= ${limit}`;
  }
  return (packet) => {
    const own = k.privateArray(spec.dtype, k.lanes);
    own.store(k.span(0), 1);
    packet.eachLane(packet.active, (lane, query) => own.store(lane, radii.load(query)));
    const limit = lastWithin(metric, own.load(k.span(0)));
    return (measure) => f`${measure} <= ${limit}`;
  };
}

/** With a `tally`, counts may stop, and be negative, once their total is past what lists can hold. */
export function counting(
  { k, rowType, spec }: Scene,
  counts: KernelArray,
  tally: KernelArray | undefined,
): Keeper {
  return (packet, inside) => {
    if (tally)
      k.if(f`${tally.load(0)} >= ${TALLY.most}`, () => {
        packet.eachLane(packet.active, (_, query) => counts.store(query, -1));
        packet.active.set(0);
      });
    const found = k.variable(k.splat(0), rowType);
    const takesWhole: Collector["takesWhole"] = (nearest, farthest, count) => {
      const isClear = f`!${packet.lanesWhere(f`${inside(nearest)} && !${inside(farthest)}`)}`;
      k.if(isClear, () => found.set(f`${inside(nearest)} ? ${found} + int32(${count}) : ${found}`));
      return isClear;
    };
    return {
      begin: () => found.set(0),
      note: (measure) => found.set(f`${inside(measure)} ? ${found} + 1 : ${found}`),
      takesWhole: spec.pairs === "all" ? takesWhole : undefined,
      end() {
        const lanes = k.privateArray(rowType, k.lanes);
        lanes.store(k.span(0), found);
        packet.eachLane(packet.active, (lane, query) => {
          counts.store(query, lanes.load(lane));
          // One of them may be the query's own row.
          const units = f`int32(${lanes.load(lane)} - 1) >> ${TALLY.shift}`;
          if (tally) k.if(f`${units} > 0`, () => tally.atomic("add", 0, units));
        });
      },
    };
  };
}

/** The offsets come from counting with the same arithmetic, so each list fills its place exactly. */
export function listing(
  { k, metric }: Scene,
  order: "index" | "distance",
  { offsets, distances, indices }: Record<"offsets" | "distances" | "indices", KernelArray>,
): Keeper {
  const byRow = (a: Entry, b: Entry): Value => f`${a[1]} < ${b[1]}`;
  return (packet, inside) => {
    const [next, met] = [k.privateArray("int32", k.lanes), new Shelves(packet, 1).ranks];
    return {
      begin: () => packet.eachLane(packet.active, (lane, query) => next.store(lane, offsets.load(query))),
      note(measure, row) {
        met.store(k.span(0), measure);
        packet.eachLane(packet.lanesWhere(inside(measure)), (lane) => {
          const at = next.load(lane);
          distances.store(at, met.load(lane));
          indices.store(at, row);
          next.store(lane, f`${at} + 1`);
        });
      },
      end: () =>
        packet.eachLane(packet.active, (lane, query) => {
          const [first, end] = [f`index(${offsets.load(query)})`, f`index(${next.load(lane)})`];
          new Heap(k, [distances, indices], first, order === "index" ? byRow : precedes).sort(
            f`${end} - ${first}`,
          );
          k.for(first, end, (at) => distances.store(at, metric.distance(distances.load(at))));
        }),
    };
  };
}
