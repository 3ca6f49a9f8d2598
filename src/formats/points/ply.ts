// The vertices of a PLY file. Other elements are passed over, but must be whole.
import { byteSize } from "../../core/dtypes.ts";
import { fail } from "../../core/errors.ts";
import { describe, listNames } from "../../core/text.ts";
import { narrowText } from "../text/lines.ts";
import type { RowReader } from "../text/rows.ts";
import { asDeclared, bodyReader, checkRows, columnsFor, noteLeftover, readHeader } from "./ascii.ts";
import { assemble } from "./assemble.ts";
import type { PointCloud, PointRequest } from "./cloud.ts";
import { type Element, type Property, parseHeader, SCALAR_PREFIX } from "./ply-header.ts";
import { checkRoom, type Values, valuesAt } from "./records.ts";

/** The values of a property that is no list, by its position among those. */
type Columns = (index: number) => Values;

export function decode(file: Uint8Array, request: PointRequest): PointCloud {
  const bytes = narrowText(file);
  const header = readHeader(bytes, "end_header");
  const { encoding, elements } = parseHeader(header);
  const vertices = elements.find(({ name }) => /^(vertex|vertices|points?)$/i.test(name));
  if (!vertices || scalarsOf(vertices).length === 0) {
    const others =
      elements.length > 0 && !vertices ? `, only ${listNames(elements.map(({ name }) => name))}` : "";
    fail("INVALID_FILE", `The file has no vertex element with coordinates${others}.`);
  }
  const notes: string[] = [];
  const columns =
    encoding === "ascii"
      ? readText(bodyReader(bytes, header), elements, vertices, notes)
      : readBinary(bytes.subarray(header.end), elements, vertices, encoding === "binary_big_endian", notes);
  const names = scalarsOf(vertices).map(({ name }) => name);
  const fields = names.map((name, index) => {
    const short = name.startsWith(SCALAR_PREFIX) ? name.slice(SCALAR_PREFIX.length) : name;
    const isTaken = short === "" || /^[xyz]$/i.test(short) || names.includes(short);
    return { name: isTaken ? name : short, ...columns(index) };
  });
  const stored = `PLY, ${encoding === "ascii" ? "text" : encoding.replace("_", " ").replace("_", "-")}`;
  return assemble({ fields, stored, notes }, request);
}

function scalarsOf({ properties }: Element): Property[] {
  return properties.filter(({ lengthType }) => !lengthType);
}

function nounOf({ name }: Element): string {
  return `${describe(name)} element`;
}

function readText(
  reader: RowReader,
  elements: readonly Element[],
  vertices: Element,
  notes: string[],
): Columns {
  const scalars = scalarsOf(vertices);
  let columns: Float64Array[] = [];
  for (const element of elements) {
    if (element.properties.length === 0) continue;
    if (element !== vertices) {
      checkRows(element.count, reader.skip(element.count), nounOf(element));
      continue;
    }
    columns = columnsFor(reader, element.count, scalars.length);
    const hasLists = scalars.length < element.properties.length;
    const found = hasLists
      ? readAroundLists(reader, element, columns)
      : reader.read(columns, columns[0].length);
    checkRows(element.count, found, "point");
  }
  noteLeftover(reader.skip(Number.POSITIVE_INFINITY), "line", notes);
  return (index) => ({ values: () => asDeclared(columns[index], scalars[index].dtype) });
}

function readAroundLists(reader: RowReader, { properties }: Element, columns: Float64Array[]): number {
  for (let index = 0; index < columns[0].length; index++) {
    const row = reader.nextRow();
    if (!row) return index;
    let at = 0;
    for (const { lengthType } of properties) {
      if (!lengthType) at++;
      else if (Number(row.cells[at]) < row.cells.length - at) row.cells.splice(at, Number(row.cells[at]) + 1);
      else fail("INVALID_FILE", `Line ${row.line} has a list that is not as long as it says.`);
    }
    reader.store(row, columns, index);
  }
  return columns[0].length;
}

function readBinary(
  body: Uint8Array,
  elements: readonly Element[],
  vertices: Element,
  bigEndian: boolean,
  notes: string[],
): Columns {
  let [rest, packed] = [body, body];
  for (const element of elements) {
    const size = element.count * sizeOf(scalarsOf(element));
    checkRoom(element.count, element === vertices ? "point" : nounOf(element), size, rest.length);
    const hasLists = element.properties.some(({ lengthType }) => lengthType);
    if (element === vertices) packed = hasLists ? new Uint8Array(size) : rest;
    rest = rest.subarray(
      hasLists ? passLists(rest, element, bigEndian, element === vertices ? packed : undefined) : size,
    );
  }
  // Some writers end with a line break.
  if (rest.length > 2) noteLeftover(rest.length, "byte", notes);
  const scalars = scalarsOf(vertices);
  const records = { bytes: packed, count: vertices.count, stride: sizeOf(scalars), bigEndian };
  return (index) => valuesAt(records, sizeOf(scalars.slice(0, index)), scalars[index].dtype);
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
