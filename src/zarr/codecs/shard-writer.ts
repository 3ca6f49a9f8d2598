// A shard that is being put together. It may have millions of parts, so it keeps no object for any small one.
import { concatenate, dataViewOf } from "../../core/bytes.ts";
import { fail } from "../../core/errors.ts";
import type { Decompressors } from "../../io/compression/decompress.ts";
import { applyStages } from "./encode.ts";
import { ENTRY_BYTES, type ShardLayout } from "./shard.ts";

/** Smaller parts are packed into blocks. */
const LEAST_KEPT_BYTES = 2 ** 12;
const BLOCK_BYTES = { first: 2 ** 13, most: 2 ** 18 };

/** The words of a slot's record: its home counted from 1, or 0 if it is missing, and its place there. */
const [HOME, LENGTH, OFFSET_LOW, OFFSET_HIGH] = [0, 1, 2, 3];
const RECORD_WORDS = ENTRY_BYTES / 4;

/** Copies small runs of bytes end to end. */
class Packer {
  block = new Uint8Array(0);
  used = 0;

  /** Gives where in `block` they now begin. */
  add(bytes: Uint8Array): number {
    if (this.used + bytes.length > this.block.length) {
      const size = Math.max(BLOCK_BYTES.first, Math.min(BLOCK_BYTES.most, 2 * this.block.length));
      this.block = new Uint8Array(size);
      this.used = 0;
    }
    this.block.set(bytes, this.used);
    this.used += bytes.length;
    return this.used - bytes.length;
  }
}

/** Bytes in order, as few pieces. */
class Pieces {
  readonly #done: Uint8Array[] = [];
  readonly #packer = new Packer();
  #run: { home: Uint8Array; start: number; end: number } | undefined;
  #packed: { home: Uint8Array; start: number; end: number } | undefined;

  add(home: Uint8Array, start: number, end: number): void {
    if (this.#run?.home === home && this.#run.end === start) this.#run.end = end;
    else {
      this.#endRun();
      this.#run = { home, start, end };
    }
  }

  finish(): Uint8Array[] {
    this.#endRun();
    this.#endPacked();
    return this.#done;
  }

  #endRun(): void {
    if (!this.#run) return;
    const bytes = this.#run.home.subarray(this.#run.start, this.#run.end);
    if (bytes.length >= LEAST_KEPT_BYTES) {
      this.#endPacked();
      this.#done.push(bytes);
      return;
    }
    const start = this.#packer.add(bytes);
    if (this.#packed?.home !== this.#packer.block) this.#endPacked();
    this.#packed ??= { home: this.#packer.block, start, end: start };
    this.#packed.end += bytes.length;
  }

  #endPacked(): void {
    if (this.#packed) this.#done.push(this.#packed.home.subarray(this.#packed.start, this.#packed.end));
    this.#packed = undefined;
  }
}

export class ShardWriter {
  /** It becomes the index in the end, which takes the same room. */
  readonly #records: Uint32Array;
  readonly #homes: Uint8Array[] = [];
  readonly #packer = new Packer();
  #packerHome = 0;

  constructor(readonly layout: ShardLayout) {
    this.#records = new Uint32Array(layout.partCount * RECORD_WORDS);
  }

  /** Takes over the parts of a whole shard, as they are stored. */
  startFrom(shard: Uint8Array, decompressors: Decompressors): void {
    const { layout } = this;
    const index = layout.format.index.atStart
      ? shard.subarray(0, layout.indexBytes)
      : shard.subarray(-layout.indexBytes);
    const extentOf = layout.readIndex(index, shard.length, decompressors);
    const home = this.#homes.push(shard);
    for (let slot = 0; slot < layout.partCount; slot++) {
      const extent = extentOf(slot);
      if (extent) this.#record(slot, home, extent.offset, extent.length);
    }
  }

  get isEmpty(): boolean {
    for (let at = HOME; at < this.#records.length; at += RECORD_WORDS) if (this.#records[at]) return false;
    return true;
  }

  get(slot: number): Uint8Array | undefined {
    const at = slot * RECORD_WORDS;
    if (this.#records[at + HOME] === 0) return undefined;
    const offset = this.#offsetAt(at);
    return this.#homes[this.#records[at + HOME] - 1].subarray(offset, offset + this.#records[at + LENGTH]);
  }

  set(slot: number, part: Uint8Array | undefined): void {
    if (!part) this.#record(slot, 0, 0, 0);
    else if (part.length >= LEAST_KEPT_BYTES) this.#record(slot, this.#homes.push(part), 0, part.length);
    else {
      const offset = this.#packer.add(part);
      const { block } = this.#packer;
      if (this.#homes[this.#packerHome - 1] !== block) this.#packerHome = this.#homes.push(block);
      this.#record(slot, this.#packerHome, offset, part.length);
    }
  }

  /** The pieces of the shard in order. Nothing may be asked of the writer afterwards. */
  async finish(): Promise<Uint8Array[]> {
    const { format, indexBytes } = this.layout;
    const { atStart, bigEndian, stages } = format.index;
    const records = this.#records;
    const entries = new Uint8Array(records.buffer);
    const view = dataViewOf(entries);
    const [low, high] = bigEndian ? [4, 0] : [0, 4];
    const put = (byte: number, value: number): void => {
      view.setUint32(byte + low, value, !bigEndian);
      view.setUint32(byte + high, 0);
    };
    const body = new Pieces();
    let offset = atStart ? indexBytes : 0;
    for (let at = 0; at < records.length; at += RECORD_WORDS) {
      if (records[at + HOME] === 0) {
        records.fill(0xffffffff, at, at + RECORD_WORDS);
        continue;
      }
      const [start, length] = [this.#offsetAt(at), records[at + LENGTH]];
      body.add(this.#homes[records[at + HOME] - 1], start, start + length);
      put(4 * at, offset);
      put(4 * at + 8, length);
      offset += length;
    }
    if (offset + indexBytes >= 2 ** 32)
      fail("LIMIT_EXCEEDED", "A shard that is written must stay under 4 GiB. Use smaller shards.");
    const index = await applyStages(stages, entries);
    const pieces = atStart ? [index, ...body.finish()] : [...body.finish(), index];
    return format.stages.length > 0 ? [await applyStages(format.stages, concatenate(pieces))] : pieces;
  }

  #offsetAt(at: number): number {
    return this.#records[at + OFFSET_LOW] + 2 ** 32 * this.#records[at + OFFSET_HIGH];
  }

  #record(slot: number, home: number, offset: number, length: number): void {
    const at = slot * RECORD_WORDS;
    this.#records[at + HOME] = home;
    this.#records[at + LENGTH] = length;
    this.#records[at + OFFSET_LOW] = offset;
    this.#records[at + OFFSET_HIGH] = offset / 2 ** 32;
  }
}
