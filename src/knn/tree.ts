// Plans the building of trees over packed clouds.

import type { FloatType } from "../core/dtypes.ts";
import type { Call } from "../engine/arrays/call.ts";
import type { Launch } from "../engine/devices/backend.ts";
import { lanesOf } from "../engine/language/record.ts";
import { launcher } from "../engine/memory/launch.ts";
import { bytesOf, type Resident } from "../engine/memory/storage.ts";
import type { Pending } from "../engine/primitives/sort/sort.ts";
import { fitNodes } from "./kernels/fit.ts";
import { Clouds, LEAF } from "./kernels/layout.ts";
import { splitNodes } from "./kernels/split.ts";
import { cloudArguments, commonAxes, type Packed } from "./packed.ts";

/** A node of this many slots is finished in one task, within the cache. */
const SUBTREE = 4096;

/** Nanoseconds to take one point down one level. */
export function splitCost(vectorBytes: number, axes: number): number {
  return (axes + 3) * (vectorBytes >= 64 ? 0.2 : 0.4);
}

export async function planTrees(call: Call, clouds: readonly Packed[]): Promise<Pending> {
  if (clouds.length === 0) return { launches: [], spares: [] };
  if (call.backend.target.schedule === "cores") return planSplits(call, clouds);
  // Bundles that search only on cores need not load the sort.
  const { planOrdering } = await import("./ordering.ts");
  const [launches, spares]: [Launch[], Resident[]] = [[], []];
  for (const packed of clouds) {
    const ordering = await planOrdering(call, packed);
    launches.push(...ordering.launches, ...(await fittingLaunches(call, packed)));
    spares.push(...ordering.spares);
  }
  return { launches, spares };
}

async function planSplits(call: Call, clouds: readonly Packed[]): Promise<Pending> {
  const { target } = call.backend;
  const dtype = clouds[0].points.dtype as FloatType;
  const fixedAxes = commonAxes(clouds[0].layout);
  const slots = Math.max(...clouds.map(({ layout }) => layout.clouds * layout.slots));
  const spares = await call.allocateLike([
    { shape: [slots], dtype },
    { shape: [slots], dtype: "int32" },
    { shape: [slots / lanesOf(target, { dtype })], dtype: "uint32" },
  ]);
  const [points, rows, sides] = spares;
  const splitting = await launcher(call, {
    name: "split",
    key: `${fixedAxes}`,
    lasting: true,
    dtype,
    inputs: { sizes: [0, 0, 0] },
    outputs: { of: cloudArguments(clouds[0]), spare: { points, rows, sides } },
    body: (k, { of, spare, sizes }) => splitNodes(k, new Clouds(of, fixedAxes), spare, sizes),
  });

  const launches: Launch[] = [];
  for (const packed of clouds) {
    const { layout } = packed;
    const subtree = Math.max(LEAF, Math.min(SUBTREE, (layout.clouds * layout.leaves * LEAF) / 8));
    for (let nodes = 1, size = layout.leaves * LEAF; ; nodes *= 2, size /= 2) {
      const smallest = size > subtree ? size : LEAF;
      const levels = Math.log2(size / smallest) + 1;
      const cost = (levels * splitCost(target.vectorBytes, layout.axes) * layout.slots) / nodes;
      const work = {
        size: layout.clouds * nodes,
        cost,
        bytes: 2 * (bytesOf(packed.points) + bytesOf(packed.rows)),
      };
      launches.push(splitting(work, { of: cloudArguments(packed), sizes: [size, smallest, nodes] }));
      if (smallest === LEAF) break;
    }
  }
  return { launches, spares };
}

/** Finds the nodes' boxes and lowest rows for points that are in order already, from the leaves up. */
export async function fittingLaunches(call: Call, packed: Packed): Promise<Launch[]> {
  const fitting = await launcher(call, {
    name: "fit",
    dtype: packed.points.dtype,
    inputs: { nodes: 0 },
    outputs: { of: cloudArguments(packed) },
    body: (k, { of, nodes }) => fitNodes(k, new Clouds(of), nodes),
  });
  const { clouds, leaves, axes } = packed.layout;
  const launches: Launch[] = [];
  for (let nodes = leaves; nodes >= 1; nodes /= 2) {
    const work = {
      size: clouds * nodes,
      cost: axes * LEAF,
      bytes: (bytesOf(packed.points) * nodes) / leaves,
    };
    launches.push(fitting(work, { nodes }));
  }
  return launches;
}
