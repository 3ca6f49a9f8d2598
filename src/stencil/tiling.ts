// Chooses how many steps to fuse, and the tiles, by a rough model of their cost. No choice changes a result.
import { byteSize } from "../core/dtypes.ts";
import { ceilDiv, roundUp } from "../core/numbers.ts";
import { sizeOf } from "../core/shapes.ts";
import type { Grid } from "./grid.ts";
import { ringCount } from "./kernels/fused.ts";
import { firstPlaneAxisOf, sweepAxisOf } from "./kernels/tile.ts";
import type { Rule } from "./rule.ts";

/** What one core's rings may take: most of a second-level cache. */
const RING_BYTES = Number(process.env.RING ?? 512) * 1024;
const MOST_FUSED = 64;
/** Nanoseconds. */
const LONGEST_TILE = 8e6;

export interface Machine {
  readonly threads: number;
  readonly lanes: number;
  /** Cells in a trip of the inner loop. */
  readonly trip: number;
  /** Nanoseconds on one core to update a cell that is in the cache. */
  readonly cellCost: number;
  /** Nanoseconds on one core to bring a cell in and out. */
  readonly trafficCost: number;
}

export interface Tiling {
  readonly steps: number;
  /** For every axis: the number of tiles, the cells that each writes, and the stride within a plane. */
  readonly counts: readonly number[];
  readonly cores: readonly number[];
  readonly pitches: readonly number[];
  readonly depth: number;
  readonly planeSize: number;
  readonly lead: number;
  readonly scratchBytes: number;
  /** Nanoseconds on one core. */
  readonly tileCost: number;
  /** Nanoseconds for one step of the whole grid, on all threads. */
  readonly stepCost: number;
}

/** The cheapest tiling that fuses one of these numbers of steps, if any fits the cache. */
export function chooseTiling(
  grid: Grid,
  rule: Rule,
  machine: Machine,
  choices: readonly number[],
): Tiling | undefined {
  let best: Tiling | undefined;
  if (grid.layout.thin) return best;
  for (const steps of choices) {
    for (const tiling of tilingsFor(grid, rule, machine, steps))
      if (!best || tiling.stepCost < best.stepCost) best = tiling;
  }
  return best;
}

/** Numbers of steps worth trying: those that divide `steps` evenly into passes. */
export function fusionChoices(steps: number): number[] {
  const even = [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, MOST_FUSED].map((most) =>
    ceilDiv(steps, ceilDiv(steps, most)),
  );
  return [...new Set(even)].filter((fused) => fused > 1);
}

/** Cuts the plane's axes ever finer, always where it adds least overlap, and yields the first few cuts that fit. */
function* tilingsFor(grid: Grid, rule: Rule, machine: Machine, steps: number): Generator<Tiling> {
  const { layout, extents } = grid;
  const [sweep, firstPlaneAxis, last] = [sweepAxisOf(layout), firstPlaneAxisOf(layout), extents.length - 1];
  const cores = extents.map((extent, axis) => (axis < firstPlaneAxis && axis !== sweep ? 1 : extent));
  const finer = (axis: number): number => {
    const unit = axis === last ? machine.lanes : 1;
    const shorter = roundUp(ceilDiv(extents[axis], ceilDiv(extents[axis], 0.8 * cores[axis])), unit);
    return Math.max(unit, Math.min(shorter, roundUp(cores[axis], unit) - unit));
  };
  // Short rows make poor use of memory, which counts like overlap.
  const slack = (axis: number): number =>
    cores[axis] / (2 * steps * layout.axes[axis].radius + (axis === last ? 4 * machine.lanes : 0.5));

  for (let fitting = 0; fitting < 8; ) {
    const whole = measure(grid, rule, machine, steps, cores);
    if (whole.scratchBytes <= RING_BYTES) {
      fitting++;
      const bands = sweep < 0 ? 1 : ceilDiv(whole.tileCost, LONGEST_TILE);
      for (let more = 0; more < (sweep < 0 ? 1 : 2 * machine.threads); more++) {
        yield sweep < 0
          ? whole
          : measure(grid, rule, machine, steps, cores.with(sweep, ceilDiv(extents[sweep], bands + more)));
      }
    }
    const open = [...cores.keys()].filter((axis) => axis >= firstPlaneAxis && finer(axis) < cores[axis]);
    if (open.length === 0) return;
    const axis = open.reduce((a, b) => (slack(b) > slack(a) ? b : a));
    cores[axis] = finer(axis);
  }
}

function measure(
  { layout, extents }: Grid,
  rule: Rule,
  machine: Machine,
  steps: number,
  cores: readonly number[],
): Tiling {
  const { lanes, trip, threads } = machine;
  const [sweep, firstPlaneAxis, last] = [sweepAxisOf(layout), firstPlaneAxisOf(layout), extents.length - 1];
  const counts = cores.map((core, axis) => ceilDiv(extents[axis], core));
  const overlaps = layout.axes.map(({ radius, low }, axis) => {
    const open = counts[axis] > 1 || (axis === sweep && low === "wrap");
    return open ? 2 * steps * radius : 0;
  });

  const pitches = cores.map(() => 0);
  let size = 1;
  for (let axis = last; axis >= firstPlaneAxis; axis--) {
    const { radius } = layout.axes[axis];
    pitches[axis] = size;
    // A margin of one radius on each side, and as much again where a tile stretches to meet a boundary.
    size *= cores[axis] + overlaps[axis] + (overlaps[axis] > 0 ? 4 : 2) * radius;
    if (axis === last && size > 2 * lanes) size = roundUp(size, lanes);
  }
  const rowRadius = layout.axes[last].radius;
  const lead = roundUp(rowRadius, lanes) - rowRadius;
  // An odd number of cache lines, so that planes do not fall on the same cache sets.
  const line = 64 / byteSize(layout.dtype);
  const planeSize = (ceilDiv(lead + size + trip + 2 * rowRadius, line) | 1) * line;
  const depth = sweep < 0 ? 1 : (steps + 1) * layout.axes[sweep].radius + 1;

  const planes = sweep < 0 ? 1 : cores[sweep];
  const sweepOverlap = sweep < 0 ? 0 : overlaps[sweep];
  const shrinkage = firstPlaneAxis === last ? 0 : (overlaps[firstPlaneAxis] / 2) * pitches[firstPlaneAxis];
  const planeCost = (size - shrinkage) * machine.cellCost + PLANE_COST;
  const rowLength = cores[last] + overlaps[last];
  const traffic = size * machine.trafficCost + (size / rowLength) * ROW_COST;
  const tileCost = steps * (planes + sweepOverlap / 2) * planeCost + (planes + sweepOverlap) * traffic;
  return {
    steps,
    counts,
    cores: [...cores],
    pitches,
    depth,
    planeSize,
    lead,
    scratchBytes: ringCount(layout, rule) * (depth + 1) * planeSize * byteSize(layout.dtype),
    tileCost,
    stepCost: (ceilDiv(sizeOf(counts), threads) * tileCost) / steps,
  };
}

/** Nanoseconds to start on a plane in the cache, and on a row in memory. */
const PLANE_COST = 15;
const ROW_COST = 100;
