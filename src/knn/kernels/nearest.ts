// The one kernel behind every method of `knn`: a walk, and a list of the best.
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import { bits } from "../../engine/language/math/format.ts";
import { convert } from "../../engine/language/values.ts";
import { descendTree } from "./descent.ts";
import { firstBeyond } from "./edge.ts";
import { LEAF } from "./layout.ts";
import { type Answers, arrayList, heapList, type List, precedes, registerList } from "./lists.ts";
import { type Collector, type Packet, Scene, type SceneSpec } from "./packet.ts";
import { bruteForce, matrixWriter, throughMatrix, tiledBruteForce } from "./walks.ts";

const WALKS = { tree: descendTree, brute: bruteForce, tiled: tiledBruteForce, matrix: throughMatrix };
const LISTS = { registers: registerList, array: arrayList, heap: heapList };

export interface NearestSpec extends SceneSpec {
  readonly walk: keyof typeof WALKS;
  readonly list: keyof typeof LISTS;
  /** K, unless the list is a heap. */
  readonly fixedCount: number | undefined;
  /** Every target within the limit ranks alike, so that the lowest rows win. No distances are found. */
  readonly byRow: boolean;
  /** Only targets nearer than a radius count. */
  readonly isBounded: boolean;
}

type Intake = Pick<Collector, "note" | "flush">;

export function findNearest(k: Builder, spec: NearestSpec): void {
  const scene = new Scene(k, spec);
  const walk = WALKS[spec.walk](scene);
  const limit = spec.isBounded ? limitOf(scene, spec) : convert(Infinity, spec.dtype);
  const [missingDistance, missingIndex] = [
    k.uniform("missing distance", spec.dtype),
    k.uniform("missing index", "int32"),
  ];
  const answers: Answers = {
    distances: k.output("distances", spec.dtype),
    indices: k.output("indices", "int32"),
    count: spec.fixedCount ?? k.uniform("count", "index"),
    present: ([rank, row]) => [
      f`${row} < 0 ? ${missingDistance} : ${scene.metric.distance(rank)}`,
      f`${row} < 0 ? ${missingIndex} : ${row}`,
    ],
  };

  scene.eachPacket((packet) => {
    const list = LISTS[spec.list](packet, answers);
    const intake =
      spec.fixedCount === 1 ? keepingBest : k.lanes > 1 || spec.fixedAxes === undefined ? queueing : direct;
    walk(packet, {
      tightens: !spec.byRow,
      begin: () => list.clear(limit),
      rank: (measure) => (spec.byRow ? f`${measure} < ${limit} ? 0 : ${limit}` : measure),
      wants: (rank, row) => precedes([rank, row], list.last()),
      ...intake(packet, list),
      end: list.write,
    });
  });
}

function limitOf({ k, metric }: Scene, { dtype, byRow }: NearestSpec): Value {
  const radius = k.uniform("radius", dtype);
  const edge = firstBeyond(metric, radius);
  // PyTorch3D compares squares with the square of a ball's radius, which decides points on the boundary.
  return byRow ? metric.ifSquared(f`max(${edge}, ${radius} * ${radius})`, edge) : edge;
}

export function fillMatrix(k: Builder, spec: SceneSpec): void {
  const scene = new Scene(k, spec);
  const [walk, matrix] = [bruteForce(scene), k.output("matrix", spec.dtype)];
  scene.eachPacket((packet) => walk(packet, matrixWriter(packet, matrix)));
}

function direct(packet: Packet, list: List): Intake {
  const { k, rowType } = packet.scene;
  return {
    note(rank, row) {
      const entry = [rank, convert(row, rowType)];
      k.if(packet.lanesWhere(precedes(entry, list.last())), () => list.insert(entry));
    },
    flush: () => undefined,
  };
}

/** Whether some lane wants a target is hard to predict, so those wanted are queued without a branch. */
function queueing(packet: Packet, list: List): Intake {
  const { k, spec, rowType } = packet.scene;
  const [ranks, rows] = [k.privateArray(spec.dtype, LEAF * k.lanes), k.privateArray(rowType, LEAF)];
  const queued = k.variable(0);
  return {
    note(rank, row) {
      ranks.store(k.span(f`${queued} * ${k.lanes}`), rank);
      rows.store(queued, row);
      queued.set(f`${queued} + (${packet.lanesWhere(f`${bits(rank)} <= ${bits(list.last()[0])}`)} != 0)`);
    },
    flush() {
      k.for(0, queued, (n) => list.insert([ranks.load(k.span(f`${n} * ${k.lanes}`)), k.splat(rows.load(n))]));
      queued.set(0);
    },
  };
}

/** For K = 1. Rows ascend between flushes, so a running minimum settles ties too. */
function keepingBest(packet: Packet, list: List): Intake {
  const { k, spec, rowType } = packet.scene;
  const none = (): Value => k.splat(convert(Infinity, spec.dtype));
  const [best, bestRow] = [k.variable(none()), k.variable(k.splat(0), rowType)];
  return {
    note(rank, row) {
      bestRow.set(f`${bits(rank)} < ${bits(best.get())} ? ${row} : ${bestRow}`);
      best.set(f`least(${best}, ${rank})`);
    },
    flush() {
      list.insert([best.get(), bestRow.get()]);
      best.set(none());
    },
  };
}
