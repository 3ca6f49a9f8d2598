// Finds the schema and the record batches of an Arrow file or stream.
import { dataViewOf, decodeText } from "../../../core/bytes.ts";
import { fail } from "../../../core/errors.ts";
import { plural } from "../../../core/text.ts";
import type { Input } from "../../ranges.ts";
import { damaged, MOST_ROWS, type Plan, type TableFile, USUAL_ROWS, unsupported } from "../format.ts";
import type { RowRange } from "../source.ts";
import { FlatTable } from "./flatbuffers.ts";
import { type Buffers, type Leaf, leavesOf } from "./schema.ts";

export interface Message {
  readonly at: number;
  readonly version: number;
  readonly type: number;
  readonly header: FlatTable;
  readonly bodyStart: number;
  readonly bodyLength: number;
}

/** Some rows of the record batch whose message is at `at`, from its row `first`. */
interface Part extends RowRange {
  readonly at: number;
  readonly first: number;
  readonly bytesEach: number;
}

export interface ArrowPlan extends Plan, Part {
  readonly leaves: readonly Leaf[];
}

export const BATCH = { rows: 0, nodes: 1, buffers: 2, compression: 3, viewBuffers: 4 };

const MESSAGE = { version: 0, type: 1, header: 2, bodyLength: 3 };
const FOOTER = { schema: 1, batches: 3 };
const [SCHEMA, RECORD_BATCH] = [1, 3];
const [V4, V5] = [3, 4];
const CONTINUATION = -1;

export async function open(input: Input): Promise<TableFile<ArrowPlan>> {
  const isStream = decodeText(await input.read(0, 6), "latin1") !== "ARROW1";
  const notes: string[] = [];
  const { schema, messages } = isStream ? await openStream(input, notes) : await openFile(input);
  const { leaves, buffers } = leavesOf(schema);
  const batches: Part[] = [];
  const codecs = new Set<string>();
  let [start, count] = [0, 0];
  for await (const message of messages) {
    const { at, header, bodyLength } = message;
    const [total, codec] = [header.number(BATCH.rows, 8), codecOf(header)];
    const nodes = header.structs(BATCH.nodes, 2);
    if (!(total >= 0 && total <= MOST_ROWS) || (nodes.length > 0 && nodes.get(0, 0) !== total))
      damaged(`a batch claims ${total} rows, but its columns do not`);
    // A buffer too many or too few would give each later column the values of another.
    const [found, expected] = [header.structs(BATCH.buffers, 2).length, countBuffers(buffers, message)];
    if (found !== expected) damaged(`a batch has ${plural(found, "buffer")}, and its schema ${expected}`);
    if (codec) codecs.add(codec);
    // A compressed buffer can only be read whole.
    const step = codec ? total : Math.ceil(total / Math.max(1, Math.floor(total / USUAL_ROWS)));
    for (let first = 0; first < total; first += step) {
      const rows = Math.min(step, total - first);
      batches.push({
        start: start + first,
        rows,
        at,
        first,
        bytesEach: (bodyLength * rows) / total / leaves.length,
      });
    }
    [start, count] = [start + total, count + 1];
  }
  return {
    stored: [
      `Arrow IPC ${isStream ? "stream" : "file"}`,
      ...codecs,
      plural(count, "record batch", "record batches"),
    ].join(", "),
    columns: leaves.map(({ info }) => info),
    batches,
    notes,
    plan: (batch, columns) => ({
      ...batches[batch],
      bytes: batches[batch].bytesEach * columns.length,
      leaves: columns.map((column) => leaves[column]),
    }),
  };
}

export function codecOf(batch: FlatTable): "LZ4" | "ZSTD" | undefined {
  const compression = batch.table(BATCH.compression);
  return (
    compression &&
    ((["LZ4", "ZSTD"] as const)[compression.number(0, 1)] ?? damaged("a batch has no known compression"))
  );
}

export function countBuffers({ fixed, views, onceNullable }: Buffers, { version, header }: Message): number {
  const extras = header.structs(BATCH.viewBuffers, 1);
  let count = fixed + (version < V5 ? onceNullable : 0);
  for (let view = 0; view < views; view++) count += extras.get(view, 0);
  return count;
}

/** Gives undefined for the mark that ends a stream. */
export async function readMessage(input: Input, at: number): Promise<Message | undefined> {
  const prefix = dataViewOf(await input.read(at, at + 4 === input.size ? 4 : 8));
  // Before version 0.15 the length came first, and a stream ended with that alone.
  const start = prefix.getInt32(0, true) === CONTINUATION ? 8 : 4;
  const length = prefix.getInt32(start - 4, true);
  if (length === 0) return undefined;
  const message = FlatTable.root(await input.read(at + start, length));
  const [bodyStart, bodyLength] = [at + start + length, message.number(MESSAGE.bodyLength, 8)];
  if (bodyLength < 0) damaged("a batch has a negative size");
  await input.read(bodyStart + bodyLength, 0);
  const header = message.table(MESSAGE.header) ?? damaged("a message has no header");
  const version = message.number(MESSAGE.version, 2);
  if (version < V4) unsupported("the metadata of Arrow before 0.8", "Write it again with a current library.");
  return { at, version, type: message.number(MESSAGE.type, 1), header, bodyStart, bodyLength };
}

interface Contents {
  readonly schema: FlatTable;
  readonly messages: AsyncIterable<Message>;
}

async function openFile(input: Input): Promise<Contents> {
  const tail = input.size >= 18 ? await input.read(input.size - 10, 10) : undefined;
  if (!tail || decodeText(tail.subarray(4), "latin1") !== "ARROW1")
    fail("INVALID_FILE", "The file is cut short: it lacks the footer with which an Arrow file ends.");
  const length = dataViewOf(tail).getInt32(0, true);
  const footer = FlatTable.root(await input.read(input.size - 10 - length, length));
  const blocks = footer.structs(FOOTER.batches, 3);
  async function* messages(): AsyncGenerator<Message> {
    for (let block = 0; block < blocks.length; block++) {
      const message = await readMessage(input, blocks.get(block, 0));
      yield message?.type === RECORD_BATCH
        ? message
        : damaged("its footer points to something that is no batch");
    }
  }
  return { schema: footer.table(FOOTER.schema) ?? damaged("it has no schema"), messages: messages() };
}

async function openStream(input: Input, notes: string[]): Promise<Contents> {
  const first = await readMessage(input, 0);
  if (first?.type !== SCHEMA) damaged("it does not start with a schema");
  async function* messages(start: number): AsyncGenerator<Message> {
    for (let at = start; at < input.size; ) {
      const message = await readMessage(input, at);
      if (!message && at + 8 < input.size) damaged("it goes on after the mark that ends a stream");
      if (!message) return;
      if (message.type === RECORD_BATCH) yield message;
      at = message.bodyStart + message.bodyLength;
    }
    notes.push("The stream lacks the mark that ends it, so batches may be missing.");
  }
  return { schema: first.header, messages: messages(first.bodyStart + first.bodyLength) };
}
