// Chooses the tiles of a stage from a rough model of their cost. The choice never changes a result.

import { fail } from "../core/errors.ts";
import { ceilDiv, roundUp } from "../core/numbers.ts";
import { formatShape, type Shape, sizeOf } from "../core/shapes.ts";
import { formatBytes } from "../core/text.ts";
import type { Budget, JobStage } from "../tasks/plan.ts";
import { ENTRY_BYTES, PART_BYTES } from "../zarr/codecs/shard.ts";
import { grainOf } from "../zarr/copy.ts";
import { cellBytesOf } from "../zarr/metadata/data-types.ts";
import type { AnyView } from "../zarr/variables.ts";
import { windowShape } from "./tiles.ts";

export interface Reading {
  readonly view: AnyView;
  /** The sweep's axis for each of its own; by default the last ones. */
  readonly axes?: readonly number[];
  /** As if its chunks suited any tile. */
  readonly isRegrouped?: boolean;
}

/** A stage that goes over an array tile by tile. */
export interface Sweep {
  readonly name: string;
  readonly shape: Shape;
  /** Tiles are made of these. */
  readonly unit: Shape;
  readonly halo?: Shape;
  readonly reads: readonly Reading[];
  readonly writes: readonly AnyView[];
  /** Bytes for each cell of a window: in a lane, beside what is read into it, and on the device. */
  readonly extraBytes?: number;
  readonly deviceBytes?: number;
  /** Bytes whatever the tile. */
  readonly fixedBytes?: number;
  /** Nanoseconds for each cell of a window. */
  readonly work?: number;
}

export interface Tiling {
  readonly stage: JobStage & { readonly tile: Shape };
  readonly laneBytes: number;
  /** Nanoseconds on one core. */
  readonly cost: number;
}

/** Nanoseconds: for a task, for a chunk, and for a byte. */
const COST = { task: 3e6, chunk: 3e4, request: 5e5, plain: 0.4, decode: 1, encode: 3, remote: 4, fresh: 1 };
/** A codec's thread holds a chunk as stored, as decoded, and between two filters. */
export const CHUNKS_PER_THREAD = 3;
export const CODEC_SHARE = 1 / 8;
const MOST_LANE_BYTES = 2 ** 32 - 2 ** 22;
/** Past this a larger tile saves little, and an interruption loses more. */
const AMPLE_LANE_BYTES = 2 ** 28;

export function bytesPerCell({ type }: AnyView): number {
  return type.carrier ? cellBytesOf(type) : 64;
}

export function chunkBytesOf(view: AnyView): number {
  return view.stored.layout.usual.cells * bytesPerCell(view);
}

/** The shape of what is stored under one key, which only one task may write. */
export function unitOf({ stored }: AnyView): number[] {
  if (stored.layout.outerGrid.some(({ isRegular }) => !isRegular))
    fail("INVALID_ARGUMENT", "A job's output needs a regular grid of chunks.");
  return stored.layout.outerGrid.map(({ largestExtent }) => largestExtent);
}

function transferCost(view: AnyView, bytes: number, codec: number): number {
  const { store, metadata } = view.stored;
  const perByte =
    (metadata.chunk.stages.length > 0 ? codec : COST.plain) + (store.isRemote ? COST.remote : 0);
  return bytes * (perByte + (store.isRemote ? COST.request : COST.chunk) / chunkBytesOf(view));
}

/** The cells that a task wants of an array, and those of the chunks that it must decode for them. */
function cellsRead(
  { view, axes, isRegrouped }: Reading,
  { shape, halo = [] }: Sweep,
  tile: Shape,
): [number, number] {
  const window = windowShape(shape, tile, halo);
  let [wanted, decoded] = [1, 1];
  grainOf(view).forEach((grain, own) => {
    if (view.shape[own] === 1) return;
    const axis = axes?.[own] ?? own + shape.length - view.shape.length;
    const around =
      tile[axis] % grain === 0 ? tile[axis] + 2 * roundUp(halo[axis] ?? 0, grain) : window[axis] + grain;
    wanted *= window[axis];
    decoded *= isRegrouped ? window[axis] : Math.min(around, roundUp(shape[axis], grain));
  });
  return [wanted, decoded];
}

