// Writers and handles that meet, and what is refused without loss.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs, {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  renameSync,
  statSync,
  utimesSync,
} from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { load, save } from "nearfield/formats";
import { runJob } from "nearfield/jobs";
import * as zarr from "nearfield/zarr";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { inProject, scratchFolder } from "../support/processes.ts";
import { mockS3, s3Error } from "../support/s3-mock.ts";
import { workspace } from "../support/workspace.ts";
import { faultOf, intercepting } from "./disturb.ts";

const valuesOf = async (array) => [...(await (await array).read()).data];

class OwnStore extends Map {}

describe.each([
  ["a folder", () => [`${scratchFolder()}/a.zarr`, {}]],
  ["a Map", () => [new Map(), {}]],
  ["a caller's own store", () => [new OwnStore(), {}]],
  ["S3", () => ["s3://bucket/a.zarr", mockS3().options]],
])("in %s", (_, make) => {
  const scene = () => {
    const [location, access] = make();
    return {
      open: (options) => zarr.open(location, { ...access, ...options }),
      store: (values, options) => zarr.save(location, values, { ...access, overwrite: true, ...options }),
    };
  };

  test.each([{}, { shards: [8] }, { format: 2 }])("a handle notices another's append: %j", async (layout) => {
    const { open, store } = scene();
    const first = await store([1, 2], { chunks: [4], ...layout });
    await (await open()).append([3, 4]);
    await first.write([8, 9], { at: "0:2" });
    expect(await valuesOf(open())).toEqual([8, 9, 3, 4]);
    await (await open()).resize([1]);
    await expect(first.read()).rejects.toMatchObject({ code: "OUT_OF_BOUNDS" });
  });

  test.each([{ dtype: "float32" }, { chunks: [1] }, { codec: "gzip" }, { fillValue: 5 }, { format: 2 }])(
    "a handle notices that its array was replaced by one with %j",
    async (change) => {
      const { open, store } = scene();
      const old = await store([1, 2], { dtype: "int32", chunks: [2] });
      await old.read();
      await store([3, 4], { dtype: "int32", chunks: [2], ...change });
      for (const use of [() => old.read(), () => old.write(8), () => old.append([1]), () => old.resize([1])])
        await expect(use()).rejects.toThrow(/was (replaced|removed) after it was opened/);
      expect(await valuesOf(open())).toEqual([3, 4]);
    },
  );

  test("a decoded view follows a change of packing", async () => {
    const { store } = scene();
    const view = (await store([1, 2], { dtype: "int16", attributes: { scale_factor: 2 } })).decoded();
    await store([1, 2], { dtype: "int16", attributes: { scale_factor: 10 } });
    expect(await valuesOf(view)).toEqual([10, 20]);
  });

  test("a refused overwrite leaves the old array, and an array may replace its source", async () => {
    const { open, store } = scene();
    await store([5, 6, 7], { chunks: [1] });
    await expect(store([1, 2, 300], { dtype: "uint8" })).rejects.toThrow("from 0 to 255");
    expect(await valuesOf(store((await open()).view("::-1")))).toEqual([7, 6, 5]);
  });

  test("an aborted append leaves nothing for a resize to show", async () => {
    const array = await scene().store([1], { chunks: [2], fillValue: -1 });
    const stop = new AbortController();
    const onProgress = ({ done }) => done === 3 && stop.abort();
    await expect(array.append(Array(99).fill(7), { signal: stop.signal, onProgress })).rejects.toThrow(
      "aborted",
    );
    await array.resize([100]);
    expect(await valuesOf(array)).toEqual([1, ...Array(99).fill(-1)]);
  });
});

test("an array whose folder has been moved is an error, and so is a zip file that was replaced", async () => {
  const folder = scratchFolder();
  const array = await zarr.save(`${folder}/a.zarr`, [1, 2]);
  renameSync(`${folder}/a.zarr`, `${folder}/b.zarr`);
  for (const use of [
    () => array.read(),
    () => array.write(1),
    () => array.append([1]),
    () => array.setAttributes({}),
  ])
    await expect(use()).rejects.toThrow("was removed after it was opened");
  expect(readdirSync(folder)).toEqual(["b.zarr"]);
  const zipped = await zarr.save(`${folder}/a.zarr.zip`, [1, 2]);
  await zarr.save(`${folder}/a.zarr.zip`, [3, 4], { overwrite: true });
  await expect(zipped.read()).rejects.toThrow("replaced after it was opened");
});

