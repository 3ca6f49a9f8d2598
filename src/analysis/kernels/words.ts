// Arrays of mixed types that lie end to end as their bits, in one buffer for each width of word.
import { byteSize, type DType } from "../../core/dtypes.ts";
import { wordOf } from "../../engine/language/ir.ts";
import type { Resident } from "../../engine/memory/storage.ts";
import type { Workspace } from "../../engine/memory/workspace.ts";

export interface Packing {
  /** Where each array starts in the buffer of its width. */
  readonly starts: readonly number[];
  /** The words in each buffer. */
  readonly lengths: ReadonlyMap<DType, number>;
}

export function packingOf(arrays: readonly { dtype: DType; length: number }[]): Packing {
  const lengths = new Map<DType, number>();
  const starts = arrays.map(({ dtype, length }) => {
    const start = lengths.get(wordOf(dtype)) ?? 0;
    lengths.set(wordOf(dtype), start + length);
    return start;
  });
  return { starts, lengths };
}

export function largestBuffer({ lengths }: Packing): number {
  return Math.max(0, ...[...lengths].map(([word, length]) => length * byteSize(word)));
}

/** The buffers, by the type of their words. */
export type Words = Readonly<Record<string, Resident>>;

/** Each has a spare word, for the start of an empty array at its end. */
export async function allocateWords(call: Workspace, { lengths }: Packing): Promise<Words> {
  const buffers: Record<string, Resident> = {};
  for (const [word, length] of lengths) buffers[word] = await call.allocate([length + 1], word);
  return buffers;
}
