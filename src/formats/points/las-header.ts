// The header of a LAS or LAZ file, versions 1.0 to 1.4.

import { dataViewOf, decodeText } from "../../core/bytes.ts";
import { fail } from "../../core/errors.ts";
import type { Input } from "../ranges.ts";

export interface LasHeader {
  readonly version: string;
  readonly pointFormat: number;
  readonly isCompressed: boolean;
  /** Whether the coordinate system's text comes before GeoTIFF's keys. */
  readonly prefersWkt: boolean;
  /** Where the points start, how many there are, and the bytes of each. */
  readonly start: number;
  readonly count: number;
  readonly stride: number;
  readonly scales: readonly number[];
  readonly offsets: readonly number[];
  /** For x, y and z, the greatest value and the least. */
  readonly bounds: readonly number[];
  /** The variable-length records, by their owner and number, such as "LASF_Spec 4". */
  readonly records: ReadonlyMap<string, Uint8Array>;
}

/** The bytes of a point in each format, without extra bytes. */
export const POINT_SIZES: readonly number[] = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67];

const SHORTEST_HEADER = 227;
const LONGEST_HEADER = 375;
const RECORD_HEADER = 54;
const EXTENDED_HEADER = 60;
/** Only these are read of the records after the points, since others may be long: waveforms, or an index. */
const DESCRIPTIVE = /^(LASF_Projection \d+|liblas 2112|LASF_Spec 4)$/;

export async function readHeader(input: Input): Promise<LasHeader> {
  const bytes = await input.read(0, Math.min(LONGEST_HEADER, input.size));
  if (!"LASF".startsWith(textOf(bytes, 0, 4) || "-"))
    fail("INVALID_FILE", 'This is not a LAS file: it does not start with "LASF".');
  const view = dataViewOf(bytes);
  if (bytes.length < SHORTEST_HEADER) fail("INVALID_FILE", "The file is cut short within its header.");
  const [major, minor] = bytes.subarray(24);
  if (major !== 1 || minor > 4)
    fail("INVALID_FILE", `This is LAS ${major}.${minor}; versions 1.0 to 1.4 can be read.`);
  const [size, start] = [view.getUint16(94, true), view.getUint32(96, true)];
  if (size < SHORTEST_HEADER || start < size)
    fail(
      "INVALID_FILE",
      `The header is wrong: it claims to take ${size} bytes, with the points at byte ${start}.`,
    );
  if (start > input.size)
    fail(
      "INVALID_FILE",
      `The file is cut short: its points start at byte ${start}, but it has ${input.size}.`,
    );

  const [pointFormat, stride] = [bytes[104] & 63, view.getUint16(105, true)];
  if (pointFormat >= POINT_SIZES.length)
    fail("INVALID_FILE", `The points have format ${pointFormat}; LAS has formats 0 to 10.`);
  if (stride < POINT_SIZES[pointFormat])
    fail(
      "INVALID_FILE",
      `The header is wrong: a point of format ${pointFormat} takes at least ${POINT_SIZES[pointFormat]} bytes, not ${stride}.`,
    );
  const longCount = minor === 4 && size >= LONGEST_HEADER ? Number(view.getBigUint64(247, true)) : 0;
  const triple = (at: number): number[] => [0, 8, 16].map((step) => view.getFloat64(at + step, true));
  const [scales, offsets] = [triple(131), triple(155)];
  if (![...scales, ...offsets].every(Number.isFinite) || scales.includes(0))
    fail(
      "INVALID_FILE",
      `The header is wrong: its scales are ${scales.join(", ")} and its offsets ${offsets.join(", ")}.`,
    );
  const records = readRecords(await input.read(size, start - size), view.getUint32(100, true));
  if (minor === 4 && size >= LONGEST_HEADER)
    await addExtendedRecords(records, input, Number(view.getBigUint64(235, true)), view.getUint32(243, true));
  return {
    version: `${major}.${minor}`,
    pointFormat,
    isCompressed: bytes[104] >= 64,
    prefersWkt: minor === 4 && (bytes[6] & 16) !== 0,
    start,
    count: longCount || view.getUint32(107, true),
    stride,
    scales,
    offsets,
    bounds: [...triple(179), ...triple(203)],
    records,
  };
}

function readRecords(bytes: Uint8Array, count: number): Map<string, Uint8Array> {
  const view = dataViewOf(bytes);
  const records = new Map<string, Uint8Array>();
  for (let index = 0, at = 0; index < count; index++) {
    const start = at + RECORD_HEADER;
    const end = start <= bytes.length ? start + view.getUint16(at + 20, true) : start;
    if (end > bytes.length)
      fail("INVALID_FILE", `The header is wrong: record ${index + 1} of its ${count} runs into the points.`);
    records.set(keyOf(bytes, at), bytes.subarray(start, end));
    at = end;
  }
  return records;
}

async function addExtendedRecords(
  records: Map<string, Uint8Array>,
  input: Input,
  first: number,
  count: number,
): Promise<void> {
  for (let index = 0, at = first; index < count && first > 0; index++) {
    const start = at + EXTENDED_HEADER;
    const head = start <= input.size ? await input.read(at, EXTENDED_HEADER) : undefined;
    const length = head ? Number(dataViewOf(head).getBigUint64(20, true)) : 0;
    if (!head || start + length > input.size)
      fail(
        "INVALID_FILE",
        `The file is cut short, or its header is wrong: record ${index + 1} of the ${count} after the points runs past its end.`,
      );
    const key = keyOf(head, 0);
    if (DESCRIPTIVE.test(key)) records.set(key, await input.read(start, length));
    at = start + length;
  }
}

function keyOf(bytes: Uint8Array, at: number): string {
  return `${textOf(bytes, at + 2, 16)} ${dataViewOf(bytes).getUint16(at + 18, true)}`;
}

/** Text that is padded with zeros. */
export function textOf(bytes: Uint8Array, at: number, length: number): string {
  return decodeText(bytes.subarray(at, at + length), "latin1").split("\0")[0];
}
