import { refuse } from "../core/checks.ts";
import { type CallOptions, operation } from "../engine/arrays/call.ts";
import type { PointBatches } from "../formats/points/batches.ts";
import type { PointCloud } from "../formats/points/cloud.ts";
import type { Cloud } from "./cloud.ts";
import { Pile } from "./rows.ts";
import { isInBatches, openBatches, openCloud } from "./step.ts";

/**
 * The points for which a formula of `x`, `y`, `z` and the attributes holds, in their order and with every attribute. Batches,
 * as from `openPoints`, take memory only for the result. To keep none, select from each batch and save them as they come.
 *
 * @example await select(scan, "classification == 2 && z < 130")
 */
export function select(
  cloud: Cloud | PointBatches,
  where: string,
  options: CallOptions = {},
): Promise<PointCloud> {
  return operation("select", options, [], async (call) => {
    if (typeof where !== "string") refuse("The formula", 'text, such as "z < 130"', where);
    if (!isInBatches(cloud)) return openCloud(call, cloud, where);
    let pile!: Pile;
    for await (const batch of openBatches(call, cloud, where)) {
      pile ??= new Pile(batch);
      pile.add(batch);
    }
    return pile.cloud;
  });
}
