// The layout of a shard: its parts in any order, and an index with the offset and length of each.

import { dataViewOf } from "../../core/bytes.ts";
import { fail } from "../../core/errors.ts";
import { type Shape, sizeOf } from "../../core/shapes.ts";
import type { Decompressors } from "../../io/compression/decompress.ts";
import type { ShardFormat } from "../metadata/model.ts";
import { checkChunkBytes, sizeAfter, undoStages } from "./decode.ts";

export interface Extent {
  readonly offset: number;
  readonly length: number;
}

export const ENTRY_BYTES = 16;
/** What a part takes besides its cells while its shard is in memory: its entry, a copy of that, and a codec's header. */
export const PART_BYTES = 3 * ENTRY_BYTES;
const MISSING = 2n ** 64n - 1n;

/** The strides, along the array's axes, of a box that is stored with its axes in `order`. */
export function stridesInOrder(shape: Shape, order: readonly number[]): number[] {
  const strides = shape.map(() => 0);
  for (let j = order.length - 1, stride = 1; j >= 0; stride *= shape[order[j--]]) strides[order[j]] = stride;
  return strides;
}

export class ShardLayout {
  readonly partCount: number;
  readonly indexBytes: number;
  /** From a part's position in the shard to its slot in the index. */
  readonly slotStrides: Shape;

  constructor(
    readonly format: ShardFormat,
    shape: Shape,
  ) {
    const counts = shape.map((extent, axis) => extent / format.partShape[axis]);
    this.partCount = sizeOf(counts);
    this.slotStrides = stridesInOrder(counts, format.order);
    this.indexBytes = checkChunkBytes(
      sizeAfter(format.index.stages, { bytes: this.partCount * ENTRY_BYTES, isExact: true }).bytes,
    );
  }

  /** Gives a lookup from slots to extents. Where the shard's length is known, they are checked against it. */
  readIndex(
    bytes: Uint8Array,
    shardLength: number | undefined,
    decompressors: Decompressors,
  ): (slot: number) => Extent | undefined {
    const { stages, bigEndian } = this.format.index;
    if (bytes.length !== this.indexBytes)
      fail("INVALID_FILE", `It is too short to hold its index of ${this.indexBytes} bytes.`);
    const entries = dataViewOf(
      undoStages(stages, bytes, { bytes: this.partCount * ENTRY_BYTES, isExact: true }, decompressors),
    );
    return (slot) => {
      const offset = entries.getBigUint64(slot * ENTRY_BYTES, !bigEndian);
      const length = entries.getBigUint64(slot * ENTRY_BYTES + 8, !bigEndian);
      if (offset === MISSING && length === MISSING) return undefined;
      if (offset + length > (shardLength ?? Number.MAX_SAFE_INTEGER))
        fail("INVALID_FILE", "Its index refers to bytes past its end.");
      return { offset: Number(offset), length: checkChunkBytes(Number(length)) };
    };
  }
}
