// The vertices of a PLY file. Other elements are passed over, but must be whole.

import { byteSize } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { describe, listNames } from "../../core/text.ts";
import { type Input, inMemory, readRest } from "../ranges.ts";
import { readAll } from "../text/read-all.ts";
import type { RowReader } from "../text/rows.ts";
import { checkRows, noteLeftover, readBody, readHeader, type Section, type TextColumns } from "./ascii.ts";
import { assemble } from "./assemble.ts";
import type { Field, PointContents, PointRequest, RecordRange, Records } from "./cloud.ts";
import { withReference } from "./crs/ply.ts";
import { type Element, type Property, parseHeader, SCALAR_PREFIX } from "./ply-header.ts";
import { checkRoom, valuesAt } from "./records.ts";

export async function decode(file: Input, request: PointRequest): Promise<PointContents> {
  const { input, header } = await readHeader(file, "end_header", request);
  const { encoding, elements } = parseHeader(header);
  const vertices = elements.find(({ name }) => /^(vertex|vertices|points?)$/i.test(name));
  if (!vertices || scalarsOf(vertices).length === 0) {
    const others =
      elements.length > 0 && !vertices ? `, only ${listNames(elements.map(({ name }) => name))}` : "";
    fail("INVALID_FILE", `The file has no vertex element with coordinates${others}.`);
  }
  const notes: string[] = [];
  const scalars = scalarsOf(vertices);
  const names = new Set(scalars.map(({ name }) => name));
  const shown = scalars.map(({ name }) => {
    const short = name.startsWith(SCALAR_PREFIX) ? name.slice(SCALAR_PREFIX.length) : name;
    return short === "" || /^[xyz]$/i.test(short) || names.has(short) ? name : short;
  });
  if (encoding === "ascii") {
    const sections = elements
      .filter(({ properties }) => properties.length > 0)
      .map((each) => sectionOf(each, each === vertices));
    return (async function* () {
      for await (const columns of readBody(input, header, sections, request, notes)) {
        const fields = scalars.map(({ dtype }, n) => ({
          name: shown[n],
          values: () => columns.asDeclared(n, dtype),
        }));
        yield withReference(assemble({ fields, stored: "PLY, text", notes }, request), header);
      }
    })();
  }
  const bigEndian = encoding === "binary_big_endian";
  const fieldsOf = (block: Records): Field[] => {
    let end = 0;
    return scalars.map(({ dtype }, n) => {
      end += byteSize(dtype);
      return { name: shown[n], ...valuesAt(block, end - byteSize(dtype), dtype) };
    });
  };
  const range = await findVertices(input, header.end, elements, vertices, bigEndian, notes);
  const stored = `PLY, binary ${bigEndian ? "big" : "little"}-endian`;
  return {
    count: range.count,
    stride: sizeOf(scalars),
    bigEndian,
    stored,
    notes,
    ranges: () => [range],
    fieldsOf,
    finish: (cloud) => withReference(cloud, header),
  };
}

function scalarsOf({ properties }: Element): Property[] {
  return properties.filter(({ lengthType }) => !lengthType);
}

function nounOf({ name }: Element): string {
  return `${describe(name)} element`;
}

function sectionOf(element: Element, isVertices: boolean): Section {
  const [{ count, properties }, width] = [element, scalarsOf(element).length];
  if (!isVertices) return { count, noun: nounOf(element) };
  const read = (reader: RowReader, columns: TextColumns): number | Promise<number> =>
    width < properties.length
      ? readAroundLists(reader, element, columns)
      : readAll(reader, columns.floats, columns.floats[0].length, columns.rules);
  return { count, noun: "point", points: { width, read } };
}

function readAroundLists(reader: RowReader, { properties }: Element, { floats, rules }: TextColumns): number {
  for (let index = 0; index < floats[0].length; index++) {
    const row = reader.nextRow();
    if (!row) return index;
    let at = 0;
    for (const { lengthType } of properties) {
      if (!lengthType) at++;
      else if (Number(row.cells[at]) < row.cells.length - at) row.cells.splice(at, Number(row.cells[at]) + 1);
      else fail("INVALID_FILE", `Line ${row.line} has a list that is not as long as it says.`);
    }
    reader.store(row, floats, index, rules);
  }
  return floats[0].length;
}

/** Passes every element of a binary body, which starts at `bodyStart`. */
async function findVertices(
  input: Input,
  bodyStart: number,
  elements: readonly Element[],
  vertices: Element,
  bigEndian: boolean,
  notes: string[],
): Promise<RecordRange> {
  let [at, place] = [bodyStart, { input, start: bodyStart }];
  let tail: Uint8Array | undefined;
  for (const element of elements) {
    const size = element.count * sizeOf(scalarsOf(element));
    checkRoom(element.count, element === vertices ? "point" : nounOf(element), size, input.size - at);
    const hasLists = element.properties.some(({ lengthType }) => lengthType);
    const packed = hasLists && element === vertices ? new Uint8Array(size) : undefined;
    if (element === vertices) place = packed ? { input: inMemory(packed), start: 0 } : { input, start: at };
    if (hasLists) {
      tail ??= await readRest(input, at);
      at += passLists(tail.subarray(tail.length - (input.size - at)), element, bigEndian, packed);
    } else at += size;
  }
  // Some writers end with a line break.
  if (input.size - at > 2) noteLeftover(input.size - at, "byte", notes);
  return { ...place, count: vertices.count };
}

function sizeOf(scalars: readonly Property[]): number {
  return scalars.reduce((size, { dtype }) => size + byteSize(dtype), 0);
}

/** Gives the size of an element whose records have lists, and copies their other properties to `packed`. */
function passLists(bytes: Uint8Array, element: Element, bigEndian: boolean, packed?: Uint8Array): number {
  const widths = element.properties.map(({ dtype }) => byteSize(dtype));
  const prefixes = element.properties.map(({ lengthType }) => (lengthType ? byteSize(lengthType) : 0));
  let [at, filled] = [0, 0];
  for (let record = 0; record < element.count; record++) {
    for (let property = 0; property < widths.length; property++) {
      const prefix = prefixes[property];
      let length = prefix === 0 ? 1 : 0;
      for (let n = 0; n < prefix; n++) length = 256 * length + bytes[at + (bigEndian ? n : prefix - 1 - n)];
      if (packed && prefix === 0) for (let n = 0; n < widths[property]; n++) packed[filled++] = bytes[at + n];
      at += prefix + length * widths[property];
    }
    if (!(at <= bytes.length)) checkRows(element.count, record, nounOf(element));
  }
  return at;
}
