// The footer of a Parquet file. A batch is a row group, or several small ones.
import { decodeText, uint32At } from "../../../core/bytes.ts";
import { fail } from "../../../core/errors.ts";
import { plural } from "../../../core/text.ts";
import type { Input } from "../../ranges.ts";
import { damaged, joinPieces, MOST_ROWS, type Plan, type TableFile, unsupported } from "../format.ts";
import { type Leaf, leavesOf } from "./schema.ts";
import { Cursor, type Struct } from "./thrift.ts";

/** The pages of one column in one row group. */
export interface Chunk {
  readonly start: number;
  readonly bytes: number;
  readonly codec: string;
  readonly rows: number;
  /** Values, nulls and empty lists together. */
  readonly entries: number;
}

export interface ParquetPlan extends Plan {
  readonly columns: readonly { readonly leaf: Leaf; readonly chunks: readonly Chunk[] }[];
}

const FILE = { schema: 2, rows: 3, groups: 4 };
const GROUP = { chunks: 1, rows: 3 };
const CHUNK = { path: 1, metadata: 3, encryption: 8 };
const METADATA = { codec: 4, entries: 5, bytes: 7, dataStart: 9, dictionaryStart: 11 };
const CODECS = ["uncompressed", "Snappy", "gzip", "LZO", "Brotli", "Hadoop's LZ4", "ZSTD", "LZ4"];

export async function open(input: Input): Promise<TableFile<ParquetPlan>> {
  const tail = await input.read(Math.max(0, input.size - 8), Math.min(8, input.size));
  const magic = decodeText(tail.subarray(4), "latin1");
  if (magic === "PARE") unsupported("encryption", "Write it again without.");
  if (magic !== "PAR1")
    fail("INVALID_FILE", "The file is cut short: it lacks the footer with which Parquet ends.");
  const length = uint32At(tail, 0);
  if (length > input.size - 12) damaged(`its footer claims ${length} of its ${input.size} bytes`);
  const footer = new Cursor(await input.read(input.size - 8 - length, length)).struct();
  const leaves = leavesOf(footer.structs(FILE.schema));
  const groups = footer.structs(FILE.groups).map((group) => {
    const [chunks, rows] = [group.structs(GROUP.chunks), group.count(GROUP.rows, "a row group's size")];
    if (chunks.length !== leaves.length || rows > MOST_ROWS)
      damaged(
        `a row group has ${plural(chunks.length, "column")} of ${rows} rows, and the schema has ${leaves.length}`,
      );
    // Only these few numbers are kept, since a footer may describe a million chunks.
    return { rows, chunks: chunks.map((chunk) => chunkOf(chunk, rows)) };
  });
  const [found, promised] = [
    groups.reduce((sum, { rows }) => sum + rows, 0),
    footer.count(FILE.rows, "the number of rows"),
  ];
  if (found !== promised) damaged(`it counts ${plural(promised, "row")}, but its row groups hold ${found}`);
  const batches = joinPieces(groups.map(({ rows }) => rows));
  const codecs = new Set(groups[0]?.chunks.map(({ codec }) => codec));
  return {
    stored: ["Parquet", ...codecs, plural(groups.length, "row group")].join(", "),
    columns: leaves.map(({ info }) => info),
    batches,
    notes: [],
    plan(batch, wanted) {
      const { rows, first, end } = batches[batch];
      const filled = groups.slice(first, end).filter((group) => group.rows > 0);
      const columns = wanted.map((column) => ({
        leaf: leaves[column],
        chunks: filled.map(({ chunks }) => chunks[column]),
      }));
      return {
        rows,
        columns,
        bytes: columns.flatMap(({ chunks }) => chunks).reduce((sum, { bytes }) => sum + bytes, 0),
      };
    },
  };
}

function chunkOf(chunk: Struct, rows: number): Chunk {
  if (chunk.struct(CHUNK.encryption)) unsupported("encryption", "Write it again without.");
  if (chunk.text(CHUNK.path)) unsupported("columns that lie in other files", "Open those files.");
  const metadata = chunk.struct(CHUNK.metadata) ?? damaged("a column has no description");
  const dataStart = metadata.count(METADATA.dataStart, "a column's position");
  return {
    // Some writers give 0 where there is no dictionary.
    start: Math.min(dataStart, metadata.number(METADATA.dictionaryStart) || dataStart),
    bytes: metadata.count(METADATA.bytes, "a column's size"),
    codec: CODECS[metadata.count(METADATA.codec, "a column's compression")] ?? "an unknown compression",
    rows,
    entries: metadata.count(METADATA.entries, "a column's length"),
  };
}
