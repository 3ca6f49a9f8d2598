// The little-endian records in which an RNTuple describes itself.
import { dataViewOf, decodeText } from "../../../core/bytes.ts";
import { FRESH } from "../../arena.ts";
import type { Input } from "../../ranges.ts";
import { damaged, unsupported } from "../format.ts";
import { verified } from "./checksums.ts";
import { unzip } from "./compression.ts";

export interface Locator {
  readonly at: number;
  readonly bytes: number;
}

export const ENVELOPE = { header: 1, footer: 2, pageList: 3 };

export class Frame {
  at = 0;
  readonly #view: DataView;

  constructor(readonly bytes: Uint8Array) {
    this.#view = dataViewOf(bytes);
  }

  number(bytes: 2 | 4 | 8): number {
    const [view, { at }] = [this.#view, this];
    this.at += bytes;
    return bytes === 8
      ? Number(view.getBigInt64(at, true))
      : bytes === 4
        ? view.getInt32(at, true)
        : view.getUint16(at, true);
  }

  float(): number {
    return this.#view.getFloat64(this.skip(8).at - 8, true);
  }

  skip(bytes: number): this {
    this.at += bytes;
    return this;
  }

  take(length: number): Uint8Array {
    if (!(length >= 0 && this.at + length <= this.bytes.length))
      damaged("a part of its description runs past its end");
    return this.bytes.subarray(this.at, this.skip(length).at);
  }

  text(): string {
    return decodeText(this.take(this.number(4)), "utf-8");
  }

  /** The frame that comes next. Its size is given, so what later versions add to it is passed over. */
  frame(): Frame {
    return new Frame(this.take(Math.abs(this.number(8)) - 8));
  }

  /** The items that follow their count in this frame. */
  items<T>(read: (frame: Frame) => T): T[] {
    const items: T[] = [];
    for (let left = this.number(4); left > 0; left--) items.push(read(this));
    return items;
  }

  /** The list of frames that comes next. */
  list<T>(read: (frame: Frame) => T): T[] {
    return this.frame().items((list) => read(list.frame()));
  }

  locator(): Locator {
    const bytes = this.number(4);
    if (bytes < 0)
      unsupported(
        "RNTuple pages that are not plain ranges of the file",
        "Write it again with smaller pages.",
      );
    return { bytes, at: this.number(8) };
  }

  checkFeatures(): void {
    if (this.number(8) !== 0)
      unsupported("RNTuple features from after version 1.0", "Write it again as a TTree.");
  }
}

export async function readEnvelope(
  input: Input,
  { at, bytes }: Locator,
  size: number,
  type: number,
): Promise<Frame> {
  const envelope = new Frame(await unzip(await input.read(at, bytes), size, FRESH));
  if (envelope.number(2) !== type || envelope.number(4) !== size)
    damaged("a part of its RNTuple is not where it should be");
  verified(envelope.bytes, "the description of its RNTuple");
  return envelope.skip(2);
}
