// What each format of tables provides, and the rules that they share.

import { fail } from "../../core/errors.ts";
import type { RemoteOptions } from "../../io/remote.ts";
import type { Arena } from "../arena.ts";
import type { Input } from "../ranges.ts";
import type { TextOptions } from "../text/options.ts";
import type { Column, ColumnInfo, RowRange, UnreadableColumn } from "./source.ts";

/** The options of `openTable`. */
export interface OpenTableOptions extends TextOptions, RemoteOptions {
  /** Which TTree or RNTuple of a ROOT file, with its folders, such as "analysis/Events". A tree named as `FILE.root:TREE` comes first. */
  readonly tree?: string;
}

/** The work of reading some columns of one batch. It is plain data, so that it can go to a worker. */
export interface Plan {
  readonly rows: number;
  /** About how many bytes of the file it reads. */
  readonly bytes: number;
}

export interface TableFile<P extends Plan = Plan> {
  readonly stored: string;
  readonly columns: readonly (ColumnInfo | UnreadableColumn)[];
  readonly batches: readonly RowRange[];
  readonly notes: string[];
  /** Both are given by position. */
  plan(batch: number, columns: readonly number[]): P;
}

export interface Workspace {
  readonly input: Input;
  /** For the columns, and for whatever is needed only on the way to them. */
  readonly results: Arena;
  readonly scratch: Arena;
}

export type Decode<P extends Plan = Plan> = (plan: P, workspace: Workspace) => Promise<Column[]>;

/** Enough to make a batch's overheads small, and few enough to keep its columns in the processor's last cache. */
export const USUAL_ROWS = 2 ** 17;

export const MOST_ROWS = 2 ** 31 - 2;

/** A batch of whole pieces, such as row groups: those from `first` up to `end`. */
export interface Joined extends RowRange {
  readonly first: number;
  readonly end: number;
}

/** Joins small pieces of these numbers of rows. */
export function joinPieces(sizes: readonly number[]): Joined[] {
  const batches: Joined[] = [];
  let [start, rows, first] = [0, 0, 0];
  for (const [index, size] of sizes.entries()) {
    rows += size;
    if (index + 1 < sizes.length && (rows === 0 || rows + sizes[index + 1] <= USUAL_ROWS)) continue;
    if (rows > 0) batches.push({ start, rows, first, end: index + 1 });
    [start, rows, first] = [start + rows, 0, index + 1];
  }
  return batches;
}

/** Spells a path through structs as NanoAOD would. */
export function columnName(path: readonly string[]): string {
  return path.filter(Boolean).join("_").replaceAll(".", "_") || "values";
}

export function unsupported(what: string, advice: string): never {
  return fail("INVALID_FILE", `The file uses ${what}, which cannot be read. ${advice}`);
}

export function damaged(problem: string, cause?: unknown): never {
  return fail("INVALID_FILE", `The file is damaged: ${problem}.`, cause);
}
