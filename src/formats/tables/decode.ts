// Carries out a plan, on the main thread or on a worker.
import type { Origin } from "../../io/source.ts";
import { type Arena, borrowArena, returnArena } from "../arena.ts";
import { withInput } from "../ranges.ts";
import type { Decode, Plan } from "./format.ts";
import { damaged } from "./format.ts";
import type { Column } from "./source.ts";

const DECODERS = {
  parquet: () => import("./parquet/columns.ts"),
  arrow: () => import("./arrow/columns.ts"),
  ttree: () => import("./root/baskets.ts"),
  rntuple: () => import("./root/pages.ts"),
  csv: () => import("./csv.ts"),
};

export type Kind = keyof typeof DECODERS;

export interface Job {
  readonly kind: Kind;
  readonly origin: Origin;
  readonly plan: Plan;
}

export async function decodeJob({ kind, origin, plan }: Job, results: Arena): Promise<Column[]> {
  const decode = (await DECODERS[kind]()).decode as Decode;
  const scratch = borrowArena("reused");
  try {
    return await withinBounds(() => withInput(origin, (input) => decode(plan, { input, results, scratch })));
  } finally {
    returnArena(scratch);
  }
}

/** Structures are read through DataViews, which check every position for us. */
export async function withinBounds<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof RangeError) damaged("a size or position in it is out of range", error);
    throw error;
  }
}
