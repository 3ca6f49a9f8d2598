// The direct method on cores. A task takes a band of rows of one face, piece by piece.

import { byteSize } from "../../core/dtypes.ts";
import { ceilDiv } from "../../core/numbers.ts";
import type { Call } from "../../engine/arrays/call.ts";
import type { Launch } from "../../engine/devices/backend.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import { launch } from "../../engine/memory/launch.ts";
import { PREFETCH_BYTES } from "../../engine/memory/tuning.ts";
import { byRole, forBands, planBands } from "./banding.ts";
import { fillCells } from "./fills.ts";
import { type PadJob, streamsTo } from "./job.ts";
import type { Halo } from "./pieces.ts";
import { planesLaunch } from "./planes.ts";
import { LINE_BYTES, Mover } from "./runs.ts";
import { uploadTable } from "./tables.ts";

/** Cells of at least this size can be written in any order at full speed. */
const SCATTERED_BYTES = 256;

export async function bandLaunches(call: Call, job: PadJob): Promise<Launch[]> {
  const { halo, channels, channelsLast, source } = job;
  if (!channelsLast) return [await planesLaunch(call, job)];
  if (halo.direction !== "forward" || channels * byteSize(source.dtype) < SCATTERED_BYTES)
    return [await cellsLaunch(call, job)];
  // A face of many channels is far larger than the caches, so each pixel is read once and sent wherever it goes.
  const along = (direction: Halo["direction"]): Promise<Launch> =>
    cellsLaunch(call, { ...job, halo: { ...halo, direction } });
  return [await along("scatter"), await along("diagonals")];
}

/** With the channels last. */
async function cellsLaunch(call: Call, job: PadJob): Promise<Launch> {
  const { halo, source, target, channels } = job;
  const { size, cost, ...bands } = planBands(job);
  const cellBytes = channels * byteSize(source.dtype);
  const scatters = halo.direction === "scatter";
  const stream =
    streamsTo(call, job) && cellBytes % LINE_BYTES === 0 && (scatters || halo.direction === "forward");
  return launch(call, {
    name: `pad ${halo.direction}`,
    key: `cells ${stream}`,
    dtype: source.dtype,
    inputs: {
      source,
      table: await uploadTable(call, halo, "direct"),
      ...bands,
      ahead: channels * ceilDiv(PREFETCH_BYTES, cellBytes),
    },
    outputs: { target },
    size,
    cost,
    body: (k, { source, target, table, ahead, ...bands }) =>
      forBands(k, table, bands, ({ start, forCuts }) =>
        forCuts(start, (cut) =>
          byRole(k, cut, halo, (role, arrival) => {
            const onLine = (at: Value): void =>
              source.prefetch(f`${at} + ${ahead} * ${scatters ? 1 : cut.columnStep}`);
            const mover = new Mover(k, {
              source,
              target,
              arrival,
              onLine,
              stream: stream && role !== "shared",
            });
            fillCells(k, cut, bands.side, f`${bands.depth}`, (here, there, count) =>
              scatters ? mover.run(there, here, count) : mover.run(here, there, count),
            );
          }),
        ),
      ),
  });
}
