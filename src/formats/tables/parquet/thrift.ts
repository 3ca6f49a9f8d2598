// Thrift's compact protocol, in which Parquet describes itself.
import { damaged } from "../format.ts";

type Value = number | boolean | Uint8Array | Struct | Value[] | undefined;

const [TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, STRUCT] = [
  1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12,
];
const MOST_DEPTH = 32;
const decoder = new TextDecoder();

/** Fields by their numbers. One that is of another type than expected counts as absent. */
export class Struct {
  readonly fields: Value[] = [];

  number(id: number): number | undefined {
    const value = this.fields[id];
    return typeof value === "number" ? value : undefined;
  }

  /** A size, position or code that must be there. */
  count(id: number, what: string): number {
    const value = this.number(id);
    return value !== undefined && value >= 0 ? value : damaged(`${what} is missing or negative`);
  }

  text(id: number): string {
    const value = this.fields[id];
    return value instanceof Uint8Array ? decoder.decode(value.slice()) : "";
  }

  struct(id: number): Struct | undefined {
    const value = this.fields[id];
    return value instanceof Struct ? value : undefined;
  }

  structs(id: number): Struct[] {
    const value = this.fields[id];
    return Array.isArray(value) ? value.filter((item) => item instanceof Struct) : [];
  }
}

export class Cursor {
  at = 0;

  constructor(readonly bytes: Uint8Array) {}

  byte(): number {
    return this.at < this.bytes.length ? this.bytes[this.at++] : damaged("a header runs past its end");
  }

  take(length: number): Uint8Array {
    if (!(length <= this.bytes.length - this.at)) damaged("a page or name runs past its end");
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  varint(): number {
    for (let value = 0, scale = 1; scale < 2 ** 70; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    return damaged("a number never ends");
  }

  struct(depth = 0): Struct {
    const struct = new Struct();
    for (let id = 0, head = this.byte(); head !== 0; head = this.byte()) {
      id = head < 16 ? this.#zigzag() : id + (head >> 4);
      const type = head & 15;
      struct.fields[id] = type === TRUE || type === FALSE ? type === TRUE : this.#value(type, depth);
    }
    return struct;
  }

  #zigzag(): number {
    const value = this.varint();
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }

  #value(type: number, depth: number): Value {
    if (depth > MOST_DEPTH) damaged("a header nests too deeply");
    if (type === I32 || type === I64 || type === I16) return this.#zigzag();
    if (type === STRUCT) return this.struct(depth + 1);
    if (type === BINARY || type === DOUBLE) return this.take(type === DOUBLE ? 8 : this.varint());
    if (type === BYTE || type === TRUE || type === FALSE) return this.byte();
    if (type !== LIST && type !== SET) damaged("a header has a field of no known type");
    const head = this.byte();
    const items: Value[] = [];
    // Each item takes a byte at least, so a wrong length soon runs past the end.
    for (let left = head >> 4 === 15 ? this.varint() : head >> 4; left > 0; left--)
      items.push(this.#value(head & 15, depth + 1));
    return items;
  }
}
