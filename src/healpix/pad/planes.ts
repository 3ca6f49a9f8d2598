// The direct method on cores, with the channels first.

import { byteSize } from "../../core/dtypes.ts";
import { sizeOf } from "../../core/shapes.ts";
import type { Call } from "../../engine/arrays/call.ts";
import type { Launch } from "../../engine/devices/backend.ts";
import type { Builder } from "../../engine/language/builder.ts";
import { f } from "../../engine/language/functions.ts";
import type { Value } from "../../engine/language/ir.ts";
import type { KernelArray } from "../../engine/language/memory.ts";
import { launch } from "../../engine/memory/launch.ts";
import { PREFETCH_BYTES } from "../../engine/memory/tuning.ts";
import { type Ahead, prefetching, touching } from "./ahead.ts";
import type { Band } from "./banding.ts";
import { BAND, byRole, forBands, planBands } from "./banding.ts";
import { fillLines, fillValues, forRows } from "./fills.ts";
import { Flush } from "./flush.ts";
import { outgrowsCaches, type PadJob, streamsTo } from "./job.ts";
import { type Halo, ROLE, sidesOf } from "./pieces.ts";
import { LINE_BYTES, Mover } from "./runs.ts";
import { uploadTable } from "./tables.ts";

/** Spheres up to this size can be prefetched whole, each during the one before. */
const SMALL_SPHERE_BYTES = 4 * 2 ** 20;
const ROWS_AHEAD = 8;

/** How far ahead the source is fetched. Wide halos read much of their sphere out of order, so it is the next sphere. */
function distanceAhead({ halo, source, channels }: PadJob, rows: number): number {
  const [{ sourceSide }, itemBytes] = [sidesOf(halo), byteSize(source.dtype)];
  if (2 * halo.padding * itemBytes < LINE_BYTES) return PREFETCH_BYTES / itemBytes;
  const isSmall = 12 * sourceSide ** 2 * itemBytes <= SMALL_SPHERE_BYTES;
  return isSmall ? sourceSide ** 2 * (channels > 1 ? 1 : 12) : rows * sourceSide;
}

export async function planesLaunch(call: Call, job: PadJob): Promise<Launch> {
  const { halo, source, target } = job;
  const { size, cost, ...bands } = planBands(job);
  const { side, sourceSide, rows } = bands;
  const itemBytes = byteSize(source.dtype);
  const stageLength = BAND.mostStagedBytes / Math.max(4, itemBytes);
  const isForward = halo.direction === "forward";
  // Streaming pays only for whole cache lines, so halos are put together in the cache first.
  const stages =
    isForward &&
    streamsTo(call, job) &&
    rows * side <= stageLength &&
    halo.nside * itemBytes >= 2 * LINE_BYTES;
  const touches = isForward && outgrowsCaches(job) && !streamsTo(call, job);
  return launch(call, {
    name: `pad ${halo.direction}`,
    key: `planes ${stages} ${touches}`,
    dtype: source.dtype,
    inputs: {
      source: halo.direction === "refresh" ? undefined : source,
      table: await uploadTable(call, halo, "direct"),
      ...bands,
      distance: distanceAhead(job, rows),
      pace: Math.ceil((LINE_BYTES / itemBytes) * (sourceSide / side) ** 2),
      length: sizeOf(target.shape),
    },
    outputs: { target },
    size,
    cost,
    body(k, { target, source = target, table, distance, pace, length, ...bands }) {
      const stage = stages ? k.privateArray(source.dtype, stageLength) : undefined;
      forBands(k, table, { ...bands, depth: 1 }, (band) => {
        const work = { k, halo, band, side: bands.side, source, target };
        const [laterSource, nextBand] = [
          f`${band.sourceStart} + ${distance}`,
          f`${band.start} + ${band.count}`,
        ];
        if (stage) fillThroughStage(work, stage, laterSource, pace);
        else if (touches)
          touching(k, target, f`min(${nextBand}, ${length} - ${band.count})`, (ahead) => fill(work, ahead));
        else fill(work, halo.direction === "adjoint" ? prefetching(k, source, laterSource) : undefined);
      });
    },
  });
}

interface Work {
  readonly k: Builder;
  readonly halo: Halo;
  readonly band: Band;
  readonly side: Value;
  readonly source: KernelArray;
  readonly target: KernelArray;
}

function fill({ k, halo, band, side, source, target }: Work, onMoved: Ahead | undefined): void {
  band.forCuts(band.start, (cut) =>
    byRole(k, cut, halo, (role, arrival) => {
      const rowsAhead = f`${ROWS_AHEAD} * (abs(${cut.rowStep}) == 1 ? 2 * ${cut.columnStep} : ${cut.rowStep})`;
      const fetchRow = (at: Value): void => source.prefetch(f`${at} + ${rowsAhead}`);
      const onLine = halo.direction === "adjoint" ? fetchRow : undefined;
      const mover = new Mover(k, { source, target, arrival, onLine, onMoved });
      if (role === "interior") forRows(k, cut, side, 1, (to, from, count) => mover.run(to, from, count));
      else (role === "halo" ? fillValues : fillLines)(mover, cut, side);
    }),
  );
}

/** For each line that is sent, `pace` values of the source are fetched, from `later` on. */
function fillThroughStage(
  { k, halo, band, side, source, target }: Work,
  stage: KernelArray,
  later: Value,
  pace: Value,
): void {
  band.forCuts(0, (cut) =>
    byRole(k, cut, halo, (role, arrival) => {
      const mover = new Mover(k, { source, target: stage, arrival });
      if (role !== "interior") (role === "halo" ? fillValues : fillLines)(mover, cut, side);
    }),
  );
  const next = k.variable(later);
  const flush = new Flush(k, stage, target, band.start, () => {
    source.prefetch(next);
    next.set(f`${next} + ${pace}`);
  });
  band.forCuts(0, (cut) =>
    k.if(f`${cut.role} == ${ROLE.interior}`, () => {
      forRows(k, cut, side, 1, (to, from, count) => flush.passThrough(to, source, from, count));
      k.break();
    }),
  );
  flush.finish(band.count);
}
