// The zip format: stored and deflated entries, and zip64. Offsets are those of PKWARE's APPNOTE.
// No library is used, as each is too slow. Reading a deflated archive takes 3 to 5 times as long with fflate 0.8, and
// 4.5 to 5 with unzipit 2.1, neither of which reads a part of an entry; zip.js 2.25 takes 5 to 11, and is 8.6 MB.
// Writing takes 3.7 times as long with fflate's zipSync and 4 to 5 with client-zip. fflate's streaming Zip keeps pace,
// but has no zip64, and leaves the sizes out of the headers, where a reader of a stream needs them.
import { platform } from "#compression";
import { concatenate, decodeText } from "../../core/bytes.ts";
import { fail } from "../../core/errors.ts";
import { formatBytes } from "../../core/text.ts";
import { Overflow } from "./contract.ts";
import { inflater } from "./decoders.ts";

export interface ZipEntry {
  readonly name: string;
  readonly flags: number;
  readonly method: number;
  readonly crc: number;
  readonly size: number;
  readonly packedSize: number;
  readonly headerOffset: number;
}

const SIGNATURES = {
  local: 0x04034b50,
  central: 0x02014b50,
  end: 0x06054b50,
  end64: 0x06064b50,
  locator64: 0x07064b50,
};
const LENGTHS = { local: 30, central: 46, end: 22, locator64: 20, end64: 56, longestComment: 0xffff };
const METHODS = { stored: 0, deflated: 8 };
const FLAGS = { encrypted: 1, utf8: 0x800 };
const ZIP64_FIELD = 1;
const SEE_ZIP64 = 0xffffffff;
const BEST_DEFLATE_RATIO = 1032;
const MOST_BYTES = 2 ** 32 - 1;
const COUNT_IN_ZIP64 = 0xffff;

/** This much of an archive's end is sure to say where its directory is. */
export const TAIL_BYTES = LENGTHS.end + LENGTHS.longestComment + LENGTHS.locator64 + LENGTHS.end64;
export const HEADER_BYTES = LENGTHS.local;

export interface Directory {
  readonly count: number;
  readonly start: number;
  readonly length: number;
}

function damaged(detail: string, cause?: unknown): never {
  return fail("INVALID_FILE", `The archive is damaged: ${detail}.`, cause);
}

export function span(bytes: Uint8Array, offset: number, length: number): Uint8Array {
  if (offset + length > bytes.length) damaged("it refers to bytes past its end");
  return bytes.subarray(offset, offset + length);
}

function unsigned(bytes: Uint8Array, offset: number, width: number): number {
  return span(bytes, offset, width).reduceRight((value, byte) => value * 256 + byte, 0);
}

/** `bytes` starts with the directory. */
export function parseDirectory(bytes: Uint8Array, { count, start, length }: Directory): ZipEntry[] {
  const entries: ZipEntry[] = [];
  let rest = span(bytes, 0, length);
  while (rest.length > 0) {
    if (unsigned(rest, 0, 4) !== SIGNATURES.central) damaged("its directory is not where it should be");
    const [nameLength, extraLength, commentLength] = [28, 30, 32].map((at) => unsigned(rest, at, 2));
    const wide = zip64Values(span(rest, LENGTHS.central + nameLength, extraLength));
    const [size, packedSize, headerOffset] = [24, 20, 42].map((at) => {
      const value = unsigned(rest, at, 4);
      return value === SEE_ZIP64 ? (wide.shift() ?? value) : value;
    });
    const name = decodeText(span(rest, LENGTHS.central, nameLength), "utf-8");
    const [flags, method, crc] = [unsigned(rest, 8, 2), unsigned(rest, 10, 2), unsigned(rest, 16, 4)];
    entries.push({ name, flags, method, crc, size, packedSize, headerOffset });
    rest = rest.subarray(LENGTHS.central + nameLength + extraLength + commentLength);
  }
  if (entries.length !== count) damaged(`its directory lists ${entries.length} of ${count} entries`);
  // Entries that overlap could inflate a small file without bound.
  if (entries.reduce((total, entry) => total + entry.packedSize, 0) > start)
    damaged("its entries claim more bytes than it has");
  return entries;
}

/** Gives undefined if `tail` is not the end of an archive. */
export function findDirectory(tail: Uint8Array): Directory | undefined {
  const last = tail.length - LENGTHS.end;
  for (let end = last; end >= Math.max(0, last - LENGTHS.longestComment); end--) {
    if (tail[end] !== 0x50 || unsigned(tail, end, 4) !== SIGNATURES.end) continue;
    const end64 = end - LENGTHS.locator64 - LENGTHS.end64;
    const isZip64 = end64 >= 0 && unsigned(tail, end - LENGTHS.locator64, 4) === SIGNATURES.locator64;
    const [count, length, start] = isZip64
      ? [32, 40, 48].map((at) => unsigned(tail, end64 + at, 8))
      : [unsigned(tail, end + 10, 2), unsigned(tail, end + 12, 4), unsigned(tail, end + 16, 4)];
    return { count, start, length };
  }
  return undefined;
}

