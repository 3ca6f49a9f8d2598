// Results with one value for each element of a content.

import { checkInteger } from "../core/checks.ts";
import type { ArrayInput, DTypeOf } from "../core/source.ts";
import type { Call } from "../engine/arrays/call.ts";
import { fill } from "../engine/arrays/fill.ts";
import type { NDArray } from "../engine/arrays/ndarray.ts";
import { type OutOptions, producing } from "../engine/arrays/results.ts";
import { f } from "../engine/language/functions.ts";
import { run } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { MOST_ELEMENTS } from "../engine/primitives/scan.ts";
import type { Rows } from "../engine/primitives/segments/rows.ts";
import { rowArguments } from "../engine/primitives/segments/rows.ts";
import { perElement, spread } from "../engine/primitives/segments/spread.ts";
import { acceptColumn, checkLength, lengthOf, loadValues, type RowLayout } from "./arguments.ts";
import { acceptOffsets, loadRows, rowCount } from "./rows.ts";

export interface AlignedOptions extends OutOptions {
  /** Of the result: by default that of the content, or else the last offset. */
  readonly length?: number;
}

/** Each element's place in its row, aligned with the content. */
export function localIndex(layout: RowLayout, options: AlignedOptions = {}): Promise<NDArray<"int32">> {
  return producing(
    { name: "localIndex", known: ["length"] },
    [layout],
    options,
    async (call, copy, place) => {
      const [offsets, length] = [acceptOffsets(call, "", layout), contentLength(call, layout, copy.length)];
      await call.open();
      const rows = await loadRows(call, offsets, length);
      const indices = await place([length ?? rows.last], "int32");
      await fillOutside(call, rows, indices, 0);
      await run(call, {
        name: "localIndex",
        inputs: rowArguments(rows),
        outputs: { indices },
        ...perElement(rows, 0.3),
        body: (k, args) =>
          spread(
            k,
            args,
            (row) => [args.offsets.load(row)],
            (at, [start]) => args.indices.store(at, f`${at.indices} - ${start}`),
          ),
      });
    },
  );
}

/** Each row's value, repeated for every element of the row. */
export function broadcast<Values extends ArrayInput>(
  layout: RowLayout,
  values: Values,
  options: AlignedOptions = {},
): Promise<NDArray<DTypeOf<Values>>> {
  return producing(
    { name: "broadcast", known: ["length"] },
    [layout, values],
    options,
    async (call, copy, place) => {
      const [offsets, length] = [acceptOffsets(call, "", layout), contentLength(call, layout, copy.length)];
      const given = checkLength(acceptColumn(call, "values", values), rowCount(offsets), "row");
      await call.open();
      const [rows, perRow] = [await loadRows(call, offsets, length), await loadValues(call, given)];
      await broadcastRows(call, rows, perRow, await place([length ?? rows.last], perRow.dtype));
    },
  );
}

export function contentLength(call: Call, { content }: RowLayout, length?: number): number | undefined {
  if (length !== undefined) return checkInteger("length", length, 0, MOST_ELEMENTS);
  return content === undefined ? undefined : lengthOf(acceptColumn(call, "content", content));
}

/** Into new memory as long as the last offset, unless there is a `result`. */
export async function broadcastRows(
  call: Call,
  rows: Rows,
  values: Resident,
  into?: Resident,
): Promise<Resident> {
  const result = into ?? (await call.allocate([rows.last], values.dtype));
  await fillOutside(call, rows, result, 0);
  await run(call, {
    name: "broadcast",
    dtype: values.dtype,
    inputs: { ...rowArguments(rows), values },
    outputs: { result },
    ...perElement(rows, 0.3),
    body: (k, args) =>
      spread(
        k,
        args,
        (row) => [args.values.load(row)],
        (at, [value]) => args.result.store(at, value),
      ),
  });
  return result;
}

export async function fillOutside(
  call: Call,
  { first, last }: Rows,
  array: Resident,
  value: number,
): Promise<void> {
  await fill(call, array, value, 0, first);
  await fill(call, array, value, last);
}
