// The direct method on cores. A task takes a band of rows of one face, piece by piece.
import type { Call } from "../../arrays/call.ts";
import { launch } from "../../arrays/launch.ts";
import { bytesOf } from "../../arrays/storage.ts";
import { PREFETCH_BYTES, STREAMING_BYTES } from "../../arrays/tuning.ts";
import { byteSize } from "../../core/dtypes.ts";
import { ceilDiv } from "../../core/numbers.ts";
import type { Launch } from "../../devices/backend.ts";
import { f } from "../../language/functions.ts";
import type { Value } from "../../language/ir.ts";
import { BAND, byRole, forBands, planBands } from "./banding.ts";
import { fillCells, fillLines, fillValues, forRows } from "./fills.ts";
import { Flush } from "./flush.ts";
import type { PadJob } from "./job.ts";
import { type Halo, ROLE } from "./pieces.ts";
import { LINE_BYTES, Mover } from "./runs.ts";
import { uploadTable } from "./tables.ts";

/** Spheres up to this size can be prefetched whole, each during the one before. */
const SMALL_SPHERE_BYTES = 4 * 2 ** 20;
const ROWS_AHEAD = 8;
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

function streamsTo(call: Call, { target }: PadJob): boolean {
  return call.backend.target.vectorBytes > 16 && bytesOf(target) > STREAMING_BYTES;
}

/** With the channels first. Streaming pays only for whole cache lines, so halos are put together in the cache first. */
async function planesLaunch(call: Call, job: PadJob): Promise<Launch> {
  const { halo, source, target } = job;
  const { size, cost, ...bands } = planBands(job);
  const { side, sourceSide, planes, rows } = bands;
  const itemBytes = byteSize(source.dtype);
  const [isAdjoint, inPlace] = [halo.direction === "adjoint", halo.direction === "refresh"];
  const stageLength = BAND.mostStagedBytes / Math.max(4, itemBytes);
  const staged =
    halo.direction === "forward" &&
    streamsTo(call, job) &&
    rows * side <= stageLength &&
    halo.nside * itemBytes >= 2 * LINE_BYTES;
  const isSmall = 12 * sourceSide ** 2 * itemBytes <= SMALL_SPHERE_BYTES;
  const ahead = isSmall ? sourceSide ** 2 * (planes > 1 ? 1 : 12) : rows * sourceSide;
  const line = LINE_BYTES / itemBytes;
  return launch(call, {
    name: `pad ${halo.direction}`,
    key: `planes ${staged}`,
    dtype: source.dtype,
    inputs: {
      ...{
        source: inPlace ? undefined : source,
        table: await uploadTable(call, halo, "direct"),
        ...bands,
        ahead,
      },
      pace: Math.ceil(line * (sourceSide / side) ** 2),
    },
    outputs: { target },
    size,
    cost,
    body(k, { target, source = target, table, ahead, pace, ...bands }) {
      const stage = staged ? k.privateArray(source.dtype, stageLength) : undefined;
      forBands(k, table, { ...bands, depth: 1 }, ({ start, count, sourceStart, forCuts }) => {
        forCuts(stage ? 0 : start, (cut) =>
          byRole(k, cut, halo, (role, arrival) => {
            // The adjoint reads each cell once, so it fetches only a few rows of the source ahead.
            const rowsAhead = f`${ROWS_AHEAD} * (abs(${cut.rowStep}) == 1 ? 2 * ${cut.columnStep} : ${cut.rowStep})`;
            const fetchRow = (at: Value): void => source.prefetch(f`${at} + ${rowsAhead}`);
            const mover = new Mover(k, {
              source,
              target: stage ?? target,
              arrival,
              onLine: isAdjoint ? fetchRow : undefined,
            });
            if (role !== "interior") (role === "halo" ? fillValues : fillLines)(mover, cut, bands.side);
            else if (!stage)
              forRows(k, cut, bands.side, 1, (to, from, length) => mover.run(to, from, length));
          }),
        );
        if (!stage) return;
        // Halos read here and there, so the next sphere is fetched in order, a share of a line for each that is sent.
        const next = k.variable(f`${sourceStart} + ${ahead}`);
        const flush = new Flush(k, stage, target, start, () => {
          source.prefetch(next);
          next.set(f`${next} + ${pace}`);
        });
        forCuts(0, (cut) =>
          k.if(f`${cut.role} == ${ROLE.interior}`, () => {
            forRows(k, cut, bands.side, 1, (to, from, length) => flush.passThrough(to, source, from, length));
            k.break();
          }),
        );
        flush.finish(count);
      });
    },
  });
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
