export { decode, encode } from "./bytes.ts";
export type { Dataset, DecodeOptions, FileArray, FormatName } from "./dataset.ts";
export { type LoadOptions, load, loadAll, save } from "./files.ts";
export type { NamedArrays } from "./input.ts";
export type { PointCloud, PointFormat, PointOptions } from "./points/cloud.ts";
export { decodePoints, loadPoints, savePoints } from "./points/files.ts";
export { encodePoints, type SavePointOptions } from "./points/ply-write.ts";
export type { TableOptions } from "./tables/format.ts";
export { openTable } from "./tables/open.ts";
export type {
  Batch,
  Column,
  ColumnInfo,
  ReadOptions,
  RowRange,
  TableSource,
  UnreadableColumn,
} from "./tables/source.ts";
