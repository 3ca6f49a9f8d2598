// Decodes a TTree's baskets straight into offsets and content.

import { bytesOfData, dataViewOf } from "../../../core/bytes.ts";
import { byteSize, type TypedArray } from "../../../core/dtypes.ts";
import { copyCells } from "../../cells.ts";
import { damaged, unsupported, type Workspace } from "../format.ts";
import type { Column, RowRange } from "../source.ts";
import { checkLength, copyValues, evenOffsets, wordsOf } from "../values.ts";
import { type Fixed, VECTOR_HEADER } from "./branches.ts";
import { unzip } from "./compression.ts";
import { Fields } from "./file.ts";
import type { Basket, Branch, Contents, TreePlan } from "./tree.ts";

/** Of a basket's `entries`, those from `first` up to `end` are the batch's rows from `row` on. */
interface Piece extends Contents {
  readonly entries: number;
  readonly first: number;
  readonly end: number;
  readonly row: number;
}

/** A basket's key ends with its number of entries, the end of its data, and a flag. */
const KEY_TAIL = 9;

export async function decode(plan: TreePlan, workspace: Workspace): Promise<Column[]> {
  const collections = new Map<string | undefined, Int32Array>();
  const columns: Column[] = [];
  for (const branch of plan.branches) {
    workspace.scratch.used = 0;
    const { layout, collection } = branch;
    const pieces: Piece[] = [];
    for (const basket of branch.baskets) pieces.push(await cut(basket, plan, workspace));
    if ("prefix" in layout) {
      const offsets =
        collections.get(collection) ?? findOffsets(pieces, branch, layout.prefix, plan.rows, workspace);
      if (collection !== undefined) collections.set(collection, offsets);
      columns.push({ content: readVarying(pieces, branch, layout.prefix, offsets, workspace), offsets });
    } else columns.push(readFixed(pieces, branch, layout, plan.rows, workspace));
  }
  return columns;
}

async function cut(basket: Basket, { start, rows }: RowRange, workspace: Workspace): Promise<Piece> {
  return {
    ...(basket.contents ?? (await readBasket(basket, workspace))),
    entries: basket.rows,
    first: Math.max(0, start - basket.start),
    end: Math.min(basket.rows, start + rows - basket.start),
    row: Math.max(0, basket.start - start),
  };
}

async function readBasket({ at, bytes, rows }: Basket, { input, scratch }: Workspace): Promise<Contents> {
  const record = await input.read(at, bytes, scratch);
  const fields = new Fields(record);
  const [recordBytes, size, keyBytes] = [
    fields.number(4),
    fields.skip(2).number(4),
    fields.skip(4).number(2),
  ];
  fields.at = keyBytes - KEY_TAIL;
  const [entries, dataBytes] = [fields.number(4), fields.number(4) - keyBytes];
  if (recordBytes !== bytes || entries !== rows || dataBytes < 0 || dataBytes > size)
    damaged(`the basket at byte ${at} is not what its branch says`);
  const whole = await unzip(record.subarray(keyBytes), size, scratch);
  // A table of where the entries start may follow, after its length.
  const table = dataBytes < size ? whole.subarray(dataBytes + 4) : undefined;
  if (table) checkLength(table, 4 * entries);
  return { data: whole.subarray(0, dataBytes), table, keyBytes };
}

function readFixed(
  pieces: readonly Piece[],
  { dtype }: Branch,
  { count, offset, stride }: Fixed,
  rows: number,
  { results, scratch }: Workspace,
): Column {
  for (const { data, entries } of pieces)
    if (data.length !== entries * stride)
      damaged(`a basket of ${entries} entries of ${stride} bytes has ${data.length}`);
  const content = results.take(dtype, rows * count);
  const width = count * byteSize(dtype);
  for (const { data, first, end, row } of pieces) {
    let source = data.subarray(first * stride + offset);
    if (width < stride) {
      const own = scratch.take("uint8", (end - first) * width);
      copyCells(source, stride, own, width, end - first, width);
      source = own;
    }
    copyValues(source, content.subarray(row * count, (row + end - first) * count), true);
  }
  return count === 1 ? { content } : { content, offsets: evenOffsets(rows, count, results) };
}

