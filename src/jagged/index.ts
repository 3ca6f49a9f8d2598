export { get, set } from "./access.ts";
export { type AlignedOptions, broadcast, localIndex } from "./aligned.ts";
export { type ArgsortOptions, argsort } from "./argsort.ts";
export type { Jagged, RowLayout } from "./arguments.ts";
export type { Cartesian, Polar } from "./four-vector-formulas.ts";
export { deltaPhi, pairMass, type SumP4Options, sumP4, toCartesian, toPolar } from "./four-vectors.ts";
export { type FromListsOptions, fromLists, toLists } from "./lists.ts";
export { lookup, lumiMask, type SearchSortedOptions, searchsorted } from "./lookup.ts";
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
  type RowOptions,
  sum,
} from "./reduce.ts";
export type { JaggedResult } from "./results.ts";
export { scatter } from "./scatter.ts";
export type { MaskOptions } from "./selection.ts";
export { concat, filter, offsetsFromCounts, type Taken, type TakeOptions, take } from "./structure.ts";
export type { LookupTable } from "./table.ts";
export { cartesian, combinations, type Pairs, type Triples } from "./tuples.ts";
