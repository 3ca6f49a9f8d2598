// Counts or lists the targets within a radius.
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import { descendTree } from "./descent.ts";
import { type Entry, Heap } from "./heap.ts";
import { precedes, Shelves } from "./lists.ts";
import { type Collector, type Packet, Scene, type SceneSpec } from "./packet.ts";
import { bruteForce } from "./walks.ts";

export interface WithinSpec extends SceneSpec {
  readonly walk: "tree" | "brute";
  /** Each query has a limit of its own. */
  readonly perQuery: boolean;
  /** How to order each query's list, or undefined to count only. */
  readonly order: "index" | "distance" | undefined;
}

type Keeper = (
  packet: Packet,
  inside: (measure: Value) => Value,
) => Pick<Collector, "begin" | "note" | "takesWhole" | "end">;

export function findWithin(k: Builder, spec: WithinSpec): void {
  const scene = new Scene(k, spec);
  const walk = (spec.walk === "tree" ? descendTree : bruteForce)(scene);
  const limits = spec.perQuery ? k.input("limits", spec.dtype) : undefined;
  const common = k.uniform("limit", spec.dtype);
  const keep = spec.order ? listing(scene, spec.order) : counting(scene);
  scene.eachPacket((packet) => {
    let limit = common;
    if (limits) {
      const own = k.privateArray(spec.dtype, k.lanes);
      packet.eachLane(packet.active, (lane, query) => own.store(lane, limits.load(query)));
      limit = own.load(k.span(0));
    }
    const inside = (measure: Value): Value => f`${measure} <= ${limit}`;
    walk(packet, {
      tightens: false,
      rank: (measure) => measure,
      wants: inside,
      flush: () => undefined,
      ...keep(packet, inside),
    });
  });
}

function counting({ k, rowType, spec }: Scene): Keeper {
  const counts = k.output("counts", "int32");
  return (packet, inside) => {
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
        packet.eachLane(packet.active, (lane, query) => counts.store(query, lanes.load(lane)));
      },
    };
  };
}

/** The offsets come from counting with the same arithmetic, so each list fills its place exactly. */
function listing({ k, spec, metric }: Scene, order: "index" | "distance"): Keeper {
  const offsets = k.input("offsets", "int32");
  const [distances, indices] = [k.output("distances", spec.dtype), k.output("indices", "int32")];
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
