import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { runNode } from "../support/processes.ts";
import { fixturePath } from "./helpers.ts";

const PROGRAM = `
  import { createHash } from "node:crypto";
  const { Buffer } = globalThis;
  if (process.env.NEARFIELD_CODECS) delete globalThis.Buffer;
  const { openTable } = await import("nearfield/formats");
  globalThis.Buffer = Buffer;
  for (const path of process.argv.slice(1)) {
    const [table, hash] = [await openTable(path), createHash("sha256")];
    for await (const { columns } of table.read(table.columns.map(({ name }) => name)))
      for (const array of Object.values(columns).flatMap(Object.values)) hash.update(array);
    console.log(hash.digest("hex"));
  }`;

test("without the system's libraries and Node's Buffer, as in a browser, every file reads the same", () => {
  const files = readdirSync(fixturePath("tables")).filter((name) => !/\.gz$|brotli|several/.test(name));
  const [usual, portable] = ["", "portable"].map((NEARFIELD_CODECS) => {
    const args = [
      "--input-type=module",
      "-e",
      PROGRAM,
      ...files.map((name) => fixturePath(`tables/${name}`)),
    ];
    const { stdout, stderr } = runNode(args, { env: { NEARFIELD_CODECS } });
    expect(stderr).toBe("");
    return stdout.trim().split("\n");
  });
  expect(portable).toHaveLength(files.length);
  expect(portable).toEqual(usual);
});
