import { existsSync, readFileSync } from "node:fs";
import { decode as decodePng } from "fast-png";
import { load, save } from "nearfield/formats";
import * as zarr from "nearfield/zarr";
import { expect, test } from "vitest";
import { inProject } from "../support/processes.ts";
import { workspace } from "../support/workspace.ts";
import { counting, readReference, referenceStore, writeOut } from "../zarr/helpers.ts";

const { decoded, values } = JSON.parse(Buffer.from(readReference("arrays.json"))).arrays.xarray_v3_temp;

function withDataset() {
  const space = workspace();
  writeOut(referenceStore("xarray_v3.zarr"), space.at("in.zarr"));
  return space;
}

test("info shows the tree", () => {
  const { run, json } = withDataset();
  expect(run("info", "in.zarr").stdout).toMatch(
    /├─ temp: \(time: 6, lat: 5, lon: 8\) int16.*\n.*chunks \[4, 3, 5\][\s\S]*└─ time.*\n.*\n +from 2020-02-26 to/,
  );
  expect(json("info", "in.zarr").arrays.map(({ name }) => name)).toEqual([
    "lat",
    "lon",
    "rain",
    "temp",
    "time",
  ]);
});

test("slice decodes with a notice, prints, draws, and keeps values packed in Zarr", async () => {
  const { run, json, at } = withDataset();
  expect(run("slice", "in.zarr/temp", "-1, 0", "-o", "a.npy", "-o", "a.zarr").stderr).toContain(
    "--raw turns this off",
  );
  expect([...(await load(at("a.npy"))).data]).toEqual(
    decoded.slice(200, 208).map((value) => (value === "NaN" ? Number.NaN : expect.closeTo(value, 9))),
  );
  expect([...(await (await zarr.open(at("a.zarr/temp"))).read()).data]).toEqual(values.slice(200, 208));
  expect(
    json("slice", "in.zarr/temp[:2]", "--raw", "--sel", "time=2020-02-26,lat=60").arrays[0].values,
  ).toEqual(values.slice(0, 2));
  json("slice", "in.zarr/temp", "-o", "a.png", "-o", "a.gif");
  expect(decodePng(readFileSync(at("a.png"))).width).toBeGreaterThan(300);
  expect(readFileSync(at("a.gif")).subarray(0, 3).toString()).toBe("GIF");
});

test("slice converts and rechunks an array of several boxes, and back", async () => {
  const { json, at } = workspace();
  const data = new Int32Array(3 * 2500 * 2500).map((_, n) => n);
  await save(at("in.npy"), { data, shape: [3, 2500, 2500] });
  json(
    "slice",
    "in.npy",
    "::-1",
    "--chunks",
    "-1,100,100",
    "--shards",
    "3,1000,500",
    "--codec",
    "blosc-lz4",
    "-o",
    "out.zarr",
  );
  expect(await zarr.open(at("out.zarr"))).toMatchObject({ chunks: [3, 100, 100], shards: [3, 1000, 500] });
  json("slice", "out.zarr", "::-1", "-o", "back.npy");
  expect(readFileSync(at("back.npy")).equals(readFileSync(at("in.npy")))).toBe(true);
});

test("diffuse gives the same through Zarr as through .npy", async () => {
  const { json, at } = workspace();
  const sample = inProject("samples/precipitation.npy");
  await zarr.save(at("in.zarr.zip"), await load(sample));
  json("diffuse", sample, "--steps", "3", "-o", "out.npy");
  json("diffuse", "in.zarr.zip", "--steps", "3", "-o", "out.zarr");
  expect(
    Buffer.from((await (await zarr.open(at("out.zarr"))).read()).data.buffer).equals(
      Buffer.from((await load(at("out.npy"))).data.slice().buffer),
    ),
  ).toBe(true);
});

test.each([
  [["diffuse", "in.zarr", "-o", "out.zarr"], /holds "rain", "temp". Choose one, as in in.zarr\/rain/],
  [["slice", "in.zarr/tmep", "-o", "out.zarr"], /no Zarr array or group at in.zarr\/tmep/],
  [["slice", "in.zarr/rain", "--sel", "lat=31", "-o", "out.zarr"], /nearest is 30/],
  [["slice", "in.zarr/rain", "--codec", "zsdt", "-o", "out.zarr"], /codec must be one of/],
  [["slice", "in.zarr/rain", "-o", "out.zarr", "-o", "old.zarr"], /old.zarr exists already. Add --overwrite/],
  [["diffuse", "in.zarr/rain", "-o", "in.zarr", "--overwrite"], /would lose the input's other arrays/],
])("%j is one line and status 2, and writes nothing", async (args, message) => {
  const { run, at } = withDataset();
  await zarr.save(at("old.zarr"), counting([2]));
  const { status, stderr } = run(...args);
  expect([
    status,
    stderr
      .replace(/^note: .*\n/gm, "")
      .trim()
      .split("\n"),
  ]).toEqual([2, [expect.stringMatching(message)]]);
  expect(existsSync(at("out.zarr"))).toBe(false);
});

test("a zipped group is no more replaced by a result of its member than a folder is", async () => {
  const { run, json, at } = workspace();
  for (const name of ["a", "b"]) await zarr.save(at(`in.zarr.zip/${name}`), [1, 2]);
  const args = ["map", "in.zarr.zip/a", "--formula", "x + 1", "--overwrite", "-o"];
  expect(run(...args, "in.zarr.zip").stderr).toMatch(/would lose the input's other arrays/);
  json(...args, "in.zarr.zip/a");
  const valuesOf = async (name) => [...(await (await zarr.open(at(`in.zarr.zip/${name}`))).read()).data];
  expect([await valuesOf("a"), await valuesOf("b")]).toEqual([
    [2, 3],
    [1, 2],
  ]);
});

test.each([2, 3])(
  "a copy of a group of format %i keeps inner groups, bounds and lone coordinates",
  async (format) => {
    const { json, run, at } = workspace();
    const root = await zarr.createGroup(at("in.zarr"), { format, attributes: { title: "run" } });
    const put = (path, shape, dimensionNames, attributes) =>
      root.save(path, counting(shape), { dimensionNames, attributes });
    await put("time", [3], ["time"], { bounds: "time_bnds" });
    await put("time_bnds", [3, 2], ["time", "bnds"]);
    await put("unused", [2], ["unused"]);
    await put("crs", [1], ["crs"], { grid_mapping_name: "healpix" });
    await put("t", [3], ["time"], { grid_mapping: "crs" });
    await root.createGroup("ocean/empty", { attributes: { note: "later" } });
    await put("ocean/sst", [3, 2], ["time", "x"]);

    json("slice", "in.zarr", "--sel", "time=2:3", "-o", "out.zarr");
    const copy = await zarr.openGroup(at("out.zarr"), { consolidated: true });
    expect(await copy.list({ recursive: true })).toEqual(await root.list({ recursive: true }));
    const read = async (path) => [...(await (await copy.open(path)).read()).data];
    expect(await Promise.all(["time", "time_bnds", "ocean/sst", "unused"].map(read))).toEqual([
      [2, 3],
      [3, 4, 5, 6],
      [3, 4, 5, 6],
      [1, 2],
    ]);
    expect([copy, await copy.open("time"), await copy.openGroup("ocean/empty")]).toMatchObject(
      [{ title: "run" }, { bounds: "time_bnds" }, { note: "later" }].map((attributes) => ({ attributes })),
    );
    expect(run("slice", "in.zarr", "--memory", "256MiB", "-o", "job.zarr").stderr).toContain(
      'also holds "unused", "ocean"',
    );
  },
);
