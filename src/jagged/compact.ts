// Keeping the live elements: a running count says where each one goes.

import type { Call } from "../engine/arrays/call.ts";
import { f } from "../engine/language/functions.ts";
import { run } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { type Scanned, scan } from "../engine/primitives/scan.ts";
import type { Rows } from "../engine/primitives/segments/rows.ts";
import { broadcastRows } from "./aligned.ts";
import type { Selection } from "./selection.ts";

/** Of the `length` positions from `first`, counts those before each that every mask keeps. */
export function rankKept(
  call: Call,
  masks: readonly Resident[],
  first: number,
  length: number,
): Promise<Scanned> {
  return scan(call, {
    key: "kept",
    length,
    inputs: { masks, first },
    countAt: ({ masks, first }, at) =>
      f`int32(${masks.reduce((kept, mask) => f`${kept} && ${mask.load(f`${first} + ${at}`)}`, f`true`)})`,
  });
}

/** Moves each kept entry of `source` from `first` on to its rank, plus `shift`. Without a source, its position moves. */
export function compact(
  call: Call,
  ranks: Resident,
  source: Resident | undefined,
  first: number,
  result: Resident,
  shift = 0,
): Promise<void> {
  return run(call, {
    name: "compact",
    lanes: 1,
    inputs: { ranks, source, first, shift },
    outputs: { result },
    size: ranks.shape[0] - 1,
    cost: 1,
    body(k, { ranks, source, first, shift, result }) {
      // A dropped entry is written too, and then overwritten by the next kept one, which spares a hard branch.
      const end = ranks.load(k.end);
      k.items((item) => {
        const [rank, position] = [ranks.load(item), f`${first} + ${item}`];
        k.if(f`${rank} < ${end}`, () =>
          result.store(f`${rank} + ${shift}`, source?.load(position) ?? position),
        );
      });
    },
  });
}

/** The live elements, or with `asPositions` where they are in the content. Every row stays. */
export async function liveElements(
  call: Call,
  { rows, content, rowMask, contentMask }: Selection,
  asPositions: boolean,
): Promise<{ offsets: Resident; content: Resident }> {
  const { first, last, count } = rows;
  const masks = [contentMask, rowMask && (await broadcastRows(call, rows, rowMask))].filter(
    (mask) => mask !== undefined,
  );
  const { offsets: ranks, total } = await rankKept(call, masks, first, last - first);
  const kept = await call.allocate([total], asPositions ? "int32" : content.dtype);
  await compact(call, ranks, asPositions ? undefined : content, first, kept);
  const offsets = await call.allocate([count + 1], "int32");
  await run(call, {
    name: "rankOffsets",
    lanes: 1,
    inputs: { old: rows.offsets, ranks, first },
    outputs: { offsets },
    size: count + 1,
    cost: 1,
    body: (k, { old, ranks, first, offsets }) =>
      k.items((row) => offsets.store(row, ranks.load(f`${old.load(row)} - ${first}`))),
  });
  call.drop(ranks);
  return { offsets, content: kept };
}

/** New offsets from 0 whose rows are as long as those of all the `parts` together. */
export async function joinOffsets(call: Call, parts: readonly Rows[]): Promise<Resident> {
  const offsets = await call.allocate([parts[0].count + 1], "int32");
  await run(call, {
    name: "joinOffsets",
    inputs: { parts: parts.map((rows) => rows.offsets) },
    outputs: { offsets },
    size: parts[0].count + 1,
    cost: 0.4,
    body(k, { parts, offsets }) {
      const firsts = parts.map((part) => part.load(0));
      k.vectors((at) =>
        offsets.store(
          at,
          parts.reduce((sum, part, n) => f`${sum} + (${part.load(at)} - ${firsts[n]})`, f`0`),
        ),
      );
    },
  });
  return offsets;
}
