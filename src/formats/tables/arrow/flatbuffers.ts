// Arrow describes itself in FlatBuffers. Fields are given by their positions in the schema's table.
// Libraries for all of Arrow do not fit. apache-arrow adds 8.9 MB to the install. Flechette takes only whole files, so
// four columns of a thousand take it 8 times as long.
import { ByteBuffer } from "flatbuffers";
import { decodeText } from "../../../core/bytes.ts";
import { times } from "../../../core/numbers.ts";
import { damaged } from "../format.ts";

export class FlatTable {
  private constructor(
    readonly buffer: ByteBuffer,
    readonly at: number,
  ) {
    this.#check(at, 4);
    const directory = at - buffer.readInt32(at);
    this.#check(directory, Math.max(4, buffer.readUint16(directory)));
  }

  static root(bytes: Uint8Array): FlatTable {
    const buffer = new ByteBuffer(bytes);
    return new FlatTable(buffer, buffer.__indirect(0));
  }

  /** A signed integer of so many bytes. */
  number(field: number, bytes: 1 | 2 | 4 | 8, usual = 0): number {
    const [at, { buffer }] = [this.#place(field, bytes), this];
    if (at === undefined) return usual;
    if (bytes === 8) return this.#long(at);
    return bytes === 1 ? buffer.readInt8(at) : bytes === 2 ? buffer.readInt16(at) : buffer.readInt32(at);
  }

  table(field: number): FlatTable | undefined {
    const at = this.#place(field, 4);
    return at === undefined ? undefined : new FlatTable(this.buffer, this.buffer.__indirect(at));
  }

  tables(field: number): FlatTable[] {
    const { at, length } = this.#vector(field, 4);
    return times(length, (n) => new FlatTable(this.buffer, this.buffer.__indirect(at + 4 * n)));
  }

  text(field: number): string {
    const { at, length } = this.#vector(field, 1);
    return decodeText(this.buffer.bytes().subarray(at, at + length), "utf-8");
  }

  /** A vector of structs that consist of `longs` 64-bit integers each. */
  structs(field: number, longs: number): { length: number; get(index: number, member: number): number } {
    const { at, length } = this.#vector(field, 8 * longs);
    const get = (index: number, member: number): number =>
      index >= 0 && index < length
        ? this.#long(at + 8 * (index * longs + member))
        : damaged("a batch has fewer columns than the schema");
    return { length, get };
  }

  /** Without the BigInts of `readInt64`. */
  #long(at: number): number {
    return this.buffer.readUint32(at) + 2 ** 32 * this.buffer.readInt32(at + 4);
  }

  #place(field: number, bytes: number): number | undefined {
    const offset = this.buffer.__offset(this.at, 4 + 2 * field);
    return offset === 0 ? undefined : this.#check(this.at + offset, bytes);
  }

  #vector(field: number, itemBytes: number): { at: number; length: number } {
    const place = this.#place(field, 4);
    if (place === undefined) return { at: 0, length: 0 };
    const length = this.buffer.__vector_len(place);
    return { at: this.#check(this.buffer.__vector(place), length * itemBytes), length };
  }

  /** The library reads zeros beyond the end. */
  #check(at: number, bytes: number): number {
    const isInside = at >= 0 && bytes >= 0 && at + bytes <= this.buffer.capacity();
    return isInside ? at : damaged("a part of a header lies outside it");
  }
}