function tableOf({ table }: Piece): DataView {
  return dataViewOf(
    table ??
      unsupported(
        "baskets that leave out where their entries start",
        "Write it without the feature kGenerateOffsetMap.",
      ),
  );
}

/** Where an entry starts in the basket's data. */
function startOf(piece: Piece, entry: number): number {
  if (entry === piece.entries) return piece.data.length;
  return entry === 0 ? 0 : tableOf(piece).getInt32(4 * entry) - piece.keyBytes;
}

function findOffsets(
  pieces: readonly Piece[],
  { dtype }: Branch,
  prefix: number,
  rows: number,
  { results }: Workspace,
): Int32Array {
  const offsets = results.take("int32", rows + 1).fill(0, 0, 1);
  for (const piece of pieces) {
    const { first, end, row, keyBytes } = piece;
    const [table, own] = [
      end - first > 1 ? tableOf(piece) : dataViewOf(piece.data),
      offsets.subarray(row, row + end - first + 1),
    ];
    if (
      !addRows(
        table,
        first,
        startOf(piece, first) + keyBytes,
        startOf(piece, end) + keyBytes,
        prefix,
        Math.log2(byteSize(dtype)),
        own,
      )
    )
      damaged("the entries of a basket do not hold whole values in order");
  }
  return offsets;
}

/** Goes on from `offsets[0]`, by the entries from number `first`, which lie from byte `start` to `end`. */
function addRows(
  table: DataView,
  first: number,
  start: number,
  end: number,
  prefix: number,
  shift: number,
  offsets: Int32Array,
): boolean {
  const last = offsets.length - 1;
  let [previous, total, faults] = [start, offsets[0], 0];
  for (let row = 1; row <= last; row++) {
    const next = row < last ? table.getInt32(4 * (first + row)) : end;
    const bytes = (next - previous - prefix) | 0;
    total = (total + (bytes >> shift)) | 0;
    faults |= bytes | total;
    offsets[row] = total;
    previous = next;
  }
  return faults >= 0;
}

function readVarying(
  pieces: readonly Piece[],
  { dtype }: Branch,
  prefix: number,
  offsets: Int32Array,
  { results }: Workspace,
): TypedArray {
  const width = byteSize(dtype);
  for (const piece of pieces) {
    const { first, end, row, data } = piece;
    const [start, stop] = [startOf(piece, first), startOf(piece, end)];
    const needed = (offsets[row + end - first] - offsets[row]) * width + (end - first) * prefix;
    if (start < 0 || stop > data.length || stop - start !== needed)
      damaged("a basket does not hold as many values as its entries count");
  }
  const content = results.take(dtype, offsets[offsets.length - 1]);
  for (const piece of pieces) {
    const own = offsets.subarray(piece.row, piece.row + piece.end - piece.first + 1);
    const source = piece.data.subarray(startOf(piece, piece.first));
    if (prefix === 0) copyValues(source, content.subarray(own[0], own[own.length - 1]), true);
    else copyRows(source, prefix, own, content);
  }
  return content;
}

function copyRows(source: Uint8Array, prefix: number, offsets: Int32Array, content: TypedArray): void {
  const view = dataViewOf(source);
  const width = content.BYTES_PER_ELEMENT;
  const [bytes, words] = [bytesOfData(content), wordsOf(content)];
  for (let row = 0, at = 0; row < offsets.length - 1; row++) {
    const start = offsets[row];
    const end = offsets[row + 1];
    at += prefix;
    if (prefix === VECTOR_HEADER && view.getInt32(at - 4) !== end - start)
      damaged("a vector is not as long as it says");
    if (width === 4) for (let n = start; n < end; n++, at += 4) words[n] = view.getInt32(at);
    else if (width === 8) for (let n = 2 * start; n < 2 * end; n++, at += 4) words[n ^ 1] = view.getInt32(at);
    else for (let n = width * start; n < width * end; n++) bytes[n ^ (width - 1)] = source[at++];
  }
}
