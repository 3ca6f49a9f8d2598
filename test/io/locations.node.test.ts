// Every reader takes every kind of location, and no message gives away a URL's secrets.
import { getEventListeners } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { map, NearfieldError } from "nearfield";
import { analysis } from "nearfield/analysis";
import { encode, encodePoints, load, loadPoints, openTable, save, savePoints } from "nearfield/formats";
import { loadMap, saveMap } from "nearfield/healpix";
import { runJob } from "nearfield/jobs";
import * as zarr from "nearfield/zarr";
import { describe, expect, test } from "vitest";
import { start, succeeds } from "../jobs/processes.ts";
import { inProject } from "../support/processes.ts";
import { mockS3 } from "../support/s3-mock.ts";
import { workspace } from "../support/workspace.ts";
import { serve } from "../zarr/helpers.ts";

const GRID = { data: Float32Array.from({ length: 12 }, (_, n) => n), shape: [4, 3] };

async function scene() {
  const space = workspace({
    "grid.npy": await encode(GRID, "npy"),
    "two.npz": await encode({ a: GRID, b: [1] }, "npz"),
    "cloud.ply": await encodePoints(GRID),
    "table.csv": "x,y\n1,2\n3,4\n",
    "events.parquet": readFileSync(inProject("samples/events.parquet")),
  });
  await saveMap(space.at("sky.fits"), { nside: 1, order: "RING", fields: { t: GRID.data } });
  await zarr.save(space.at("a.zarr.zip"), GRID);
  const names = ["grid.npy", "two.npz", "cloud.ply", "table.csv", "events.parquet", "sky.fits", "a.zarr.zip"];
  const files = new Map(names.map((name) => [`/${name}`, readFileSync(space.at(name))]));
  await zarr.save(files, GRID, { path: "s.zarr" });
  const { url } = await serve(files);
  const secretly = (name) => `${url.replace("//", "//me:PASSWORD@")}/${name}?sig=SECRET`;
  return { ...space, files, secretly, launch: (...args) => start(args, { cwd: space.folder }) };
}

test.each([
  ["grid.npy", async (source, options) => (await load(source, { format: "npy", ...options })).data],
  ["cloud.ply", async (source, options) => (await loadPoints(source, { format: "ply", ...options })).data],
  ["sky.fits", async (source, options) => Object.values((await loadMap(source, options)).fields)[0].data],
  ["a.zarr.zip", async (source, options) => (await (await zarr.open(source, options)).read()).data],
  [
    "table.csv",
    async (source, options) =>
      (
        await analysis()
          .sum("s", "x")
          .run(await openTable(source, options))
      ).sums,
  ],
  [
    "events.parquet",
    async (source, options) =>
      (
        await analysis()
          .sum("s", "Jet.pt")
          .run(await openTable(source, options))
      ).sums,
  ],
])("%s reads the same from a path, a URL, S3, bytes and a Blob", async (name, read) => {
  const { at, files, secretly } = await scene();
  const [bytes, { url, objects, options }] = [files.get(`/${name}`), mockS3()];
  objects.set(`data/${name}`, new Uint8Array(bytes));
  const expected = await read(at(name));
  for (const source of [
    pathToFileURL(at(name)),
    secretly(name),
    new URL(secretly(name)),
    bytes,
    new Blob([bytes]),
  ])
    expect(await read(source)).toEqual(expected);
  expect(await read(`${url}/data/${name}`, options)).toEqual(expected);
  await expect(read(secretly(`absent-${name}`))).rejects.toThrow(
    /^Cannot read http:[^@?]*: there is no such file/,
  );
});

test("files, maps and a zipped store are saved to S3, and a web server is refused", async () => {
  const { url, options } = mockS3();
  await save(`${url}/grid.npy`, GRID, options);
  expect((await load(`${url}/grid.npy`, options)).data).toEqual(GRID.data);
  expect((await (await zarr.save(`${url}/a.zarr.zip`, GRID, options)).read()).data).toEqual(GRID.data);
  await savePoints(`${url}/cloud.ply`, GRID, options);
  expect((await loadPoints(`${url}/cloud.ply`, options)).data).toEqual(GRID.data);
  for (const name of ["sky.fits", "sky.zarr"]) {
    const sky = { nside: 1, order: "RING", fields: { t: GRID.data } };
    const saving = () => saveMap(`${url}/${name}`, sky, { ...options, overwrite: false });
    await saving();
    expect((await loadMap(`${url}/${name}`, options)).fields.t.data).toEqual(GRID.data);
    await expect(saving()).rejects.toThrow("overwrite: true");
  }
  await expect(save("http://127.0.0.1:1/grid.npy", GRID)).rejects.toThrow("only paths and s3://");
});

test("many requests put one listener on a signal, which stops them all and is then removed", async () => {
  const { url, fetch, s3 } = mockS3();
  await zarr.save(`${url}/a.zarr`, new Int32Array(40).fill(1), { chunks: [1], fetch, s3 });
  const controller = new AbortController();
  const stalled = [];
  let listeners = 0;
  const stalling = (address, init) => {
    if (!address.includes("/c/")) return fetch(address, init);
    if (stalled.push(init.signal) === 12) {
      listeners = getEventListeners(controller.signal, "abort").length;
      controller.abort();
    }
    return new Promise(() => undefined);
  };
  const array = await zarr.open(`${url}/a.zarr`, { fetch: stalling, s3 });
  await expect(array.read(":", { signal: controller.signal })).rejects.toMatchObject({ code: "ABORTED" });
  expect(listeners).toBe(1);
  expect(stalled.map(({ aborted }) => aborted)).toEqual(Array(12).fill(true));
  expect(getEventListeners(controller.signal, "abort")).toEqual([]);
});

