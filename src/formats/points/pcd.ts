// The Point Cloud Library's format. An organised cloud is read row by row, with NaN where there was no return.

import { dataViewOf } from "../../core/bytes.ts";
import { byteSize, DTYPES, type DType } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { describe, plural } from "../../core/text.ts";
import { type Input, readRest } from "../ranges.ts";
import { readAll } from "../text/read-all.ts";
import type { RowReader } from "../text/rows.ts";
import { type Header, noteLeftover, readBody, readHeader, type TextColumns } from "./ascii.ts";
import { assemble, type Remarks } from "./assemble.ts";
import type { Field, PointContents, PointRequest } from "./cloud.ts";
import { decompressLzf, MOST_LZF_RATIO } from "./lzf.ts";
import { bitsOf, checkRoom, type Values, valuesAt } from "./records.ts";

/** One value of a point. A field with a COUNT above 1 has several. */
interface Slot {
  readonly name: string;
  readonly dtype: DType;
  /** In bytes: where its field starts in a record, the field's size, and its own place in the field. */
  readonly fieldStart: number;
  readonly fieldSize: number;
  readonly offset: number;
}

interface Layout {
  readonly slots: readonly Slot[];
  readonly stride: number;
  readonly count: number;
  readonly encoding: string;
  readonly grid: string;
}

const KINDS: Readonly<Record<string, string>> = { I: "int", U: "uint", F: "float" };
const MOST_SLOTS = 2 ** 14;

export async function decode(file: Input, request: PointRequest): Promise<PointContents> {
  const { input, header } = await readHeader(file, "data", request);
  const layout = parseHeader(header);
  const { slots, stride, count, encoding } = layout;
  const remarks: Remarks = { stored: `PCD, ${encoding}${layout.grid}`, notes: [] };
  const fieldsBy = (read: (slot: Slot, index: number) => Values): Field[] =>
    slots.flatMap((slot, index) => fieldsOf(slot, read(slot, index)));
  const typeOf = (slot: Slot): DType => (isColor(slot) ? "uint32" : slot.dtype);

  if (encoding === "ascii") {
    const read = (reader: RowReader, { floats, rules }: TextColumns): Promise<number> =>
      readAll(reader, floats, floats[0].length, rules);
    const sections = [{ count, noun: "point", points: { width: slots.length, read } }];
    return (async function* () {
      for await (const { floats, asDeclared } of readBody(input, header, sections, request, remarks.notes)) {
        const fields = fieldsBy((slot, index) => ({
          values: () => (isColor(slot) ? colorBits(floats[index]) : asDeclared(index, slot.dtype)),
        }));
        yield assemble({ ...remarks, fields }, request);
      }
    })();
  }
  if (encoding === "binary_compressed") {
    // Its values lie field by field.
    const bytes = decompress(await readRest(input, header.end), layout);
    const fields = fieldsBy((slot) =>
      valuesAt({ bytes, count, stride: slot.fieldSize }, count * slot.fieldStart + slot.offset, typeOf(slot)),
    );
    return assemble({ ...remarks, fields }, request);
  }
  checkRoom(count, "point", count * stride, input.size - header.end);
  // PCL pads its files with zeros.
  const rest = await readRest(input, header.end + count * stride);
  if (rest.length > 2 && rest.some(Boolean)) noteLeftover(rest.length, "byte", remarks.notes);
  return {
    ...remarks,
    count,
    stride,
    ranges: () => [{ input, start: header.end, count }],
    fieldsOf: (block) => fieldsBy((slot) => valuesAt(block, slot.fieldStart + slot.offset, typeOf(slot))),
  };
}

function isColor({ name, fieldSize }: Slot): boolean {
  return /^rgba?$/i.test(name) && fieldSize === 4;
}

function fieldsOf(slot: Slot, stored: Values): Field[] {
  // This names padding.
  if (/^_(_\d+)?$/.test(slot.name)) return [];
  if (!isColor(slot)) return [{ name: slot.name, ...stored }];
  const channels = Object.entries({ red: 16, green: 8, blue: 0, alpha: 24 }).slice(0, slot.name.length);
  return channels.map(([name, shift]) => ({ name, values: () => bitsOf(stored.values(), shift, 8) }));
}

