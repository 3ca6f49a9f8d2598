// The offsets of rows that lose elements, or gain those of others.

import type { Call } from "../engine/arrays/call.ts";
import { f } from "../engine/language/functions.ts";
import { run } from "../engine/memory/launch.ts";
import type { Resident } from "../engine/memory/storage.ts";
import { compact } from "../engine/primitives/compact.ts";
import { gather } from "../engine/primitives/gather.ts";
import type { Rows } from "../engine/primitives/segments/rows.ts";
import { broadcastRows } from "./aligned.ts";
import type { Selection } from "./selection.ts";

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
  const { kept, ranks } = await compact(call, {
    key: "live",
    length: last - first,
    dtype: asPositions ? "int32" : content.dtype,
    inputs: { masks, first, content: asPositions ? undefined : content },
    keeps: ({ masks, first }, at) =>
      masks.reduce((kept, mask) => f`${kept} && ${mask.load(f`${first} + ${at}`)}`, f`true`),
    valueAt: ({ content, first }, at) => content?.load(f`${first} + ${at}`) ?? f`${first} + ${at}`,
  });
  const offsets = await call.allocate([count + 1], "int32");
  await gather(call, {
    key: "ranks of offsets",
    length: count + 1,
    source: ranks,
    target: offsets,
    inputs: { old: rows.offsets, first },
    rowAt: ({ old, first }, row) => ({ from: f`${old.load(row)} - ${first}` }),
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
