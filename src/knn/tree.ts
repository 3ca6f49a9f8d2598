// Plans the building of trees over packed clouds.

import type { FloatType } from "../core/dtypes.ts";
import type { Call } from "../engine/arrays/call.ts";
import type { Launch } from "../engine/devices/backend.ts";
import { launchOf } from "../engine/memory/programs.ts";
import { bytesOf, type Resident } from "../engine/memory/storage.ts";
import { LEAF } from "./kernels/layout.ts";
import { exchangePoints, fitNodes, sortingNetwork } from "./kernels/network.ts";
import { splitNodes } from "./kernels/split.ts";
import { asTargets, commonAxes, type Packed } from "./packed.ts";

/** Launches that have yet to run, so that small jobs reach the workers in one go. */
export interface Pending {
  readonly launches: readonly Launch[];
  /** To be dropped once they have run. */
  readonly spares: readonly Resident[];
}

/** A node of this many slots is finished in one task, within the cache. */
const SUBTREE = 4096;

/** Nanoseconds to take one point down one level. */
export function splitCost(vectorBytes: number, axes: number): number {
  return (axes + 3) * (vectorBytes >= 64 ? 0.2 : 0.4);
}

export async function planTrees(call: Call, clouds: readonly Packed[]): Promise<Pending> {
  if (clouds.length === 0) return { launches: [], spares: [] };
  if (call.backend.target.schedule === "groups")
    return {
      launches: (await Promise.all(clouds.map((each) => sortingLaunches(call, each)))).flat(),
      spares: [],
    };

  const dtype = clouds[0].points.dtype as FloatType;
  const fixedAxes = commonAxes(clouds[0].layout);
  const program = await call.program(`split ${dtype} ${fixedAxes}`, () => ({
    name: "split",
    dtype,
    body: (k) => splitNodes(k, dtype, fixedAxes),
  }));
  const slots = Math.max(...clouds.map(({ layout }) => layout.clouds * layout.slots));
  const spares = await call.allocateLike([
    { shape: [slots], dtype },
    { shape: [slots], dtype: "int32" },
    { shape: [slots / program.kernel.lanes], dtype: "uint32" },
  ]);
  const [points, rows, sides] = spares.map(({ storage }) => storage);

  const launches: Launch[] = [];
  for (const packed of clouds) {
    const { layout } = packed;
    const subtree = Math.max(LEAF, Math.min(SUBTREE, (layout.clouds * layout.leaves * LEAF) / 8));
    for (let nodes = 1, size = layout.leaves * LEAF; ; nodes *= 2, size /= 2) {
      const smallest = size > subtree ? size : LEAF;
      const bindings = { "spare points": points, "spare rows": rows, sides, sizes: [size, smallest, nodes] };
      const levels = Math.log2(size / smallest) + 1;
      const cost = (levels * splitCost(call.backend.target.vectorBytes, layout.axes) * layout.slots) / nodes;
      const work = {
        size: layout.clouds * nodes,
        cost,
        bytes: 2 * (bytesOf(packed.points) + bytesOf(packed.rows)),
      };
      launches.push(launchOf(program, [asTargets(packed), bindings], work));
      if (smallest === LEAF) break;
    }
  }
  return { launches, spares };
}

async function sortingLaunches(call: Call, packed: Packed): Promise<Launch[]> {
  const dtype = packed.points.dtype as FloatType;
  const program = await call.program(`exchange ${dtype}`, () => ({
    name: "exchange",
    dtype,
    body: (k) => exchangePoints(k, dtype),
  }));
  const { clouds, leaves } = packed.layout;
  const fits = await fittingLaunches(call, packed);
  const work = { size: (clouds * leaves * LEAF) / 2, cost: 10, bytes: bytesOf(packed.points) };
  const launches: Launch[] = [];
  for (let size = leaves * LEAF, level = fits.length; size >= LEAF; size /= 2, level--) {
    // Once both halves are in order, one folding step parts the low from the high.
    const steps =
      size > LEAF ? [...sortingNetwork(size / 2), { gap: size / 2, mirrored: true }] : sortingNetwork(size);
    launches.push(...fits.slice(0, level));
    for (const { gap, mirrored } of steps)
      launches.push(launchOf(program, { ...asTargets(packed), step: [size, gap, +mirrored] }, work));
  }
  return [...launches, ...fits];
}

/** Finds the nodes' boxes and lowest rows for points that are in order already, from the leaves up. */
export async function fittingLaunches(call: Call, packed: Packed): Promise<Launch[]> {
  const dtype = packed.points.dtype as FloatType;
  const program = await call.program(`fit ${dtype}`, () => ({
    name: "fit",
    dtype,
    body: (k) => fitNodes(k, dtype),
  }));
  const { clouds, leaves, axes } = packed.layout;
  const launches: Launch[] = [];
  for (let nodes = leaves; nodes >= 1; nodes /= 2) {
    const work = {
      size: clouds * nodes,
      cost: axes * LEAF,
      bytes: (bytesOf(packed.points) * nodes) / leaves,
    };
    launches.push(launchOf(program, { ...asTargets(packed), nodes }, work));
  }
  return launches;
}
