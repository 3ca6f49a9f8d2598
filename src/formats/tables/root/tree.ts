// A TTree. jsroot reads its description, and its baskets are decoded in baskets.ts.
import { bytesOfData, dataViewOf, swapBytes } from "../../../core/bytes.ts";
import type { DType } from "../../../core/dtypes.ts";
import { messageOf, NearfieldError } from "../../../core/errors.ts";
import { times } from "../../../core/numbers.ts";
import { importOptional } from "../../../core/optional.ts";
import { describe } from "../../../core/text.ts";
import { joinPieces, MOST_ROWS, type Plan, type TableFile } from "../format.ts";
import { damaged, type Input } from "../input.ts";
import type { ColumnInfo, RowRange } from "../source.ts";
import { type Layout, type Leaf, leavesOf, type TBranch, type TTree } from "./branches.ts";
import { type Key, readRecord } from "./file.ts";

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

interface Jsroot {
  readonly FileProxy: new () => object;
  openFile(proxy: object): Promise<{
    readObject(path: string): Promise<TTree>;
    readonly fStreamerInfos: {
      arr: { fName: string; fElements?: { arr: { fName: string; fTypeName: string }[] } }[];
    };
  }>;
}

export async function open(
  input: Input,
  path: string,
  key: Key,
  classesAt: number,
): Promise<TableFile<TreePlan>> {
  // jsroot verifies no checksums, so it gets only records that have passed ours.
  for (const at of [classesAt, key.at]) await readRecord(input, at);
  const { total, leaves } = await describeTree(input, path);
  const readable = leaves.filter(({ layout }) => layout);
  // Batches end where the baskets of the branch with the fewest do, which is where most branches' baskets end.
  const coarsest = readable.reduce<(typeof leaves)[number] | undefined>(
    (best, each) => (best && best.baskets.length <= each.baskets.length ? best : each),
    undefined,
  );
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
  input: Input,
  path: string,
): Promise<{ total: number; leaves: (Omit<Leaf, "branch"> & { baskets: Basket[] })[] }> {
  const jsroot = await importOptional<Jsroot>("jsroot/io", "Reading a ROOT TTree");
  // Given a name, jsroot might take it for an address on the network.
  const proxy = Object.assign(new jsroot.FileProxy(), {
    openFile: async () => true,
    getFileSize: () => input.size,
    readBuffer: async (at: number, length: number) =>
      dataViewOf((await input.read(at, Math.min(length, input.size - at))).slice()),
  });
  try {
    const file = await jsroot.openFile(proxy);
    const { fEntries: total, fBranches } = await file.readObject(path);
    if (!(Number.isSafeInteger(total) && total >= 0)) damaged("its tree has no proper number of entries");
    const memberType = (className: string, member: string): string | undefined =>
      file.fStreamerInfos.arr
        .find(({ fName }) => fName === className)
        ?.fElements?.arr.find(({ fName }) => fName === member)?.fTypeName;
    const leaves = leavesOf(fBranches, memberType).map(({ info, layout, branch }) => {
      const obstacle = branch.fFileName
        ? "values in another file"
        : branch.fEntries !== total
          ? "another number of entries than its tree"
          : "";
      if (layout && !obstacle) return { info, layout, baskets: basketsOf(branch) };
      return { info: { name: info.name, stored: layout ? obstacle : info.stored }, baskets: [] };
    });
    if (total > 0 && leaves.length > 0 && fBranches.arr.every(({ fEntries }) => fEntries !== total))
      damaged(`its tree has ${total} entries, but none of its branches does`);
    return { total, leaves };
  } catch (error) {
    if (error instanceof NearfieldError) throw error;
    return damaged(`jsroot cannot read its tree, and says ${describe(messageOf(error))}`, error);
  }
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
  const edge = (index: number): number => (index === 0 ? 0 : (fBasketEntry[index] ?? fEntries));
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
  if (!baskets.every(({ rows }) => rows >= 0 && rows <= MOST_ROWS)) refuse();
  return baskets.filter(({ rows }) => rows > 0);
}
