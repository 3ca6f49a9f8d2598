// Cuts a column's chunk into pages, and a page into its levels and values.
import { platform } from "#compression";
import { uint32At } from "../../../core/bytes.ts";
import type { Decompress } from "../../../io/compression/contract.ts";
import type { Decompressors } from "../../../io/compression/decompress.ts";
import type { Arena } from "../../arena.ts";
import { damaged, unsupported } from "../format.ts";
import { hadoopLz4 } from "../lz4-frames.ts";
import { expand } from "../values.ts";
import type { Chunk } from "./metadata.ts";
import type { Leaf } from "./schema.ts";
import { Cursor, type Struct } from "./thrift.ts";

export interface StoredPage {
  readonly type: number;
  /** The part of the header that depends on the type. */
  readonly details: Struct;
  readonly entries: number;
  readonly size: number;
  readonly body: Uint8Array;
}

export interface Page {
  readonly entries: number;
  readonly encoding: number;
  readonly repetitions: Uint8Array;
  readonly definitions: Uint8Array;
  readonly values: Uint8Array;
}

export const PAGE = { data: 0, dictionary: 2, dataV2: 3 };
export const ENCODING = { plain: 0, plainDictionary: 2, runs: 3, delta: 5, dictionary: 8, byteStreams: 9 };

const HEADER = { type: 1, size: 2, storedSize: 3, checksum: 4 };
const DETAILS_AT: Readonly<Record<number, number>> = {
  [PAGE.data]: 5,
  [PAGE.dictionary]: 7,
  [PAGE.dataV2]: 8,
};
const V1 = { entries: 1, encoding: 2, definitionEncoding: 3, repetitionEncoding: 4 };
const V2 = { encoding: 4, definitionBytes: 5, repetitionBytes: 6, isCompressed: 7 };
const CODECS: Readonly<Record<string, (all: Decompressors) => Decompress>> = {
  Snappy: ({ snappy }) => snappy,
  gzip: ({ gzip }) => gzip,
  ZSTD: ({ zstd }) => zstd,
  LZ4: ({ lz4 }) => lz4,
  "Hadoop's LZ4": ({ lz4 }) => hadoopLz4(lz4),
};
const NOTHING = new Uint8Array(0);

/** The pages must agree with the footer on the number of entries, before any memory is taken for them. */
export function listPages(bytes: Uint8Array, chunk: Chunk): StoredPage[] {
  const cursor = new Cursor(bytes);
  const pages: StoredPage[] = [];
  let found = 0;
  while (cursor.at < bytes.length && found < chunk.entries) {
    const header = cursor.struct();
    const body = cursor.take(header.count(HEADER.storedSize, "a page's size"));
    const checksum = header.number(HEADER.checksum);
    if (checksum !== undefined && platform.crc32(body) !== checksum >>> 0)
      damaged("a page fails its checksum");
    const type = header.count(HEADER.type, "a page's type");
    const details = header.struct(DETAILS_AT[type]);
    if (!details) continue;
    const entries = details.count(V1.entries, "a page's length");
    if (type !== PAGE.dictionary) found += entries;
    pages.push({ type, details, entries, size: header.count(HEADER.size, "a page's size"), body });
  }
  return found === chunk.entries
    ? pages
    : damaged(`a column of ${chunk.entries} entries has pages for ${found}`);
}

export function openPage(
  { type, details, entries, size, body }: StoredPage,
  leaf: Leaf,
  codec: string,
  decompressors: Decompressors,
  scratch: Arena,
): Page {
  const unpack = (bytes: Uint8Array, length: number): Uint8Array => {
    if (codec === "uncompressed" || details.fields[V2.isCompressed] === false) return bytes;
    const pick = CODECS[codec] ?? unsupported(codec, "Write it again with Snappy, ZSTD, LZ4 or gzip.");
    return expand(pick(decompressors), bytes, length, scratch);
  };
  const encoding = details.count(type === PAGE.dataV2 ? V2.encoding : V1.encoding, "a page's encoding");
  if (type === PAGE.dataV2) {
    const cursor = new Cursor(body);
    const repetitions = cursor.take(details.count(V2.repetitionBytes, "the size of a page's levels"));
    const definitions = cursor.take(details.count(V2.definitionBytes, "the size of a page's levels"));
    return {
      entries,
      encoding,
      repetitions,
      definitions,
      values: unpack(body.subarray(cursor.at), size - cursor.at),
    };
  }
  const cursor = new Cursor(unpack(body, size));
  const levels = (arePresent: boolean, field: number): Uint8Array => {
    if (!arePresent || type === PAGE.dictionary) return NOTHING;
    if (details.number(field) !== ENCODING.runs)
      unsupported("an obsolete encoding of levels", "Write it again with a current library.");
    return cursor.take(uint32At(cursor.take(4), 0));
  };
  const repetitions = levels(leaf.elementLevel > 0, V1.repetitionEncoding);
  const definitions = levels(leaf.valueLevel > 0, V1.definitionEncoding);
  return { entries, encoding, repetitions, definitions, values: cursor.bytes.subarray(cursor.at) };
}