function zip64Values(extra: Uint8Array): number[] {
  for (let at = 0; at + 4 <= extra.length; at += 4 + unsigned(extra, at + 2, 2)) {
    if (unsigned(extra, at, 2) !== ZIP64_FIELD) continue;
    const length = unsigned(extra, at + 2, 2) >> 3;
    return Array.from({ length }, (_, n) => unsigned(extra, at + 4 + 8 * n, 8));
  }
  return [];
}

/** Where an entry's data starts, counted from its header. `header` reaches at least to the end of the name. */
export function dataOffset(header: Uint8Array, entry: ZipEntry): number {
  if (entry.flags & FLAGS.encrypted)
    fail("INVALID_FILE", "The entry is encrypted. Save it without a password.");
  if (unsigned(header, 0, 4) !== SIGNATURES.local) damaged("the entry is not where it should be");
  const nameLength = unsigned(header, 26, 2);
  if (decodeText(span(header, LENGTHS.local, nameLength), "utf-8") !== entry.name)
    damaged("the entry has two names");
  return LENGTHS.local + nameLength + unsigned(header, 28, 2);
}

export function isStored({ method, size, packedSize }: ZipEntry): boolean {
  return method === METHODS.stored && size === packedSize;
}

/** An entry's contents, checked against its size and CRC. */
export function unpackEntry(packed: Uint8Array, entry: ZipEntry): Uint8Array {
  const contents = entry.method === METHODS.stored ? packed : inflateEntry(packed, entry);
  if (contents.length !== entry.size) damaged(`the entry holds ${contents.length} of ${entry.size} bytes`);
  if (platform.crc32(contents) !== entry.crc) damaged("the entry fails its CRC check");
  return contents;
}

function inflateEntry(packed: Uint8Array, { method, size }: ZipEntry): Uint8Array {
  if (method !== METHODS.deflated)
    fail(
      "INVALID_FILE",
      `The entry uses zip method ${method}. Only stored and deflated entries can be read.`,
    );
  if (size > packed.length * BEST_DEFLATE_RATIO) damaged(`${packed.length} bytes cannot inflate to ${size}`);
  if (size >= MOST_BYTES) fail("LIMIT_EXCEEDED", `The entry takes ${formatBytes(size)}; the limit is 4 GiB.`);
  const contents = new Uint8Array(size);
  try {
    return contents.subarray(0, inflater("deflate")(packed, contents));
  } catch (error) {
    if (error instanceof Overflow) damaged(`the entry inflates past its declared ${size} bytes`);
    return damaged("the entry cannot be inflated", error);
  }
}

const u16 = (value: number): number[] => [value & 255, (value >>> 8) & 255];
const u32 = (value: number): number[] => [...u16(value), ...u16(value >>> 16)];
const u64 = (value: number): number[] => [...u32(value), ...u32(value / 2 ** 32)];

/** The records that follow the directory. */
function endOf({ count, start, length }: Directory): Uint8Array {
  const short = Math.min(count, COUNT_IN_ZIP64);
  const end = [
    ...u32(SIGNATURES.end),
    ...[0, 0, short, short].flatMap(u16),
    ...[length, start].flatMap(u32),
    0,
    0,
  ];
  if (count < COUNT_IN_ZIP64) return Uint8Array.from(end);
  const [version, disk, disks] = [45, 0, 1];
  return Uint8Array.from([
    ...[
      u32(SIGNATURES.end64),
      u64(LENGTHS.end64 - 12),
      u16(version),
      u16(version),
      u32(disk),
      u32(disk),
    ].flat(),
    ...[count, count, length, start].flatMap(u64),
    ...[u32(SIGNATURES.locator64), u32(disk), u64(start + length), u32(disks)].flat(),
    ...end,
  ]);
}

/** An archive of stored entries, under 4 GiB in all. Its date is fixed, so equal contents give equal bytes. */
export function writeZip(files: readonly (readonly [name: string, contents: Uint8Array])[]): Uint8Array {
  const [version, midnight, firstOf1980] = [20, 0, 0x21];
  const parts: Uint8Array[] = [];
  const records: Uint8Array[] = [];
  let offset = 0;
  for (const [fileName, contents] of files) {
    const name = new TextEncoder().encode(fileName);
    const common = [
      ...[version, FLAGS.utf8, METHODS.stored, midnight, firstOf1980].flatMap(u16),
      ...[platform.crc32(contents), contents.length, contents.length].flatMap(u32),
      ...[name.length, 0].flatMap(u16),
    ];
    const commentDiskAndAttributes = new Uint8Array(10);
    const lead = [...u32(SIGNATURES.central), ...u16(version)];
    records.push(Uint8Array.of(...lead, ...common, ...commentDiskAndAttributes, ...u32(offset), ...name));
    parts.push(Uint8Array.of(...u32(SIGNATURES.local), ...common, ...name), contents);
    offset += LENGTHS.local + name.length + contents.length;
  }
  const directory = concatenate(records);
  const end = endOf({ count: files.length, start: offset, length: directory.length });
  if (offset + directory.length + end.length > MOST_BYTES)
    fail("LIMIT_EXCEEDED", "A zip file that is written must stay under 4 GiB.");
  return concatenate([...parts, directory, end]);
}
