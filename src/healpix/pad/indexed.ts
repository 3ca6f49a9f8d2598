// The indexed method on cores: every cell looks its sources up.

import { byteSize } from "../../core/dtypes.ts";
import { times } from "../../core/numbers.ts";
import type { Call } from "../../engine/arrays/call.ts";
import type { Launch } from "../../engine/devices/backend.ts";
import { f } from "../../engine/language/functions.ts";
import { forRuns } from "../../engine/language/indexing.ts";
import type { Value } from "../../engine/language/ir.ts";
import { launch } from "../../engine/memory/launch.ts";
import { outgrowsCaches, type PadJob } from "./job.ts";
import { sidesOf } from "./pieces.ts";
import { ARRIVALS, LINE_BYTES, laterArrival, Mover } from "./runs.ts";
import { POSITION_SHIFT, type Source, sourceOfEntry, uploadTable } from "./tables.ts";

export async function indexedLaunch(call: Call, job: PadJob): Promise<Launch> {
  const { halo, source, target, spheres, channels, channelsLast } = job;
  const { side, sourceSide } = sidesOf(halo);
  const [planes, depth] = channelsLast ? [1, channels] : [channels, 1];
  const isAdjoint = halo.direction === "adjoint";
  const inLines = ((channelsLast ? depth : side ** 2) * byteSize(source.dtype)) % LINE_BYTES === 0;
  const stream = !isAdjoint && inLines && outgrowsCaches(job);
  return launch(call, {
    name: `pad ${halo.direction}, indexed`,
    key: `${channelsLast} ${stream}`,
    dtype: source.dtype,
    inputs: {
      source,
      table: await uploadTable(call, halo, "indexed"),
      cells: side ** 2,
      sourceCells: sourceSide ** 2,
      planes,
      depth,
    },
    outputs: { target },
    size: spheres * planes * 12 * side ** 2,
    cost: (0.6 + 0.3 * depth) * Math.max(1, (sourceSide / side) ** 2),
    body(k, { source, target, table, cells, sourceCells, planes, depth }) {
      const first = isAdjoint ? ARRIVALS.start : ARRIVALS.copy;
      const mover = new Mover(k, { source, target, arrival: first, stream });

      forRuns(
        k.begin,
        k.end,
        [cells, planes, f`index(12)`, cells],
        ([sphere, plane, face, begin], length) => {
          const planeOf = (of: Value): Value => f`(${sphere} * 12 + ${of}) * ${planes} + ${plane}`;
          const placeOf = ({ face, position }: Source): Value =>
            f`${planeOf(face)} * ${sourceCells} + ${position}`;
          const [base, end] = [f`${planeOf(face)} * ${cells}`, f`${begin} + ${length}`];
          const entriesFrom = (cell: Value): Value =>
            f`index(${table.load(f`${face} * ${cells} + ${cell}`)})`;
          const sourceAt = (entry: Value): Source => sourceOfEntry(table.load(entry));
          const forLater = (cell: Value, body: (later: Source) => void): void =>
            k.for(f`${entriesFrom(cell)} + 1`, entriesFrom(f`${cell} + 1`), (entry) => body(sourceAt(entry)));

          if (channelsLast) {
            k.for(begin, end, (cell) => {
              const to = f`(${base} + ${cell}) * ${depth}`;
              const from = (of: Value): Value => f`${placeOf(sourceAt(entriesFrom(of)))} * ${depth}`;
              const ahead = f`${from(f`min(${cell} + 2, ${cells} - 1)`)} - ${from(cell)}`;
              mover.with({ onLine: (at) => source.prefetch(f`${at} + ${ahead}`) }).run(to, from(cell), depth);
              forLater(cell, (later) =>
                mover
                  .with({ arrival: laterArrival(isAdjoint, later.isShared), stream: false })
                  .run(to, f`${placeOf(later)} * ${depth}`, depth),
              );
            });
            return;
          }

          const totalOf = (cell: Value): Value => {
            const total = k.variable(first(source.load(placeOf(sourceAt(entriesFrom(cell))))));
            forLater(cell, (later) =>
              total.set(
                laterArrival(isAdjoint, later.isShared)(source.load(placeOf(later)), () => total.get()),
              ),
            );
            return total.get();
          };
          const vectorAt = (cell: Value): void => {
            const [at, entry] = [k.span(f`${base} + ${cell}`), entriesFrom(cell)];
            const store = (values: Value): void => target.store(at, values, { stream });
            const gather = (): void => {
              const entries = table.load(k.span(entry));
              k.if(
                f`all(${entries} == ${k.lane(entries, 0)} + uint32(${k.laneIndex} << ${POSITION_SHIFT}))`,
                () => store(first(source.load(k.span(placeOf(sourceAt(entry)))))),
                () =>
                  store(
                    first(k.pack(times(k.lanes, (n) => source.load(placeOf(sourceAt(f`${entry} + ${n}`)))))),
                  ),
              );
            };
            k.if(f`${entriesFrom(f`${cell} + ${k.lanes}`)} == ${entry} + ${k.lanes}`, gather, () =>
              store(k.pack(times(k.lanes, (n) => totalOf(f`${cell} + ${n}`)))),
            );
          };
          const tail = f`${begin} + (${length} & ${-k.lanes})`;
          k.for(begin, tail, vectorAt, { step: k.lanes });
          k.for(tail, end, (cell) => target.store(f`${base} + ${cell}`, totalOf(cell)));
        },
      );
    },
  });
}