test("a store and its chunks keep their modes", async () => {
  const path = `${scratchFolder()}/a.zarr`;
  await zarr.save(path, [1]);
  chmodSync(path, 0o700);
  const array = await zarr.save(path, [2], { overwrite: true });
  chmodSync(`${path}/c/0`, 0o600);
  await array.write(3);
  expect([path, `${path}/c/0`].map((each) => statSync(each).mode & 0o777)).toEqual([0o700, 0o600]);
});

test("a path into a zip file makes one, and keeps what that holds already", async () => {
  const zip = `${scratchFolder()}/z.zarr.zip`;
  await Promise.all([zarr.save(`${zip}/a`, [1, 2]), zarr.save(zip, [3], { path: "g/b" })]);
  expect(statSync(zip).isFile()).toBe(true);
  await expect(zarr.save(`${zip}/a`, [4])).rejects.toThrow("exists already");
  expect(await valuesOf(zarr.save(`${zip}/a`, [4], { overwrite: true }))).toEqual([4]);
  expect(await valuesOf((await zarr.openGroup(zip)).open("g/b"))).toEqual([3]);
});

test("a job that is refused on the way leaves the old output, and nothing else", async () => {
  const folder = scratchFolder();
  const [field, output] = [`${folder}/in.zarr`, `${folder}/out.zarr`];
  await zarr.save(field, [1, 2, 3, 4]);
  await zarr.save(output, [9]);
  const job = {
    kind: "diffuse",
    inputs: { field, d: field },
    options: { steps: 2, dt: 3, diffusivity: "d" },
    output,
  };
  await expect(runJob(job, { overwrite: true, device: "wasm" })).rejects.toMatchObject({ code: "UNSTABLE" });
  expect([await valuesOf(zarr.open(output)), readdirSync(output).sort()]).toEqual([[9], ["c", "zarr.json"]]);
});

describe("separate processes", () => {
  const changes = `
    for (let n = own; n < 24; n += 3) {
      await array.write(n + 1, { at: n });
      await series.append([n]);
      await zarr.save(root + "/x" + n, [n], access);
    }`;
  const prepare = async (root, access) => {
    await zarr.create(`${root}/array`, { shape: [24], chunks: [24], ...access });
    await zarr.create(`${root}/series`, { shape: [0], chunks: [5], ...access });
    await (await zarr.openGroup(root, access)).consolidate();
  };
  const expectAllLanded = async (root, access) => {
    const group = await zarr.openGroup(root, { consolidated: true, ...access });
    const counts = Array.from({ length: 24 }, (_, n) => n);
    expect(await valuesOf(group.open("array"))).toEqual(counts.map((n) => n + 1));
    expect((await valuesOf(group.open("series"))).sort((a, b) => a - b)).toEqual(counts);
    expect(await group.list()).toHaveLength(26);
  };
  const opening = `const [array, series] = await Promise.all(["/array", "/series"].map((name) => zarr.open(root + name, access)));`;

  test("that share a chunk, an array's end and a group's list in a folder lose nothing", async () => {
    const root = `${scratchFolder()}/a.zarr`;
    await prepare(root, {});
    const run = async (own) => {
      const script = `import * as zarr from "nearfield/zarr"; const [root, access, own] = ${JSON.stringify([root, {}, own])}; ${opening} ${changes}`;
      const options = { cwd: inProject("."), stdio: "inherit" };
      return (await once(spawn(process.execPath, ["--input-type=module", "-e", script], options), "exit"))[0];
    };
    expect(await Promise.all([0, 1, 2].map(run))).toEqual([0, 0, 0]);
    await expectAllLanded(root, {});
  });

  test("lose nothing on S3 either", async () => {
    const [root, { options }] = ["s3://bucket/a.zarr", mockS3()];
    await prepare(root, options);
    const run = new Function(
      "zarr",
      "root",
      "access",
      "own",
      `return (async () => { ${opening} ${changes} })()`,
    );
    const accessOf = (own) => ({
      ...options,
      s3: { ...options.s3, endpoint: `http://127.0.0.1:${own + 2}` },
    });
    await Promise.all([0, 1, 2].map((own) => run(zarr, root, accessOf(own), own)));
    await expectAllLanded(root, options);
  });

  test("are not held up by the lock of one that died", async () => {
    const path = `${scratchFolder()}/a.zarr`;
    const array = await zarr.save(path, [1, 2]);
    mkdirSync(`${path}/c/.nearfield-0.partial`);
    utimesSync(`${path}/c/.nearfield-0.partial`, 0, 0);
    await array.write(5, { at: 0 });
    expect([await valuesOf(array), readdirSync(`${path}/c`)]).toEqual([[5, 2], ["0"]]);
  });
});

