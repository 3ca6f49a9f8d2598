import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { listCases } from "../conformance/zarr.mjs";
import { cpus } from "../support/devices.ts";
import { runNode, scratchFolder } from "../support/processes.ts";
import { expectRealStoresAt, hasRealStores, readReference, realFiles, serve, writeOut } from "./helpers.ts";

const ARRAYS = 110;

async function runAll(cases) {
  for (const { name, run } of cases)
    await run(cpus[0]).catch((error) => expect.fail(`${name}: ${error.message}`));
}

test("every reference array is read from a folder or a zip file", async () => {
  const folder = scratchFolder();
  let count = 0;
  const place = (store) => {
    const path = `${folder}/${count++}.zarr`;
    if (store instanceof Map) return writeOut(store, path);
    writeFileSync(`${path}.zip`, store);
    return `${path}.zip`;
  };
  const cases = await listCases(readReference, place);
  expect(cases).toHaveLength(ARRAYS + 232);
  await runAll(cases.filter((_, n) => n < ARRAYS || n % 8 === 0));
});

test("and through zarrita's interface, with ranges and promises", async () => {
  const wrap = (map) => ({
    get: async (key) => map.get(key) && Buffer.from(map.get(key)),
    getRange: async (key, { offset, length, suffixLength }) =>
      map.get(key)?.slice(offset ?? -suffixLength, offset === undefined ? undefined : offset + length),
    keys: () => map.keys(),
  });
  await runAll(
    (await listCases(readReference, (store) => (store instanceof Map ? wrap(store) : store))).slice(
      0,
      ARRAYS,
    ),
  );
});

test("the whole reference passes with the portable codecs", () => {
  const args = ["test/conformance/main.mjs", "test/conformance/reference/zarr", "--device", "wasm"];
  expect(runNode(args, { env: { NEARFIELD_CODECS: "portable" } }).stdout).toContain(
    "342 passed, 0 failed, 0 skipped",
  );
});

test("a wrong value fails", async () => {
  const tampered = (name) =>
    name === "arrays.json"
      ? new TextEncoder().encode(new TextDecoder().decode(readReference(name)).replace("65504", "65503"))
      : readReference(name);
  await expect((await listCases(tampered)).find(({ name }) => name === "v3_float16").run()).rejects.toThrow(
    "not 65503",
  );
});

test.skipIf(!hasRealStores)(
  "real stores give their listed values from folders, zip files and HTTP",
  async () => {
    const files = realFiles();
    await expectRealStoresAt(writeOut(files, scratchFolder()));
    await expectRealStoresAt((await serve(files)).url);
  },
);