/** Text spells a packed colour as an integer or, in older files, as the float32 with the same bits. */
function colorBits(values: Float64Array): Uint32Array {
  const bits = new Uint32Array(Float32Array.from(values).buffer);
  for (let n = 0; n < bits.length; n++) if (values[n] === values[n] >>> 0) bits[n] = values[n];
  return bits;
}

function parseHeader({ lines, isComplete }: Header): Layout {
  const entries = new Map(lines.map(({ words: [key, ...values] }) => [key.toUpperCase(), values]));
  const names = entries.get("FIELDS") ?? entries.get("COLUMNS") ?? [];
  if (names.length === 0)
    fail("INVALID_FILE", "This is not a PCD file, or it is cut short: it has no FIELDS line.");
  if (!isComplete) fail("INVALID_FILE", "The file is cut short: its header has no DATA line.");
  const wordsOf = (key: string, length: number, usual: string): string[] => {
    const words = entries.get(key) ?? Array(length).fill(usual);
    if (words.length === length) return words;
    return fail(
      "INVALID_FILE",
      `The header's ${key} line has ${plural(words.length, "value")}, but needs ${length}.`,
    );
  };
  const numbersOf = (key: string, length: number, usual: number): number[] =>
    wordsOf(key, length, String(usual)).map((word) =>
      /^\d{1,15}$/.test(word)
        ? Number(word)
        : fail("INVALID_FILE", `The header's ${key} line has ${describe(word)}, which is no whole number.`),
    );

  const [sizes, counts] = [numbersOf("SIZE", names.length, 4), numbersOf("COUNT", names.length, 1)];
  const total = counts.reduce((sum, count) => sum + count);
  if (total === 0 || total > MOST_SLOTS)
    fail("INVALID_FILE", `The header gives a point ${total} values; it may have 1 to ${MOST_SLOTS}.`);
  const slots: Slot[] = [];
  let stride = 0;
  for (const [field, kind] of wordsOf("TYPE", names.length, "F").entries()) {
    const dtype =
      DTYPES.find((each) => each === `${KINDS[kind.toUpperCase()]}${8 * sizes[field]}`) ??
      fail(
        "INVALID_FILE",
        `Field ${describe(names[field])} has TYPE ${describe(kind)} and SIZE ${sizes[field]}, which PCD does not know.`,
      );
    const fieldSize = counts[field] * byteSize(dtype);
    for (let n = 0; n < counts[field]; n++) {
      const name = counts[field] > 1 ? `${names[field]}_${n}` : names[field];
      slots.push({ name, dtype, fieldStart: stride, fieldSize, offset: n * byteSize(dtype) });
    }
    stride += fieldSize;
  }

  if (!entries.has("POINTS") && !entries.has("WIDTH"))
    fail("INVALID_FILE", "The header has neither POINTS nor WIDTH.");
  const [[width], [height]] = [numbersOf("WIDTH", 1, 0), numbersOf("HEIGHT", 1, 1)];
  const count = entries.has("POINTS") ? numbersOf("POINTS", 1, 0)[0] : width * height;
  if (width * height > 0 && width * height !== count)
    fail(
      "INVALID_FILE",
      `The header is wrong: WIDTH ${width} times HEIGHT ${height} is not POINTS ${count}.`,
    );
  const encoding = wordsOf("DATA", 1, "")[0].toLowerCase();
  if (!["ascii", "binary", "binary_compressed"].includes(encoding))
    fail("INVALID_FILE", `DATA must be ascii, binary or binary_compressed, but it is ${describe(encoding)}.`);
  return { slots, stride, count, encoding, grid: height > 1 ? `, ${height} rows of ${width}` : "" };
}

function decompress(body: Uint8Array, { count, stride }: Layout): Uint8Array {
  if (count === 0) return new Uint8Array(0);
  checkRoom(count, "compressed point", 8, body.length);
  const [packed, size] = [0, 4].map((at) => dataViewOf(body).getUint32(at, true));
  checkRoom(count, "compressed point", 8 + packed, body.length);
  if (size !== count * stride)
    fail(
      "INVALID_FILE",
      `The header is wrong: ${plural(count, "point")} need ${count * stride} bytes, but the compressed data holds ${size}.`,
    );
  const unpacked = size <= packed * MOST_LZF_RATIO ? new Uint8Array(size) : undefined;
  if (!unpacked || !decompressLzf(body.subarray(8, 8 + packed), unpacked))
    fail("INVALID_FILE", "The compressed points are damaged.");
  return unpacked;
}