test("chunks that replace others are flushed first, and together", async () => {
  const path = `${scratchFolder()}/a.zarr`;
  const array = await zarr.save(path, Array(20).fill(1), { chunks: [1] });
  const [flushed, order] = [new Set(), []];
  const watch = (name, from) => {
    if (name === "fsync") flushed.add(from);
    if (name === "renameSync") order.push(flushed.has(from) && flushed.size);
  };
  await intercepting(path, watch, () => array.write(2));
  expect(order).toHaveLength(20);
  expect(order).not.toContain(false);
  expect(new Set(order).size).toBeLessThan(15);
});

test("each array that joins a consolidated group parses the group's metadata no more than the first did", async () => {
  const group = await zarr.createGroup(`${scratchFolder()}/g.zarr`);
  await group.consolidate();
  for (let n = 0; n < 60; n++) await group.save(`a${n}`, [n]);
  const parse = vi.spyOn(JSON, "parse");
  onTestFinished(() => parse.mockRestore());
  for (let n = 0; n < 20; n++) await group.save(`b${n}`, [n]);
  // The collector may drop what is remembered now and then.
  expect(parse.mock.calls.filter(([text]) => text.length > 20_000).length).toBeLessThan(20);
});

describe("systems", () => {
  test("on Windows, a rename that an open file holds up is tried again", async () => {
    const folder = scratchFolder();
    await save(`${folder}/a.npy`, [1]);
    await zarr.save(`${folder}/a.zarr`, [1]);
    const { platform } = process;
    Object.defineProperty(process, "platform", { value: "win32" });
    onTestFinished(() => Object.defineProperty(process, "platform", { value: platform }));
    let renames = 0;
    const refuse = (name, _, to) => {
      if (name !== "renameSync") return;
      expect(existsSync(to) && statSync(to).isDirectory()).toBe(false);
      if (renames++ % 2 === 0) throw faultOf("EPERM");
    };
    await intercepting(folder, refuse, async () => {
      await save(`${folder}/a.npy`, [2]);
      await (await zarr.save(`${folder}/a.zarr`, [2], { overwrite: true })).append([3]);
    });
    expect([
      [...(await load(`${folder}/a.npy`)).data],
      await valuesOf(zarr.open(`${folder}/a.zarr`)),
    ]).toEqual([[2], [2, 3]]);
  });

  test("a job knows its input under another spelling, where the file system ignores case", async () => {
    const folder = scratchFolder();
    await zarr.save(`${folder}/in.zarr/a`, [1]);
    const { statSync: original } = fs;
    fs.statSync = (path, options) => original(String(path).replace("IN.zarr", "in.zarr"), options);
    syncBuiltinESMExports();
    onTestFinished(() => [Object.assign(fs, { statSync: original }), syncBuiltinESMExports()]);
    const job = { kind: "copy", inputs: { a: `${folder}/in.zarr/a` }, output: `${folder}/IN.zarr` };
    await expect(runJob(job, { overwrite: true, device: "wasm" })).rejects.toThrow("over its input");
  });

  test("a command knows its input under another name of the same file", () => {
    const { at, run } = workspace({ "events.csv": "x\n1\n" });
    linkSync(at("events.csv"), at("EVENTS.csv"));
    expect(run("hist", "events.csv", "x", "-o", "EVENTS.csv").stderr).toMatch(/is an input/);
  });
});