function assess(sweep: Sweep, tile: Shape, lanes: number, budget: Budget): Tiling {
  const {
    name,
    shape,
    halo,
    reads,
    writes,
    extraBytes = 0,
    deviceBytes = 0,
    fixedBytes = 0,
    work = 0,
  } = sweep;
  const tasks = sizeOf(shape.map((length, axis) => ceilDiv(length, tile[axis])));
  const cells = sizeOf(windowShape(shape, tile, halo));
  let [laneBytes, passing, readBytes, each] = [cells * extraBytes, 0, 0, COST.task + cells * work];
  for (const reading of reads) {
    const { view } = reading;
    const [wanted, decoded] = cellsRead(reading, sweep, tile).map((count) => count * bytesPerCell(view));
    laneBytes += wanted;
    readBytes += tasks * decoded;
    each += transferCost(view, decoded, COST.decode);
    // Packed values are read into memory of their own, which the collector frees when it likes.
    if (view.decoding && view.dtype !== view.stored.metadata.chunk.type.dtype) passing += wanted;
    if (view.stored.metadata.shards.length > 0) passing += view.stored.layout.chunksPerKey * ENTRY_BYTES;
  }
  let writtenBytes = 0;
  for (const view of writes) {
    writtenBytes += view.size * bytesPerCell(view);
    each += transferCost(view, (view.size * bytesPerCell(view)) / Math.max(1, tasks), COST.encode);
    if (view.stored.metadata.shards.length > 0)
      passing += 2 * sizeOf(unitOf(view)) * bytesPerCell(view) + view.stored.layout.chunksPerKey * PART_BYTES;
  }
  const thread =
    CHUNKS_PER_THREAD * Math.max(...[...reads.map(({ view }) => view), ...writes].map(chunkBytesOf));
  const codecs = Math.max(thread, Math.min(CODEC_SHARE * budget.memory, 16 * thread));
  const held = Math.min(lanes, Math.max(1, tasks));
  const memory = Math.ceil(held * (laneBytes + passing) + cells * deviceBytes + fixedBytes + codecs);
  // At a stage's start and end some lanes have nothing to do.
  const cost = each * (tasks + (budget.workers * lanes) / 4) + budget.workers * memory * COST.fresh;
  return {
    stage: { name, tasks, tile, halo, readBytes, writtenBytes, memory, lanes: held },
    laneBytes,
    cost,
  };
}

/** A larger extent, in whole chunks of the input where it can be, and no larger than its count of tiles needs. */
function grow(extent: number, unit: number, grain: number, length: number): number {
  const wanted = roundUp(Math.max(extent + 1, 1.2 * extent), unit);
  const step = grain % unit === 0 && wanted > grain / 2 ? grain : unit;
  const count = Math.max(1, Math.min(ceilDiv(length, roundUp(wanted, step)), ceilDiv(length, extent) - 1));
  return Math.min(length, Math.max(roundUp(length / count, step), roundUp(extent + 1, step)));
}

function smallestTile({ shape, unit }: Sweep): number[] {
  return shape.map((length, axis) => Math.max(1, Math.min(length, unit[axis])));
}

/** Undefined if not even one unit fits. */
export function findTiling(sweep: Sweep, budget: Budget): Tiling | undefined {
  const { shape, unit, reads } = sweep;
  const grain = reads[0].view.shape.length === shape.length ? grainOf(reads[0].view) : unit;
  for (const lanes of [2, 1]) {
    const fits = ({ stage, laneBytes }: Tiling): boolean =>
      stage.memory <= budget.memory && laneBytes <= MOST_LANE_BYTES;
    let best = assess(sweep, smallestTile(sweep), lanes, budget);
    if (!fits(best)) continue;
    for (let last: Tiling | undefined = best; last; ) {
      if (last.cost < best.cost) best = last;
      const { tile }: Tiling["stage"] = last.stage;
      // Among equals the later axis grows, which keeps runs of memory long.
      [last] = [...shape.keys()]
        .filter((axis) => tile[axis] < shape[axis])
        .reverse()
        .map((axis) => tile.with(axis, grow(tile[axis], unit[axis], grain[axis], shape[axis])))
        .map((larger) => assess(sweep, larger, lanes, budget))
        .filter((each) => fits(each) && each.laneBytes <= AMPLE_LANE_BYTES)
        .sort((a, b) => a.cost - b.cost);
    }
    return best;
  }
  return undefined;
}

export function refuseBudget(budget: Budget, least: number, what: string, advice = ""): never {
  // Codecs take a share of any budget.
  const enough = Math.ceil(least / (1 - CODEC_SHARE) / 2 ** 20);
  return fail(
    "OUT_OF_MEMORY",
    `The memory budget of ${formatBytes(budget.memory)} is too small for ${what}. Give at least ${enough}MiB${advice}.`,
  );
}

export function chooseTiling(sweep: Sweep, budget: Budget, what = "one chunk"): Tiling {
  const tiling = findTiling(sweep, budget);
  if (tiling) return tiling;
  const { stage, laneBytes } = assess(sweep, smallestTile(sweep), 1, budget);
  const smallest = `${what} of ${formatShape(stage.tile)}`;
  if (laneBytes > MOST_LANE_BYTES)
    fail("LIMIT_EXCEEDED", `A task holds at most 4 GiB, but ${smallest} takes ${formatBytes(laneBytes)}.`);
  return refuseBudget(budget, stage.memory, smallest, ", or choose smaller chunks");
}
