export { get, set } from "./access.ts";
export { type AlignedOptions, broadcast, type Layout, localIndex } from "./aligned.ts";
export { argsort, type SortOptions } from "./argsort.ts";
export type { Jagged } from "./arguments.ts";
export { deltaPhi, pairMass, sumP4, toCartesian, toPolar } from "./four-vectors.ts";
export { fromLists, toLists } from "./lists.ts";
export {
  type LookupOptions,
  type LookupTable,
  lookup,
  lumiMask,
  type SearchOptions,
  searchsorted,
} from "./lookup.ts";
export type { LumiRanges } from "./lumi.ts";
export { type DeltaROptions, type Directions, deltaRMask, deltaRNearest, oppositeSign } from "./matching.ts";
export {
  all,
  any,
  argmax,
  argmin,
  count,
  max,
  min,
  type Picked,
  type PickOptions,
  prod,
  type ReduceOptions,
  sum,
} from "./reduce.ts";
export type { JaggedResult, OutOptions } from "./results.ts";
export { scatter } from "./scatter.ts";
export type { MaskOptions } from "./selection.ts";
export { concat, filter, offsetsFromCounts, type Taken, type TakeOptions, take } from "./structure.ts";
export { cartesian, combinations, type Pairs, type Triples } from "./tuples.ts";
