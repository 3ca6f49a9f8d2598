// The one kernel behind every method of `knn`: a walk, and a list of the best.

import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import { bits } from "../../engine/language/math/format.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import { convert } from "../../engine/language/values.ts";
import { descendTree } from "./descent.ts";
import { firstBeyond } from "./edge.ts";
import { LEAF } from "./layout.ts";
import { type Answers, arrayList, heapList, type List, precedes, registerList } from "./lists.ts";
import type { Collector, Packet, Scene, SceneSpec } from "./packet.ts";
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
}

type Intake = Pick<Collector, "note" | "flush">;

interface NearestArguments {
  /** Only targets nearer than this count. */
  readonly radius: Value | undefined;
  readonly count: Value;
  readonly missingDistance: Value;
  readonly missingIndex: Value;
  readonly distances: KernelArray;
  readonly indices: KernelArray;
}

export function findNearest(scene: Scene, spec: NearestSpec, args: NearestArguments): void {
  const { k } = scene;
  const { radius, missingDistance, missingIndex, distances, indices } = args;
  const walk = WALKS[spec.walk](scene);
  const limit = radius ? limitOf(scene, radius, spec.byRow) : convert(Infinity, spec.dtype);
  const answers: Answers = {
    distances,
    indices,
    count: spec.fixedCount ?? args.count,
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

function limitOf({ metric }: Scene, radius: Value, byRow: boolean): Value {
  const edge = firstBeyond(metric, radius);
  // PyTorch3D compares squares with the square of a ball's radius, which decides points on the boundary.
  return byRow ? metric.ifSquared(f`max(${edge}, ${radius} * ${radius})`, edge) : edge;
}

export function fillMatrix(scene: Scene, matrix: KernelArray): void {
  const walk = bruteForce(scene);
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
