// The direct method on cores. A task takes a band of rows of one face, piece by piece.
import type { Call } from "../../arrays/call.ts";
import { bytesOf } from "../../arrays/storage.ts";
import { PREFETCH_BYTES, STREAMING_BYTES } from "../../arrays/tuning.ts";
import { byteSize } from "../../core/dtypes.ts";
import { ceilDiv, clamp } from "../../core/numbers.ts";
import type { Launch } from "../../devices/backend.ts";
import { launch } from "../../jagged/launch.ts";
import type { Builder } from "../../language/builder.ts";
import { f } from "../../language/functions.ts";
import { unravel } from "../../language/indexing.ts";
import type { Value } from "../../language/ir.ts";
import type { KernelArray } from "../../language/memory.ts";
import { type Cut, fillCells, fillLines, fillValues, forRows } from "./fills.ts";
import { Flush } from "./flush.ts";
import type { PadJob } from "./job.ts";
import { type Halo, ROLE, sidesOf } from "./pieces.ts";
import { ARRIVALS, type Arrival, LINE_BYTES, Mover } from "./runs.ts";
import { forPieces, uploadTable } from "./tables.ts";

/** A band fits the first-level cache, unless that leaves it too few rows to transpose. */
const BAND = { bytes: 16 * 1024, leastRows: 16, mostStagedBytes: 192 * 1024 };
/** Spheres up to this size can be prefetched whole, each during the one before. */
const SMALL_SPHERE_BYTES = 4 * 2 ** 20;
/** Cells of at least this size can be written in any order at full speed. */
const SCATTERED_BYTES = 256;

/** The kernel's arguments that place a band. A face has `planes` of cells, and a cell has `depth` values. */
type Bands<T> = Readonly<Record<"side" | "sourceSide" | "planes" | "rows" | "bands", T>> & {
  readonly depth: T | 1;
};

/** Where a band's values begin, and how many there are. */
interface Band {
  readonly start: Value;
  readonly count: Value;
  /** The same share of the same face of the source. */
  readonly sourceStart: Value;
  /** Cuts count from `origin`, in place of `start`. */
  forCuts(origin: Value | 0, body: (cut: Cut) => void): void;
}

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

function planBands({
  halo,
  source,
  spheres,
  channels,
  channelsLast,
}: PadJob): Bands<number> & { size: number; cost: number } {
  const { side, sourceSide } = sidesOf(halo);
  const [planes, depth] = channelsLast ? [1, channels] : [channels, 1];
  const cellBytes = depth * byteSize(source.dtype);
  const isSparse = halo.direction === "refresh" || halo.direction === "diagonals";
  const fitting = 2 ** Math.floor(Math.log2(BAND.bytes / (side * cellBytes)));
  const rows = clamp(isSparse ? 64 : fitting, channelsLast ? 1 : BAND.leastRows, side);
  const bands = ceilDiv(side, rows);
  const traffic = isSparse
    ? 4 * side * halo.padding * Math.max(LINE_BYTES, cellBytes / side)
    : (side ** 2 + sourceSide ** 2) * cellBytes;
  return {
    side,
    sourceSide,
    planes,
    depth,
    rows,
    bands,
    size: spheres * planes * 12 * bands,
    cost: 40 + traffic / bands / 20,
  };
}

