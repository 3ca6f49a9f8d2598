export { decode, encode } from "./bytes.ts";
export type { Dataset, DecodeOptions, FileArray, FormatName } from "./dataset.ts";
export { type LoadOptions, load, loadAll, save } from "./files.ts";
export type { NamedArrays } from "./input.ts";
