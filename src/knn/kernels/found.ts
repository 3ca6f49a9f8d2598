// Distances to targets that are known only by their rows.

import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { unravel } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import type { Clouds } from "./layout.ts";
import type { Scene } from "./packet.ts";
import { shelfOf } from "./walks.ts";

/** Items are slots. Each row is told its place in its cloud. */
export function locateRows(k: Builder, of: Clouds, places: KernelArray, size: Value): void {
  k.items((slot) => {
    const [cloud, place] = unravel(slot, [of.clouds, of.slots]);
    k.if(f`${place} < ${of.count(cloud)}`, () =>
      places.store(f`${cloud} * ${size} + ${of.rows.load(slot)}`, place),
    );
  });
}

type Found = Record<"places" | "indices" | "distances", KernelArray> &
  Record<"size" | "count" | "missingIndex", Value>;

/** For packets of one query. */
export function measureFound(
  scene: Scene,
  { places, indices, distances, size, count, missingIndex }: Found,
): void {
  const { k, metric } = scene;
  scene.eachPacket((packet) =>
    packet.eachLane(packet.active, (_, query) =>
      k.for(f`${query} * ${count}`, f`(${query} + 1) * ${count}`, (at) => {
        const row = indices.load(at);
        const measureRow = (): void => {
          const place = places.load(f`${packet.cloud} * ${size} + ${row}`);
          const [measure] = metric.measures(packet.point, [
            (axis) => shelfOf(packet).coordinate(axis, place),
          ]);
          distances.store(at, metric.distance(measure));
        };
        k.if(f`${row} >= 0`, measureRow, () => indices.store(at, missingIndex));
      }),
    ),
  );
}
