export { type BackwardOptions, knnBackward } from "./backward.ts";
export { type BallOptions, ballQuery } from "./ball.ts";
export { buildIndex, type IndexOptions, importIndex } from "./build-index.ts";
export { type Chamfer, type ChamferOptions, chamfer } from "./chamfer.ts";
export { type CompareOptions, hausdorff } from "./compare.ts";
export { type FarthestOptions, farthestPoints } from "./farthest.ts";
export { type GatherOptions, gather } from "./gather.ts";
export type { IndexData } from "./index-data.ts";
export { type KnnOptions, knn, type Neighbours } from "./knn.ts";
export type { Method } from "./methods.ts";
export type { PointIndex } from "./point-index.ts";
export {
  type CountOptions,
  countPairs,
  countWithin,
  type NeighbourLists,
  type PairCountOptions,
  type PairsOptions,
  pairsWithin,
  type RadiusOptions,
  withinRadius,
} from "./radius.ts";
export { type Recentered, recenter } from "./recenter.ts";
export { EARTH_RADIUS } from "./space.ts";
