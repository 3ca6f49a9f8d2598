// Distances to targets that are known only by their rows.
import type { FloatType } from "../../core/dtypes.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import { unravel } from "../../engine/language/indexing.ts";
import { Axes, Clouds } from "./layout.ts";
import { Scene, type SceneSpec } from "./packet.ts";
import { shelfOf } from "./walks.ts";

/** Items are slots. Each row is told its place in its cloud. */
export function locateRows(k: Builder, dtype: FloatType): void {
  const of = new Clouds(k, "target", dtype, new Axes(k, undefined));
  const [places, size] = [k.output("places", "int32"), k.uniform("size", "index")];
  k.items((slot) => {
    const [cloud, place] = unravel(slot, [of.clouds, of.slots]);
    k.if(f`${place} < ${of.count(cloud)}`, () =>
      places.store(f`${cloud} * ${size} + ${of.rows.load(slot)}`, place),
    );
  });
}

/** For packets of one query. */
export function measureFound(k: Builder, spec: SceneSpec): void {
  const scene = new Scene(k, spec);
  const [{ metric }, size] = [scene, k.uniform("size", "index")];
  const [places, indices] = [k.input("places", "int32"), k.output("indices", "int32")];
  const missingIndex = k.uniform("missing index", "int32");
  const [distances, count] = [k.output("distances", spec.dtype), k.uniform("count", "index")];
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
