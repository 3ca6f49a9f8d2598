import * as fs from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { array } from "nearfield";
import { encode, load, loadAll, loadPoints, save } from "nearfield/formats";
import { afterEach, beforeEach, expect, test } from "vitest";
import { checkEncodable, formatOfPath } from "../../dist/formats/registry.js";
import { checkCanWrite, writeFiles } from "../../dist/io/files.js";
import { fixturePath, GRID, refusal, utf8 } from "./helpers.ts";

let folder: string;
const at = (name: string): string => join(folder, name);

beforeEach(async () => {
  folder = await fs.mkdtemp(join(tmpdir(), "nearfield-"));
});
afterEach(() => fs.rm(folder, { recursive: true }));

test("a path, a File, a Blob and bytes are read alike, and format overrides a name", async () => {
  const text = "x,y\n1,2\n3,4\n";
  await fs.writeFile(at("a.dat"), text);
  const format = "csv";
  for (const [source, options] of [
    [new File([text], "a.CSV")],
    [at("a.dat"), { format }],
    [new Blob([text]), { format }],
    [utf8(text), { format }],
  ]) {
    const expected = { data: Float64Array.of(1, 2, 3, 4), shape: [2, 2] };
    expect(await load(source, options)).toMatchObject({
      ...expected,
      notes: [expect.stringMatching(/header/)],
    });
    expect(await loadPoints(source, options)).toMatchObject(expected);
  }
  expect(await refusal(load(utf8(text)))).toMatch(/format must be one of npy/);
  expect(await refusal(load(new File(["1,2\n3"], "b.csv")))).toMatch(/b.csv: Line 2/);
  expect(await refusal(loadPoints(at("a.dat"), { format, signal: AbortSignal.abort() }))).toMatch(/^ABORTED/);
});

test.each(["a.npy", "a.NPZ", "a.b.Csv", "a.tsv", "a.txt"])("saves an NDArray as %s", async (name) => {
  const field = await array({ data: Float64Array.from(GRID), shape: [2, 3] }, { device: "wasm" });
  const saving = save(at(name), field);
  field.dispose();
  await saving;
  expect(await load(at(name))).toMatchObject({ data: Float64Array.from(GRID), shape: [2, 3] });
  expect(await fs.readdir(folder)).toEqual([name]);
});

test("loads the sample, whose sum its source states", async () => {
  const { data, shape } = await load(join(fixturePath(""), "../../../samples/precipitation.npy"));
  expect(shape).toEqual([168, 360]);
  expect((data as Float32Array).reduce((sum, value) => sum + value)).toBe(63978715);
});

test("picks an array by name", async () => {
  const path = fixturePath("mixed.npz");
  expect([...(await load(path, { name: "__proto__" })).data]).toEqual([0, 1]);
  expect((await loadAll(path)).notes).toHaveLength(1);
  expect(await refusal(load(path))).toMatch(/mixed\.npz holds 3 arrays.*"grid", "__proto__", "é"/);
  expect(await refusal(load(path, { name: "toString" }))).toMatch(/no array "toString".*"grid"/);
  expect(await refusal(load(path, { name: "units" }))).toMatch(/mixed\.npz: In "units".*strings/);
});

test("errors name the file", async () => {
  await fs.writeFile(at("bad.csv"), "1,2,3\n4,5\n");
  await fs.mkdir(at("folder.npy"));
  expect(await refusal(load(at("bad.csv")))).toMatch(/^INVALID_FILE .*bad\.csv: Line 2/);
  expect(await refusal(load(at("no\nne.npy")))).toMatch(/^FILE_ACCESS .*no\\nne\.npy.*no such file/);
  expect(await refusal(load(at("folder.npy")))).toMatch(/folder\.npy: it is a folder/);
  expect(await refusal(load(at("a.xlsx")))).toMatch(/a\.xlsx.*\.npy, \.npz/);
  expect(formatOfPath("a.npy/b")).toBeUndefined();
});

test("checks arguments", async () => {
  expect(await refusal(loadAll([1, 2] as never, { format: "csv" }))).toMatch(/a Uint8Array/);
  expect(await refusal(loadAll(utf8("1"), { format: "toString" as never }))).toMatch(/format must be one of/);
  expect(await refusal(loadAll(utf8("1"), { format: "csv", delimiter: "" }))).toMatch(/delimiter must be/);
  expect(await refusal(load("a.csv", { headers: true } as never))).toMatch(/Did you mean "header"/);
});

test("refuses what a format cannot hold", async () => {
  expect(await refusal(encode([[[1]]], "csv"))).toMatch(/at most 2 axes.*\[1, 1, 1\]/);
  expect(await refusal(encode([], "txt"))).toMatch(/at least one value/);
  expect(await refusal(encode({ u: [1], v: [2] }, "npy"))).toMatch(/"u", "v".*\.npz/);
  expect(await refusal(encode({ "": [1] }, "npz"))).toMatch(/A name/);
  expect(await refusal(encode({}, "npz"))).toMatch(/no arrays/);
  expect(() => checkEncodable("npy", { u: { shape: [2 ** 30], dtype: "float64" } })).toThrow(/4 GiB/);
});

test("checkCanWrite finds the problem and writes nothing", async () => {
  await checkCanWrite(at("new.npy"));
  expect(await refusal(checkCanWrite(at("none/a.npy")))).toMatch(/folder does not exist/);
  expect(await refusal(checkCanWrite(folder))).toMatch(/it is a folder/);
  expect(await fs.readdir(folder)).toEqual([]);
});

test("a failure leaves earlier targets as they were", async () => {
  await fs.writeFile(at("old"), "old");
  const files = ["old", "new", "none/a"].map((name) => ({ path: at(name), bytes: utf8("new") }));
  expect(await refusal(writeFiles(files))).toMatch(/^FILE_ACCESS/);
  expect(await fs.readdir(folder)).toEqual(["old"]);
  expect(await fs.readFile(at("old"), "utf8")).toBe("old");
});

test.skipIf(process.platform === "win32")("keeps modes and writes through links", async () => {
  await fs.writeFile(at("real"), "old");
  await fs.chmod(at("real"), 0o662);
  await fs.symlink("real", at("link"));
  await fs.symlink("absent", at("dangling"));
  await writeFiles(["link", "dangling"].map((name) => ({ path: at(name), bytes: utf8(name) })));
  expect((await fs.stat(at("real"))).mode & 0o777).toBe(0o662);
  expect(await fs.readFile(at("real"), "utf8")).toBe("link");
  expect(await fs.readFile(at("absent"), "utf8")).toBe("dangling");
  expect((await fs.readdir(folder)).sort()).toEqual(["absent", "dangling", "link", "real"]);
});
