// A TTree. jsroot reads its description, and its baskets are decoded in baskets.ts.
import { bytesOfData, swapBytes } from "../../../core/bytes.ts";
import type { DType } from "../../../core/dtypes.ts";
import { NearfieldError } from "../../../core/errors.ts";
import { times } from "../../../core/numbers.ts";
import { describe } from "../../../core/text.ts";
import type { Input } from "../../ranges.ts";
import { damaged, joinPieces, MOST_ROWS, type Plan, type TableFile } from "../format.ts";
import type { ColumnInfo, RowRange } from "../source.ts";
import { type Layout, type Leaf, leavesOf, type TBranch } from "./branches.ts";
import { type FileRecord, type Key, readRecord } from "./file.ts";
import { loadTreeParser } from "./jsroot.ts";

export interface Contents {
  readonly data: Uint8Array;
  /** Where each entry starts, as big-endian int32, counted as if `keyBytes` came before the data. */
  readonly table: Uint8Array | undefined;
  readonly keyBytes: number;
}

export interface Basket extends RowRange {
  readonly at: number;
  readonly bytes: number;
  /** Of a basket that was saved within the tree. */
  readonly contents?: Contents;
}

export interface Branch {
  readonly dtype: DType;
  readonly layout: Layout;
  readonly collection: string | undefined;
  readonly baskets: readonly Basket[];
}

export interface TreePlan extends Plan, RowRange {
  readonly branches: readonly Branch[];
}

interface Located extends Omit<Leaf, "branch"> {
  readonly baskets: readonly Basket[];
}

export async function open(
  input: Input,
  path: string,
  key: Key,
  classesAt: number,
): Promise<TableFile<TreePlan>> {
  const { total, leaves } = await describeTree(
    await readRecord(input, key.at),
    await readRecord(input, classesAt),
  );
  // Batches end where the baskets of the branch with the fewest do, which is where most branches' baskets end.
  const [coarsest] = leaves
    .filter(({ layout }) => layout)
    .sort((a, b) => a.baskets.length - b.baskets.length);
  const batches = joinPieces(coarsest?.baskets.map(({ rows }) => rows) ?? [total]);
  return {
    stored: `ROOT TTree ${describe(path)}`,
    columns: leaves.map(({ info }) => info),
    batches,
    notes: [],
    plan(batch, columns) {
      const { start, rows } = batches[batch];
      const branches = columns.map((column) => {
        const { info, layout, baskets } = leaves[column];
        const { dtype, collection } = info as ColumnInfo;
        const touched = baskets.filter(
          (basket) => basket.start < start + rows && basket.start + basket.rows > start,
        );
        return { dtype, collection, layout: layout as Layout, baskets: touched };
      });
      return {
        start,
        rows,
        branches,
        bytes: branches.flatMap(({ baskets }) => baskets).reduce((sum, { bytes }) => sum + bytes, 0),
      };
    },
  };
}

async function describeTree(
  record: FileRecord,
  classes: FileRecord,
): Promise<{ total: number; leaves: Located[] }> {
  const parse = await loadTreeParser();
  try {
    const { tree, memberType } = parse(record, classes);
    const { fEntries: total, fBranches } = tree;
    if (!(Number.isSafeInteger(total) && total >= 0)) damaged("its tree has no proper number of entries");
    if (total > 0 && fBranches.arr.every(({ fEntries }) => fEntries !== total))
      damaged(`its tree has ${total} entries, but none of its branches does`);
    return { total, leaves: leavesOf(fBranches, memberType).map((leaf) => locate(leaf, total)) };
  } catch (error) {
    if (error instanceof NearfieldError) throw error;
    return damaged("the description of its tree makes no sense", error);
  }
}

function locate({ info, layout, branch }: Leaf, total: number): Located {
  const unreadable = (stored: string): Located => ({ info: { name: info.name, stored }, baskets: [] });
  if (!layout) return unreadable(info.stored);
  if (!Object.values(layout).every((size) => Number.isSafeInteger(size) && size >= 0))
    damaged(`branch ${describe(info.name)} has no proper size`);
  if (branch.fFileName) return unreadable("values in another file");
  if (branch.fEntries !== total) return unreadable("another number of entries than its tree");
  return { info, layout, baskets: basketsOf(branch) };
}

function basketsOf({
  fName,
  fEntries,
  fWriteBasket,
  fBasketEntry,
  fBasketSeek,
  fBasketBytes,
  fBaskets,
}: TBranch): Basket[] {
  const refuse = (): never =>
    damaged(`the baskets of branch ${describe(fName)} do not cover its ${fEntries} entries`);
  if (!(fWriteBasket >= 0 && fWriteBasket <= fBasketSeek.length)) refuse();
  const edge = (index: number): number => (index === 0 ? 0 : Number(fBasketEntry[index] ?? fEntries));
  const baskets: Basket[] = times(fWriteBasket, (index) => ({
    start: edge(index),
    rows: edge(index + 1) - edge(index),
    at: fBasketSeek[index],
    bytes: fBasketBytes[index],
  }));
  const start = edge(fWriteBasket);
  if (start !== fEntries) {
    const { fKeylen, fNevBuf, fEntryOffset, fBufferRef } = fBaskets.arr.findLast(Boolean) ?? refuse();
    if (start + fNevBuf !== fEntries) refuse();
    const view = fBufferRef?.arr ?? new DataView(new ArrayBuffer(0));
    const data = new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice();
    const table = fEntryOffset && new Uint8Array(swapBytes(bytesOfData(fEntryOffset), 4));
    baskets.push({
      start,
      rows: fNevBuf,
      at: 0,
      bytes: data.length,
      contents: { data, table, keyBytes: fKeylen },
    });
  }
  if (!baskets.every(isSound)) refuse();
  return baskets.filter(({ rows }) => rows > 0);
}

/** jsroot gives a bigint for a number that is too large. */
function isSound({ rows, at, bytes }: Basket): boolean {
  return rows <= MOST_ROWS && [rows, at, bytes].every((value) => Number.isSafeInteger(value) && value >= 0);
}
