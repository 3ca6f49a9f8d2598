import { checkFinite, checkInteger } from "../core/checks.ts";
import { LIMITS } from "../core/limits.ts";
import type { ProgressHandler } from "../core/progress.ts";
import { type Call, operation } from "../engine/arrays/call.ts";
import { f } from "../engine/language/functions.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { inspectResident } from "../engine/memory/transfer.ts";
import { roomFor } from "../formats/points/assemble.ts";
import type { PointCloud } from "../formats/points/cloud.ts";
import { type Cloud, noteSkipped, withNotes } from "./cloud.ts";
import { capacityFor, leastRanks } from "./kernels/least.ts";
import { storeByRow } from "./kernels/rows.ts";
import { ownLeaf } from "./kernels/sweep.ts";
import { measure } from "./lengths.ts";
import { allocateByRow, overNeighbours, plant, type Tree } from "./neighbours.ts";
import { takeRows } from "./rows.ts";
import { openCloud, type StepOptions } from "./step.ts";

/** The options of `clean`. */
export interface CleanOptions extends StepOptions {
  /** The nearest other points whose distances are averaged: 8 by default, and all of them if there are fewer. */
  readonly k?: number;
  /** How many standard deviations above the mean a point's distance may be: 2 by default. */
  readonly sigma?: number;
  /** Counts points. */
  readonly onProgress?: ProgressHandler;
}

/**
 * Removes statistical outliers. With d the mean distance to the `k` nearest other points, it keeps those with d at most
 * mean(d) + `sigma` x std(d), by the sample deviation, in their order and with every attribute.
 */
export function clean(cloud: Cloud, options: CleanOptions = {}): Promise<PointCloud> {
  return operation("clean", options, ["k", "sigma", "where", "onProgress"], async (call, options) => {
    const k = checkInteger("k", options.k ?? 8, 1, LIMITS.surfaceNeighbours);
    const sigma = checkFinite("sigma", options.sigma ?? 2);
    const given = await openCloud(call, cloud, options.where);
    const { clouds, sphere, notes } = await measure(call, { "the cloud": given });
    const tree = await plant(call, clouds[0], sphere);
    const spacings = await meanDistances(call, tree, k, options.onProgress);
    const rows = await inspectResident(call.backend, spacings, (values) =>
      rowsUpTo(values as Float64Array, limitOf(values as Float64Array, tree.count, sigma)),
    );
    return withNotes(takeRows(given, rows), [...notes, ...noteSkipped(given.shape[0] - tree.count)]);
  });
}

async function meanDistances(
  call: Call,
  tree: Tree,
  k: number,
  onProgress?: ProgressHandler,
): Promise<Resident> {
  const { dtype } = tree.space;
  const means = await allocateByRow(call, tree, 1, dtype, Number.NaN);
  // The nearest point of all is the query itself, which adds nothing to the sum.
  const capacity = capacityFor(k + 1);
  await overNeighbours(call, tree, tree, {
    name: "mean distances",
    key: capacity,
    count: k,
    onProgress,
    inputs: { length: k + 1, others: Math.max(1, Math.min(k, tree.count - 1)) },
    outputs: { means },
    body: (scene, { length, others, means }) =>
      scene.eachPacket((packet) => {
        const least = leastRanks(packet, {
          capacity,
          length,
          home: ownLeaf(packet),
          dtype,
          rankOf: (measure) => measure,
        });
        const sum = scene.k.variable(scene.k.splat(0), dtype);
        least.each((measure) =>
          sum.set(f`${sum} + (${measure} < Infinity ? ${scene.metric.length(measure)} : 0)`),
        );
        storeByRow(packet, means, [f`${sum} / ${others}`]);
      }),
  });
  return means;
}

function rowsUpTo(values: Float64Array, limit: number): Int32Array {
  const rows = roomFor("int32", values.length);
  let count = 0;
  for (let row = 0; row < values.length; row++) if (values[row] <= limit) rows[count++] = row;
  return rows.subarray(0, count);
}

/** `count` of the values are not NaN. They are summed from one of them, so that equal values are exactly at their mean. */
function limitOf(values: Float64Array, count: number, sigma: number): number {
  const base = values.find((value) => value >= 0) ?? 0;
  let [sum, squares] = [0, 0];
  for (let row = 0; row < values.length; row++) sum += values[row] - base || 0;
  const mean = base + sum / count;
  for (let row = 0; row < values.length; row++) squares += (values[row] - mean || 0) ** 2;
  return mean + sigma * Math.sqrt(squares / Math.max(1, count - 1));
}
