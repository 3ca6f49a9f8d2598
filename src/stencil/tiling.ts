// Chooses how many steps to fuse, and the tiles, by a rough model of their cost. No choice changes a result.
import { byteSize } from "../core/dtypes.ts";
import { ceilDiv, roundUp } from "../core/numbers.ts";
import { sizeOf } from "../core/shapes.ts";
import type { Grid, Layout } from "./grid.ts";
import { ringCount } from "./kernels/rings.ts";
import { firstPlaneAxisOf, sweepAxisOf } from "./kernels/tile.ts";
import type { Rule } from "./rule.ts";

/** What one core's rings may take: half a second-level cache, or else a share of the third level, which is slower. */
const [NEAR_BYTES, FAR_BYTES] = [512 * 1024, 3 * 2 ** 20];
/** For all threads together. */
const MOST_SCRATCH_BYTES = 64 * 2 ** 20;
const MOST_FUSED = 64;
/** What one slab may touch and stay in the first-level cache. */
const SLAB_BYTES = 48 * 1024;

// Nanoseconds: for a task, to start on a plane in the cache, to start on a row in memory, and for a byte of the rings.
const LONGEST_TILE = 16e6;
const PLANE_COST = 15;
const ROW_COST = 100;
const [NEAR_BYTE_COST, FAR_BYTE_COST] = [0.0025, 0.009];

export interface Machine {
  readonly threads: number;
  readonly lanes: number;
  /** Planes that a wave takes at once. */
  readonly slab: number;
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

/** Cuts the plane's axes ever finer, always where it adds least overlap, and yields the cuts that fit. */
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

  const room = Math.min(FAR_BYTES, Math.max(NEAR_BYTES, MOST_SCRATCH_BYTES / machine.threads));

  for (let near = 0; near < 6; ) {
    const whole = measure(grid, rule, machine, steps, cores);
    if (whole.scratchBytes <= NEAR_BYTES) near++;
    if (whole.scratchBytes <= room && sweep < 0) yield whole;
    else if (whole.scratchBytes <= room) {
      for (const bands of bandCounts(whole, machine.threads)) {
        yield measure(grid, rule, machine, steps, cores.with(sweep, ceilDiv(extents[sweep], bands)));
      }
    }
    const open = [...cores.keys()].filter((axis) => axis >= firstPlaneAxis && finer(axis) < cores[axis]);
    if (open.length === 0) return;
    const axis = open.reduce((a, b) => (slack(b) > slack(a) ? b : a));
    cores[axis] = finer(axis);
  }
}

/** Ways to cut the sweep axis that keep tasks short, and give each thread as many. */
function bandCounts({ counts, tileCost }: Tiling, threads: number): Set<number> {
  const [columns, least] = [sizeOf(counts), ceilDiv(tileCost, LONGEST_TILE)];
  const rounds = ceilDiv(least * columns, threads);
  return new Set([
    least,
    least + 1,
    ...[rounds, rounds + 1].map((each) => Math.floor((each * threads) / columns)),
  ]);
}

function measure(grid: Grid, rule: Rule, machine: Machine, steps: number, cores: readonly number[]): Tiling {
  const { layout, extents } = grid;
  const [sweep, firstPlaneAxis, last] = [sweepAxisOf(layout), firstPlaneAxisOf(layout), extents.length - 1];
  const counts = cores.map((core, axis) => ceilDiv(extents[axis], core));
  const overlaps = layout.axes.map(({ radius, low }, axis) => {
    const open = counts[axis] > 1 || (axis === sweep && low === "wrap");
    return open ? 2 * steps * radius : 0;
  });
  const { cells, ...plane } = layOutPlane(layout, machine, cores, overlaps);
  const depth = sweep < 0 ? 1 : (steps + 1) * layout.axes[sweep].radius + machine.slab;
  const rings = ringCount(layout, rule) * byteSize(layout.dtype);
  const scratchBytes = rings * depth * plane.planeSize;

  const [planes, sweepOverlap] = sweep < 0 ? [1, 0] : [cores[sweep], overlaps[sweep]];
  const shrinkage =
    firstPlaneAxis === last ? 0 : (overlaps[firstPlaneAxis] / 2) * plane.pitches[firstPlaneAxis];
  const slabBytes = rings * (machine.slab + 2) * plane.planeSize;
  const byteCost = scratchBytes > NEAR_BYTES ? FAR_BYTE_COST : slabBytes > SLAB_BYTES ? NEAR_BYTE_COST : 0;
  const cellCost = machine.cellCost + rings * byteCost;
  const planeCost = (cells - shrinkage) * cellCost + PLANE_COST;
  // Copying in and out is slower than a single step's streams.
  const traffic = 1.6 * cells * machine.trafficCost + (cells / (cores[last] + overlaps[last])) * ROW_COST;
  const tileCost = steps * (planes + sweepOverlap / 2) * planeCost + (planes + sweepOverlap) * traffic;
  const stepCost = (ceilDiv(sizeOf(counts), machine.threads) * tileCost) / steps;
  return { ...plane, steps, counts, cores: [...cores], depth, scratchBytes, tileCost, stepCost };
}

function layOutPlane(
  layout: Layout,
  { lanes, trip }: Machine,
  cores: readonly number[],
  overlaps: readonly number[],
): Pick<Tiling, "pitches" | "lead" | "planeSize"> & { cells: number } {
  const [first, last] = [firstPlaneAxisOf(layout), cores.length - 1];
  const pitches = cores.map(() => 0);
  let cells = 1;
  // The flat run covers the inner axes' margins too, and reads this far past them.
  let spill = 0;
  for (let axis = last; axis >= first; axis--) {
    const { radius } = layout.axes[axis];
    pitches[axis] = cells;
    if (axis > first) spill += radius * cells;
    // A margin of one radius on each side, and as much again where a tile stretches to meet a boundary.
    cells *= cores[axis] + overlaps[axis] + (overlaps[axis] > 0 ? 4 : 2) * radius;
    if (axis === last && cells > 2 * lanes) cells = roundUp(cells, lanes);
  }
  const rowRadius = layout.axes[last].radius;
  const lead = roundUp(spill + rowRadius, lanes) - rowRadius;
  // An odd number of cache lines, so that planes do not fall on the same cache sets.
  const line = 64 / byteSize(layout.dtype);
  const planeSize = (ceilDiv(lead + cells + trip + rowRadius + spill, line) | 1) * line;
  return { pitches, lead, planeSize, cells };
}
