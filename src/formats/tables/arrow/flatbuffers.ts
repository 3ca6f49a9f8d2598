// Reads FlatBuffers, in which Arrow describes itself. Fields are given by their positions in the schema's table.
import { dataViewOf, decodeText } from "../../../core/bytes.ts";
import { times } from "../../../core/numbers.ts";
import { damaged } from "../format.ts";

export class FlatTable {
  private constructor(
    readonly view: DataView,
    readonly at: number,
  ) {}

  static root(bytes: Uint8Array): FlatTable {
    const view = dataViewOf(bytes);
    return new FlatTable(view, view.getUint32(0, true));
  }

  /** A signed integer of so many bytes. */
  number(field: number, bytes: 1 | 2 | 4 | 8, usual = 0): number {
    const [at, { view }] = [this.#place(field), this];
    if (at === undefined) return usual;
    if (bytes === 8) return Number(view.getBigInt64(at, true));
    return bytes === 1 ? view.getInt8(at) : bytes === 2 ? view.getInt16(at, true) : view.getInt32(at, true);
  }

  table(field: number): FlatTable | undefined {
    const at = this.#place(field);
    return at === undefined ? undefined : new FlatTable(this.view, this.#follow(at));
  }

  tables(field: number): FlatTable[] {
    const { at, length } = this.#vector(field, 4);
    return times(length, (n) => new FlatTable(this.view, this.#follow(at + 4 * n)));
  }

  text(field: number): string {
    const { at, length } = this.#vector(field, 1);
    return decodeText(new Uint8Array(this.view.buffer, this.view.byteOffset + at, length), "utf-8");
  }

  /** A vector of structs that consist of `longs` 64-bit integers each. */
  structs(field: number, longs: number): { length: number; get(index: number, member: number): number } {
    const { at, length } = this.#vector(field, 8 * longs);
    const get = (index: number, member: number): number =>
      index >= 0 && index < length
        ? Number(this.view.getBigInt64(at + 8 * (index * longs + member), true))
        : damaged("a batch has fewer columns than the schema");
    return { length, get };
  }

  #place(field: number): number | undefined {
    const directory = this.at - this.view.getInt32(this.at, true);
    const slot = 4 + 2 * field;
    const offset =
      slot < this.view.getUint16(directory, true) ? this.view.getUint16(directory + slot, true) : 0;
    return offset === 0 ? undefined : this.at + offset;
  }

  #follow(at: number): number {
    return at + this.view.getUint32(at, true);
  }

  #vector(field: number, itemBytes: number): { at: number; length: number } {
    const place = this.#place(field);
    if (place === undefined) return { at: 0, length: 0 };
    const start = this.#follow(place);
    const length = this.view.getUint32(start, true);
    if (start + 4 + length * itemBytes > this.view.byteLength)
      damaged("a list in a header runs past its end");
    return { at: start + 4, length };
  }
}