test("a server that cannot copy still takes a save, and an overwrite", async () => {
  const { url, options, objects } = mockS3();
  const fetch = (address, init) =>
    "x-amz-copy-source" in init.headers ? s3Error(501, "NotImplemented") : options.fetch(address, init);
  await zarr.save(`${url}/a.zarr`, [1, 2], { ...options, fetch, chunks: [1] });
  expect(await valuesOf(zarr.save(`${url}/a.zarr`, [3], { ...options, fetch, overwrite: true }))).toEqual([
    3,
  ]);
  expect([...objects.keys()].sort()).toEqual(["a.zarr/c/0", "a.zarr/zarr.json"]);
});

test.each([true, false])(
  "a zip file on S3 keeps what a rival adds during the upload (new: %s)",
  async (isNew) => {
    const [ours, theirs] = [mockS3(), mockS3()];
    const zip = `${ours.url}/z.zarr.zip`;
    if (!isNew) await zarr.save(`${zip}/old`, [0], ours.options);
    await zarr.save(`${zip}/theirs`, [1], theirs.options);
    const fetch = (address, init) => {
      if (init.method === "PUT") ours.objects.set("z.zarr.zip", theirs.objects.get("z.zarr.zip"));
      return ours.fetch(address, init);
    };
    await expect(zarr.save(`${zip}/ours`, [2], { s3: ours.s3, fetch })).rejects.toThrow("another writer");
    expect(await valuesOf(zarr.open(`${zip}/theirs`, ours.options))).toEqual([1]);
  },
);

test("a group describes its new member before the old one's data is removed", async () => {
  const { url, options, s3, fetch } = mockS3();
  await zarr.save(`${url}/g.zarr/x`, Int32Array.of(1, 1), options);
  await (await zarr.openGroup(`${url}/g.zarr`, options)).consolidate();
  let isKilled = false;
  const dying = async (address, init) => {
    isKilled ||= init.method === "DELETE" && address.includes("/old/");
    return isKilled ? s3Error(500, "InternalError") : fetch(address, init);
  };
  await zarr
    .save(`${url}/g.zarr/x`, Float32Array.of(2, 2), { s3, fetch: dying, retries: 0, overwrite: true })
    .catch(() => undefined);
  expect(isKilled).toBe(true);
  const served = await zarr.openGroup(`${s3.endpoint}/bucket/g.zarr`, { fetch });
  expect(await valuesOf(served.open("x"))).toEqual([2, 2]);
});

test.each([2, 3])(
  "wherever a writer stops, consolidated metadata of format %i gives the old member, the new one or none",
  async (format) => {
    const outcomes = new Set();
    for (let lifetime = 0, isKilled = true; isKilled; lifetime++) {
      const { url, options, s3, fetch } = mockS3();
      const saving = { format, chunks: [1], ...options };
      await zarr.save(`${url}/g.zarr/x`, Int32Array.of(1, 1), saving);
      await zarr.save(`${url}/g.zarr/xy`, Int32Array.of(3), saving);
      await (await zarr.openGroup(`${url}/g.zarr`, options)).consolidate();
      let writes = 0;
      const dying = async (address, init) => {
        if (init.method === "PUT" || init.method === "DELETE") writes++;
        isKilled = writes > lifetime;
        return isKilled ? s3Error(500, "InternalError") : fetch(address, init);
      };
      await zarr
        .save(`${url}/g.zarr/x`, Float32Array.of(2, 2), {
          ...saving,
          fetch: dying,
          retries: 0,
          overwrite: true,
        })
        .catch(() => undefined);
      const served = await zarr.openGroup(`${s3.endpoint}/bucket/g.zarr`, { fetch });
      const listed = (await served.list()).map(({ path }) => path);
      expect(listed).toContain("xy");
      outcomes.add(listed.includes("x") ? String(await valuesOf(served.open("x"))) : "none");
    }
    expect([...outcomes]).toEqual(["1,1", "none", "2,2"]);
  },
);