/** All faces of one channel go in a row, so that halos read what is still in the cache. */
function forBands(
  k: Builder,
  table: KernelArray,
  { side, sourceSide, planes, depth, rows, bands }: Bands<Value>,
  body: (band: Band) => void,
): void {
  k.items((item) => {
    const [sphere, plane, face, band] = unravel(item, [0, planes, 12, bands]);
    const planeOf = (of: Value): Value => f`(${sphere} * 12 + ${of}) * ${planes} + ${plane}`;
    const top = f`${band} * ${rows}`;
    const bottom = f`min(${side}, ${top} + ${rows})`;
    const forCuts: Band["forCuts"] = (origin, visit) =>
      forPieces(k, table, face, (piece) => {
        const skipped = f`max(0, ${top} - ${piece.top})`;
        const height = f`min(${piece.height}, ${bottom} - ${piece.top}) - ${skipped}`;
        k.if(f`${height} > 0`, () => {
          const indent = f`${skipped} * ${piece.lean}`;
          const cell = f`(${piece.top} + ${skipped} - ${top}) * ${side} + ${piece.left} + ${indent}`;
          const position = f`${piece.origin} + ${skipped} * ${piece.rowStep} + ${indent} * ${piece.columnStep}`;
          visit({
            ...piece,
            height,
            width: f`${piece.width} + ${skipped} * ${piece.growth}`,
            to: f`${origin} + ${cell} * ${depth}`,
            from: f`(${planeOf(piece.sourceFace)} * ${sourceSide} * ${sourceSide} + ${position}) * ${depth}`,
          });
        });
      });
    body({
      start: f`(${planeOf(face)} * ${side} + ${top}) * ${side} * ${depth}`,
      count: f`(${bottom} - ${top}) * ${side} * ${depth}`,
      sourceStart: f`(${planeOf(face)} * ${sourceSide} + div(${top} * ${sourceSide}, ${side})) * ${sourceSide} * ${depth}`,
      forCuts,
    });
  });
}

/** Branches on a cut's role, to the way that its values arrive. */
function byRole(
  k: Builder,
  { role }: Cut,
  { direction }: Halo,
  fill: (role: keyof typeof ROLE, arrival: Arrival) => void,
): void {
  const { copy, average, start, add, addHalf } = ARRIVALS;
  const [interior, halo, shared] = direction === "adjoint" ? [start, add, addHalf] : [copy, copy, average];
  k.if(
    f`${role} == ${ROLE.interior}`,
    () => fill("interior", interior),
    () =>
      k.if(
        f`${role} == ${ROLE.halo}`,
        () => fill("halo", halo),
        () => fill("shared", shared),
      ),
  );
}

function streamsTo(call: Call, { target }: PadJob): boolean {
  return call.backend.target.vectorBytes > 16 && bytesOf(target) > STREAMING_BYTES;
}

/** With the channels first. Streaming pays only for whole cache lines, so a band is put together in the cache first. */
async function planesLaunch(call: Call, job: PadJob): Promise<Launch> {
  const { halo, source, target } = job;
  const { size, cost, ...bands } = planBands(job);
  const { side, sourceSide, planes, rows } = bands;
  const itemBytes = byteSize(source.dtype);
  const [isAdjoint, inPlace] = [halo.direction === "adjoint", halo.direction === "refresh"];
  const stageLength = BAND.mostStagedBytes / Math.max(4, itemBytes);
  const staged =
    streamsTo(call, job) &&
    !inPlace &&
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
      pace: Math.min(line, Math.ceil(line * (sourceSide / side) ** 2)),
    },
    outputs: { target },
    size,
    cost,
    body(k, { target, source = target, table, ahead, pace, ...bands }) {
      const stage = staged ? k.privateArray(source.dtype, stageLength) : undefined;
      forBands(k, table, { ...bands, depth: 1 }, ({ start, count, sourceStart, forCuts }) => {
        // Pieces read here and there, so a later band's share is fetched in order, a line for each that moves.
        const next = k.variable(f`${sourceStart} + ${ahead}`);
        const onLine = (): void => {
          source.prefetch(next);
          next.set(f`${next} + ${pace}`);
        };
        const defers = stage && !isAdjoint;
        forCuts(stage ? 0 : start, (cut) =>
          byRole(k, cut, halo, (role, arrival) => {
            const mover = new Mover(k, {
              source,
              target: stage ?? target,
              arrival,
              onLine: defers ? undefined : onLine,
            });
            if (role !== "interior") (role === "halo" ? fillValues : fillLines)(mover, cut, bands.side);
            else if (!defers)
              forRows(k, cut, bands.side, 1, (to, from, length) => mover.run(to, from, length));
          }),
        );
        if (!stage) return;
        const flush = new Flush(k, stage, target, start, defers ? onLine : undefined);
        if (defers) {
          forCuts(0, (cut) =>
            k.if(f`${cut.role} == ${ROLE.interior}`, () => {
              forRows(k, cut, bands.side, 1, (to, from, length) =>
                flush.passThrough(to, source, from, length),
              );
              k.break();
            }),
          );
        }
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
