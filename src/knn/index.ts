export { type KnnBackwardOptions, type KnnGradients, knnBackward } from "./backward.ts";
export { type BuildIndexOptions, buildIndex, importIndex } from "./build-index.ts";
export { type Chamfer, type ChamferOptions, chamfer } from "./chamfer.ts";
export type { CompareOptions } from "./compare.ts";
export { type FarthestPoints, type FarthestPointsOptions, farthestPoints } from "./farthest.ts";
export { type GatherOptions, gather } from "./gather.ts";
export { type Hausdorff, hausdorff } from "./hausdorff.ts";
export type { IndexData } from "./index-data.ts";
export { type BallQueryOptions, ballQuery, type KnnOptions, knn, type Neighbours } from "./knn.ts";
export type { SearchMethod } from "./method-names.ts";
export type { Lengths, NeighbourFill, Points } from "./options.ts";
export type { PointIndex } from "./point-index.ts";
export {
  type CountPairsOptions,
  type CountWithinOptions,
  countPairs,
  countWithin,
  type NeighbourLists,
  type PairsWithinOptions,
  type PointPairs,
  pairsWithin,
  type WithinRadiusOptions,
  withinRadius,
} from "./radius.ts";
export { type Recentered, recenter } from "./recenter.ts";
export { EARTH_RADIUS } from "./space.ts";
