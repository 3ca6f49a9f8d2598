// The files are simulated, and pyarrow reads the same values from them: see make-old-table-fixtures.py.
import { openTable } from "nearfield/formats";
import { expect, test } from "vitest";
import { hadoopLz4 } from "../../dist/formats/tables/lz4-frames.js";
import { decodeLz4 } from "../../dist/io/compression/lz4.js";
import { fixture, refusal } from "./helpers.ts";

test.each([
  ["unions.arrow", 3],
  ["unions-v4.arrow", 3],
  ["unions-0.14.arrows", 3],
  ["hadoop-lz4.parquet", 40],
])("%s", async (file, rows) => {
  const table = await openTable(fixture(`tables/${file}`));
  const found = [];
  for await (const { columns } of table.read(["x", "y"])) found.push(columns.x.content, columns.y.content);
  const x = Float64Array.from({ length: rows }, (_, row) => row + 1);
  expect([table.notes, found]).toEqual([[], [x, x.map((value) => 10 * value)]]);
});

test("a batch with other buffers than its version has is refused", async () => {
  const [bytes, current] = [fixture("tables/unions-v4.arrow"), fixture("tables/unions.arrow")];
  const view = new DataView(bytes.buffer);
  // The batch follows the schema, and the version is the first field of its message.
  const message = 24 + view.getInt32(12, true);
  const table = message + view.getInt32(message, true);
  const version = table + view.getUint16(table - view.getInt32(table, true) + 4, true);
  expect([bytes[version], current[version]]).toEqual([3, 4]);
  bytes[version] = 4;
  expect(await refusal(openTable(bytes))).toMatch(/a batch has 30 buffers, and its schema 26/);
});

test("a frame of Hadoop's may have several blocks", () => {
  const literals = (...bytes: number[]) => [0, 0, 0, bytes.length + 1, 16 * bytes.length, ...bytes];
  const target = new Uint8Array(5);
  const source = Uint8Array.of(0, 0, 0, 5, ...literals(1, 2), ...literals(3, 4, 5));
  expect([hadoopLz4(decodeLz4)(source, target), ...target]).toEqual([5, 1, 2, 3, 4, 5]);
});
