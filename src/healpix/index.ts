export { type Disc, type DiscOptions, queryDisc } from "./disc.ts";
export { loadMap, type SaveMapOptions, saveMap } from "./files/files.ts";
export { decodeFits, encodeFits } from "./files/fits.ts";
export type { Frame, HealpixMap, MapOptions } from "./files/map.ts";
export { type HealpixGrid, nsideOf, type Order, PAD_ORDER, UNSEEN } from "./grid.ts";
export { type BlendOptions, interpolate } from "./interpolate.ts";
export {
  ang2pix,
  type ConvertOptions,
  convertPixels,
  type GridOptions,
  type IndexOptions,
  interpolationWeights,
  neighbours,
  pix2ang,
  pix2vec,
  vec2pix,
} from "./lookups.ts";
export { type PadOptions, pad, padAdjoint } from "./pad/pad.ts";
export type { Angles } from "./positions.ts";
export { type BinOptions, binPoints } from "./regrid/bin.ts";
export type { Grid, LatLonGrid, PointGrid } from "./regrid/grids.ts";
export { type Regridder, type RegridderOptions, regridder } from "./regrid/regridder.ts";
export { type ReorderOptions, reorder } from "./reorder.ts";
export { type UdGradeOptions, udGrade } from "./resize.ts";
export { type SmoothOptions, smooth } from "./smooth.ts";
export { correlate, type SphereCorrelateOptions, type SphereStencilOptions, stencil } from "./stencil.ts";