describe("commands", () => {
  test.each([
    ["info", "cloud.ply"],
    ["info", "sky.fits"],
    ["info", "events.parquet"],
    ["slice", "grid.npy", "1:3"],
    ["reduce", "sum", "two.npz:a"],
    ["knn", "cloud.ply", "grid.npy"],
    ["hist", "table.csv", "x"],
    ["diffuse", "grid.npy", "--steps", "1", "--memory", "1MiB", "-o", "out.zarr", "--overwrite"],
  ])("%s %s takes URLs", async (...args) => {
    const { launch, secretly } = await scene();
    const facts = async (all) => {
      const { stdout } = await succeeds(launch(...all, "--json"));
      expect(stdout).not.toMatch(/PASSWORD|SECRET/);
      return { ...JSON.parse(stdout.replace(/http:[^"]*\//g, "")), seconds: 0 };
    };
    const remote = args.map((arg) => (/\.(?!zarr)[a-z]/.test(arg) ? secretly(arg) : arg));
    expect(await facts(remote)).toEqual(await facts(args));
  });

  test.each(["slice", "diffuse"])("%s draws the same picture of a URL as of a path", async (command) => {
    const { launch, secretly, at } = await scene();
    await succeeds(launch(command, "grid.npy", "-o", "path.png"));
    await succeeds(launch(command, secretly("grid.npy"), "-o", "url.png"));
    expect(readFileSync(at("url.png")).equals(readFileSync(at("path.png")))).toBe(true);
  });

  test("a job whose output is a file: URL removes its work", async () => {
    const { launch, at } = await scene();
    const { href } = pathToFileURL(at("a sum.csv"));
    await succeeds(launch("reduce", "sum", "grid.npy", "--memory", "1MiB", "-o", href));
    expect([readFileSync(at("a sum.csv"), "utf8"), existsSync(at("a sum.csv.job"))]).toEqual(["66\n", false]);
  });

  test("give away no secret, wherever the URL is put", async () => {
    const { launch, secretly } = await scene();
    const url = secretly("s.zarr");
    for (const args of [
      ["slice", "grid.npy", "-o", url],
      ["diffuse", "grid.npy", "--steps", "1", "--memory", "1MiB", "-o", url],
      ["regrid", url, "--nside", "2", "-o", "x.fits"],
      ["reduce", url, "sum"],
      ["slice", "grid.npy", url],
      ["slice", url, "--sel", url],
      ["map", "grid.npy", "--formula", url],
      ["hist", "table.csv", url],
      ["diffuse", "grid.npy", "--steps", "1", "--axes", url],
      ["diffuse", "grid.npy", "--steps", "1", "--boundary", url],
      ["stencil", "grid.npy", "--update", "u", "--param", url],
      [url],
    ]) {
      const { status, stdout, stderr } = await launch(...args).ended;
      expect([status, stdout + stderr], String(args)).toEqual([
        2,
        expect.not.stringMatching(/PASSWORD|SECRET/),
      ]);
    }
  });
});

test("a secret may hold spaces and quotes", async () => {
  const { secretly, launch, at } = await scene();
  const oddly = (name) => secretly(name).replace("PASSWORD", "A PASSWORD").replace("?", '?f={"a": 1}&');
  const array = await zarr.open(oddly("s.zarr"));
  const said = [];
  for (const call of [
    () => load(oddly("cloud.ply")),
    () => load(oddly("cloud.ply"), { format: "npy" }),
    () => save(oddly("grid.npy"), GRID),
    () => save(at("grid.npy"), oddly("grid.npy")),
    () => array.read(oddly("s.zarr")),
    () => map({ x: GRID }, secretly("s.zarr")),
  ])
    said.push(await (async () => call())().then(expect.unreachable, ({ message }) => message));
  said.push((await launch("reduce", oddly("s.zarr"), "sum").ended).stderr);
  const job = {
    kind: "map",
    inputs: { x: oddly("s.zarr") },
    options: { formula: "x" },
    output: at("o.zarr"),
  };
  let record: string | undefined;
  await runJob(job, {
    onProgress: () => {
      record ??= readFileSync(at("o.zarr/.nearfield-job/record.json"), "utf8");
    },
  });
  for (const text of [...said, record]) expect(text).not.toMatch(/PASSWORD|SECRET/);
});

test("a URL of an unknown scheme is refused for that, without its query", async () => {
  await expect(load("abfss://files@account/a.npy?sig=SECRET")).rejects.toThrow("no store for abfss://");
  expect(new NearfieldError("FILE_ACCESS", "No gs://b/a.npy?sig=SECRET.").message).toBe("No gs://b/a.npy.");
});

test("an error drops any login and query, and keeps the rest", () => {
  const secret = fc.stringMatching(/^Z[\w%+/=&@:.-]{0,12}Z$/);
  const property = fc.property(
    secret,
    secret,
    fc.constantFrom("", ".", ": it failed.", "[0, ::2]"),
    (password, query, end) => {
      const { message } = new NearfieldError(
        "FILE_ACCESS",
        `Cannot read https://me:${password.replaceAll("@", "")}@h:80/a b.zarr?s=${query}${end}`,
      );
      expect(message).toBe(`Cannot read https://h:80/a b.zarr${end}`);
    },
  );
  fc.assert(property, { seed: 1 });
  for (const text of [
    "s3://bucket/what?.zarr",
    "http://h:80/me@home.zarr",
    'No http://h/a. Did you mean "b"?',
  ])
    expect(new NearfieldError("FILE_ACCESS", text).message).toBe(text);
});
