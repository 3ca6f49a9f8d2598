// The ways to bring a packet's targets to a collector.
import { times } from "../../core/numbers.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import type { Operand } from "../../engine/language/values.ts";
import { LEAF } from "./layout.ts";
import type { Collector, Packet, Scene } from "./packet.ts";

/** Sets aside its own memory, and returns the walk of one packet. */
export type Walk = (scene: Scene) => (packet: Packet, collector: Collector) => void;

/** Targets by their place in a cloud or a tile. */
export interface Shelf {
  coordinate(axis: Operand, place: Value): Value;
  row(place: Value): Value;
}

export function shelfOf({ scene: { targets }, cloud }: Packet): Shelf {
  const first = targets.firstSlot(cloud);
  return {
    coordinate: (axis, place) => targets.points.load(f`${targets.at(axis, first)} + ${place}`),
    row: (place) => targets.rows.load(f`${first} + ${place}`),
  };
}

/** Where axes are a loop, this many targets share each load of the queries. */
const BLOCK = 8;

/** Meets the leaf's worth of targets from `first`, or those of them before `count`. */
export function meetLeaf(
  packet: Packet,
  collector: Collector,
  shelf: Shelf,
  first: Value,
  count: Value,
): void {
  const { k, axes, metric } = packet.scene;
  const block = axes.fixed !== undefined || metric.kind.norm === "Lp" ? 1 : BLOCK;
  const meetBlock = (start: Value): void => {
    const places = times(block, (n) => f`${start} + ${n}`);
    const points = places.map((place) => (axis: Operand) => shelf.coordinate(axis, place));
    for (const [n, measure] of metric.measures(packet.point, points).entries()) {
      const row = shelf.row(places[n]);
      const counts = f`${n === 0 || f`${places[n]} < ${count}`} && ${packet.counts(row)}`;
      collector.note(collector.rank(f`${counts} ? ${measure} : Infinity`), row, places[n]);
    }
  };
  k.for(first, f`min(${first} + ${LEAF}, ${count})`, meetBlock, { step: block });
  collector.flush();
}

function eachLeaf({ k }: Scene, count: Value, body: (first: Value) => void): void {
  k.for(0, count, body, { step: LEAF });
}

/** Every target, straight from memory. */
export const bruteForce: Walk = (scene) => (packet, collector) => {
  const count = f`${packet.active} ? ${scene.targets.count(packet.cloud)} : 0`;
  collector.begin();
  eachLeaf(scene, count, (first) => meetLeaf(packet, collector, shelfOf(packet), first, count));
  collector.end();
};

/** Every target, through tiles that a workgroup loads together. All its packets must be of one cloud. */
export const tiledBruteForce: Walk = (scene) => {
  const { k, axes, targets, spec } = scene;
  const axisCount = axes.fixed as number;
  const tile = axisCount <= 8 ? 128 : 32;
  const [points, rows] = [k.groupArray(spec.dtype, tile * axisCount), k.groupArray("int32", tile)];
  const staged: Shelf = {
    coordinate: (axis, place) => points.load(f`${place} * ${axisCount} + ${axis}`),
    row: (place) => rows.load(place),
  };
  return (packet, collector) => {
    const [shelf, total] = [shelfOf(packet), targets.count(packet.cloud)];
    const meetTile = (start: Value): void => {
      const count = f`min(${tile}, ${total} - ${start})`;
      const stage = (place: Value): void => {
        axes.each((axis) =>
          points.store(f`${place} * ${axisCount} + ${axis}`, shelf.coordinate(axis, f`${start} + ${place}`)),
        );
        rows.store(place, shelf.row(f`${start} + ${place}`));
      };
      k.for(k.member, count, stage, { step: k.groupSize });
      k.barrier();
      eachLeaf(scene, count, (first) => meetLeaf(packet, collector, staged, first, count));
      k.barrier();
    };
    collector.begin();
    k.for(0, targets.slots, meetTile, { step: tile });
    collector.end();
  };
};

function matrixAt({ scene, item }: Packet, place: Value): Value {
  return f`(${item} * ${scene.targets.slots} + ${place}) * ${scene.k.lanes}`;
}

/** The first half of the naive method: keeps every measure. */
export function matrixWriter(packet: Packet, matrix: KernelArray): Collector {
  const nothing = (): void => undefined;
  return {
    tightens: false,
    begin: nothing,
    rank: (measure) => measure,
    wants: () => f`true`,
    note: (measure, _, place) => matrix.store(packet.scene.k.span(matrixAt(packet, place)), measure),
    flush: nothing,
    end: nothing,
  };
}

/** The second half: reads them back. */
export const throughMatrix: Walk = (scene) => {
  const { k } = scene;
  const matrix = scene.given.matrix as KernelArray;
  return (packet, collector) => {
    const count = f`${packet.active} ? ${scene.targets.count(packet.cloud)} : 0`;
    collector.begin();
    eachLeaf(scene, count, (first) => {
      k.for(first, f`min(${first} + ${LEAF}, ${count})`, (place) => {
        const measure = matrix.load(k.span(matrixAt(packet, place)));
        collector.note(collector.rank(measure), shelfOf(packet).row(place), place);
      });
      collector.flush();
    });
    collector.end();
  };
};
