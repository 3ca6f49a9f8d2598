import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";
import { zipSync } from "fflate";
import * as zarr from "nearfield/zarr";
import { describe, expect, test } from "vitest";
import { decodeBloscLz, encodeBloscLz } from "../../dist/io/compression/blosclz.js";
import { decodeLz4, encodeLz4 } from "../../dist/io/compression/lz4.js";
import { decodeSnappy, encodeSnappy } from "../../dist/io/compression/snappy.js";
import { inProject, scratchFolder } from "../support/processes.ts";
import { counting, referenceFiles, referenceStore, serve, writeOut } from "./helpers.ts";

const CODECS = ["none", "zstd", "gzip", "zlib", "lz4", "blosc-lz4", "blosc-blosclz", "blosc-zstd"];

async function filesOf(options = {}, shape = [8, 100]) {
  const files = new Map();
  await zarr.save(files, counting(shape), { chunks: [4, shape[1]], ...options });
  return files;
}

const readAll = async (location, options) => (await (await zarr.open(location, options)).read()).data;

describe("damage", () => {
  test.each(CODECS)("a %s chunk that is cut short, empty or too large names its key", async (codec) => {
    const files = await filesOf({ codec });
    const large = (await filesOf({ codec }, [8, 50_000])).get("/c/1/0");
    for (const bytes of [files.get("/c/1/0").subarray(0, -3), new Uint8Array(0), large]) {
      files.set("/c/1/0", bytes);
      const message = expect.stringMatching(
        bytes === large ? /c\/1\/0: .*(past its declared 1600|need 1600)/ : /c\/1\/0: /,
      );
      for (const location of [files, writeOut(files, scratchFolder())])
        await expect(readAll(location)).rejects.toMatchObject({ code: "INVALID_FILE", message });
    }
  });

  test.each([
    [{ codec: "none", checksum: true }, 9, /c\/0\/0: It fails its crc32c/],
    [{ codec: "none", shards: [8, 100] }, -9, /Shard \/c\/0\/0: It fails its crc32c/],
    [{ codec: "gzip" }, -6, /gzip data is damaged/],
    [{ codec: "zlib" }, -1, /zlib data is damaged/],
  ])("checksums are verified: %j", async (options, at, message) => {
    const files = await filesOf(options);
    files.get("/c/0/0").subarray(at)[0] ^= 1;
    await expect(readAll(files)).rejects.toThrow(message);
  });

  test("a gzip chunk of several members is read whole", async () => {
    const files = await filesOf({ codec: "gzip" });
    const bytes = new Uint8Array(counting([4, 100]).data.buffer);
    files.set("/c/0/0", Buffer.concat([gzipSync(bytes.subarray(0, 99)), gzipSync(bytes.subarray(99))]));
    expect(await readAll(files)).toEqual(counting([8, 100]).data);
    files.set("/c/0/0", deflateSync(bytes));
    await expect(readAll(files)).rejects.toThrow("gzip data is damaged");
  });

  test("paths and zip entries that leave the store are refused", async () => {
    const group = await zarr.createGroup(`${scratchFolder()}/g.zarr`);
    for (const path of ["../x", "a/../../x", "a\\b"]) {
      await expect(group.open(path)).rejects.toThrow("no path within a store");
      await expect(group.create(path, { shape: [1] })).rejects.toThrow("no path within a store");
    }
    for (const name of ["../zarr.json", "/etc/zarr.json", "a\\..\\..\\b"])
      await expect(zarr.open(zipSync({ [name]: new Uint8Array(1) }))).rejects.toThrow(
        "leads out of the archive",
      );
  });

  test("a chunk that is a folder or a broken link is no missing chunk", async () => {
    const folder = writeOut(await filesOf(), scratchFolder());
    rmSync(`${folder}/c/1/0`);
    symlinkSync("absent", `${folder}/c/1/0`);
    await expect(readAll(folder)).rejects.toThrow("link that leads nowhere");
    rmSync(`${folder}/c/1`, { recursive: true });
    mkdirSync(`${folder}/c/1/0`, { recursive: true });
    await expect(readAll(folder)).rejects.toThrow("it is a folder");
  });

  test("unknown fields and codecs are refused, unless they need not be understood", async () => {
    const files = await filesOf();
    const document = JSON.parse(Buffer.from(files.get("/zarr.json")));
    const readWith = (changes) =>
      readAll(files.set("/zarr.json", Buffer.from(JSON.stringify({ ...document, ...changes }))));
    await expect(readWith({ extra: {} })).rejects.toThrow('/zarr.json: The field "extra" is not supported');
    await expect(readWith({ codecs: [...document.codecs, "rot13"] })).rejects.toThrow('The codec "rot13"');
    const optional = { name: "x", must_understand: false };
    expect(await readWith({ extra: optional, codecs: [...document.codecs, optional] })).toHaveLength(800);
  });
});

describe("fuzzing", () => {
  const stores = [...new Set([...referenceFiles.keys()].map((path) => path.split("/")[1]))].filter(
    (name) => !/huge|large|xarray|group_v\d.zarr$/.test(name),
  );
  const outcomeOf = async (location) => {
    const array = await zarr.open(location);
    return array.read(array.shape.map(() => ":60"));
  };
  const onlyOurErrors = (work) =>
    work.catch((error) => (error.name === "NearfieldError" ? undefined : Promise.reject(error)));

  test("changed bytes in chunks, shards, metadata and zip files give values or our own errors", async () => {
    const edits = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(255), fc.constantFrom(0, 255))), {
      minLength: 1,
      maxLength: 3,
    });
    const property = fc.asyncProperty(
      fc.constantFrom(...stores),
      fc.nat(),
      edits,
      fc.boolean(),
      async (name, choice, changes, isNearStart) => {
        const store = referenceStore(name);
        const key = store instanceof Map ? [...store.keys()][choice % store.size] : undefined;
        const bytes = (key ? store.get(key) : store).slice();
        for (const [at, value] of changes)
          bytes[at % Math.min(bytes.length, isNearStart ? 24 : Infinity)] = value;
        await onlyOurErrors(outcomeOf(key ? store.set(key, bytes) : bytes));
      },
    );
    await fc.assert(property, { seed: 2, numRuns: 1500 });
  });

  test("so do changed fields of metadata", async () => {
    const values = fc.constantFrom(
      null,
      0,
      -1,
      1.5,
      2 ** 40,
      "",
      "x",
      "constructor",
      true,
      [],
      [0],
      [[1, 2]],
      {},
      { name: "toString" },
      undefined,
    );
    const property = fc.asyncProperty(
      fc.constantFrom(...stores.filter((name) => !name.endsWith("zip"))),
      fc.array(fc.nat(), { minLength: 1, maxLength: 6 }),
      values,
      async (name, route, value) => {
        const store = referenceStore(name);
        const key = store.has("/zarr.json") ? "/zarr.json" : "/.zarray";
        const change = (node, [choice, ...rest]) => {
          const fields = typeof node === "object" && choice !== undefined ? Object.keys(node ?? {}) : [];
          const field = fields[choice % fields.length];
          return field ? Object.assign(node, { [field]: change(node[field], rest) }) : value;
        };
        await onlyOurErrors(
          outcomeOf(
            store.set(
              key,
              Buffer.from(JSON.stringify(change(JSON.parse(Buffer.from(store.get(key))), route))),
            ),
          ),
        );
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 1500 });
  });

  test.each([
    ["LZ4", encodeLz4, decodeLz4],
    ["Snappy", encodeSnappy, decodeSnappy],
    ["BloscLZ", encodeBloscLz, decodeBloscLz],
  ])("our %s undoes itself, and survives any bytes", (_, encode, decode) => {
    const runs = fc.array(fc.tuple(fc.uint8Array({ maxLength: 90, size: "max" }), fc.nat(40)), {
      maxLength: 8,
    });
    const check = (parts, noise) => {
      const source = new Uint8Array(
        Buffer.concat(parts.flatMap(([bytes, count]) => new Array(count).fill(bytes))),
      );
      const target = new Uint8Array(source.length);
      expect(decode(encode(source), target)).toBe(source.length);
      expect(Buffer.compare(target, source)).toBe(0);
      try {
        expect(decode(noise, target)).toBeLessThanOrEqual(target.length);
      } catch (error) {
        expect(error.code).toBe("INVALID_FILE");
      }
    };
    fc.assert(fc.property(runs, fc.uint8Array(), check), { seed: 4, numRuns: 300 });
  });
});

describe("HTTP", () => {
  const isChunk = (request) => request.url.includes("/c/1/0");
  const FAULTS = {
    429: (response) => response.writeHead(429).end(),
    503: (response) => response.writeHead(503).end(),
    "a dropped connection": (response) => response.destroy(),
    "a short body": (response) =>
      response.writeHead(200, { "content-length": 999 }).write("abc", () => response.destroy()),
    silence: () => undefined,
  };

  test.each(Object.keys(FAULTS))("%s is tried again, and is an error if it lasts", async (fault) => {
    let left = 1;
    const { url } = await serve(
      await filesOf(),
      (request, response) => isChunk(request) && left-- > 0 && [FAULTS[fault](response)],
    );
    const timeout = fault === "silence" ? 0.5 : 30;
    expect(await readAll(url, { timeout })).toEqual(counting([8, 100]).data);
    left = Infinity;
    await expect(readAll(url, { timeout, retries: 1 })).rejects.toMatchObject({
      code: "FILE_ACCESS",
      message: expect.stringContaining("in 2 tries"),
    });
  });

  test("only 404 means fill, and no message has a credential", async () => {
    let status = 404;
    const files = new Map([...(await filesOf())].map(([key, bytes]) => [`/a b.zarr${key}`, bytes]));
    const { url, requests } = await serve(
      files,
      (request, response) => isChunk(request) && response.writeHead(status).end("SECRET"),
    );
    const location = `${url.replace("//", "//me:SECRET@")}/a%20b.zarr?token=SECRET`;
    expect((await readAll(location)).at(-1)).toBe(0);
    expect(
      requests.every(
        ({ url, headers }) =>
          url.endsWith("?token=SECRET") && headers.authorization === `Basic ${btoa("me:SECRET")}`,
      ),
    ).toBe(true);
    for (status of [403, 401, 204, 500]) {
      const error = await readAll(location, { retries: 0, headers: { "x-key": "SECRET" } }).catch(
        (each) => each,
      );
      expect(error.message).toContain(`c/1/0: the server answered ${status}`);
      expect(`${error.stack} ${error.cause}`).not.toContain("SECRET");
    }
    await expect(zarr.open(url, { headers: { "x-key": "SECRET\n" } })).rejects.toThrow(
      /^headers must be [^:]*$/,
    );
  });

  test.each([
    ["ignores ranges", (request) => !delete request.headers.range],
    [
      "takes a suffix for a prefix",
      ({ headers }) => {
        if (headers.range) headers.range = headers.range.replace("=-", "=0-");
      },
    ],
    [
      "refuses suffixes",
      (request, response) => request.headers.range?.includes("=-") && response.writeHead(400).end(),
    ],
  ])("a server that %s still gives the right bytes", async (_, intercept) => {
    const files = await filesOf({ shards: [8, 100] });
    files.set(
      "/a.zip",
      zipSync(Object.fromEntries([...files].map(([key, bytes]) => [`top${key}`, [bytes, { level: 0 }]]))),
    );
    const { url } = await serve(files, intercept);
    for (const location of [url, `${url}/a.zip`])
      expect([...(await (await zarr.open(location)).read("5, :2")).data]).toEqual([501, 502]);
  });

  test("a shard that is replaced between its index and its chunks is read again", async () => {
    const files = await filesOf({ shards: [8, 100] });
    const writer = await zarr.open(files);
    let version = 0;
    const { url } = await serve(files, async (request, response) => {
      if (/=\d/.test(request.headers.range) && version === 0) await writer.write(++version);
      response.setHeader("etag", `"${version}"`);
    });
    expect([...(await (await zarr.open(url)).read("5, :2")).data]).toEqual([1, 1]);
  });

  test("requests in flight are bounded across calls, and stop on abort", async () => {
    let [open, most] = [0, 0];
    const { url, requests } = await serve(await filesOf({}, [80, 10]), async () => {
      most = Math.max(most, ++open);
      await new Promise((resolve) => setTimeout(resolve, 5));
      open--;
    });
    const array = await zarr.open(url, { concurrency: 3 });
    await Promise.all([array.read(), array.read()]);
    expect(most).toBe(3);
    requests.length = 0;
    const controller = new AbortController();
    await expect(
      array.read({ signal: controller.signal, onProgress: () => controller.abort() }),
    ).rejects.toMatchObject({ code: "ABORTED" });
    expect(requests.length).toBeLessThan(8);
  });

  test("consolidated metadata is the listing, and costs one request", async () => {
    const { url, requests } = await serve(referenceStore("group_v3.zarr"));
    const inner = await (await zarr.openGroup(url)).openGroup("a");
    expect(await inner.list()).toEqual([
      { path: "b", kind: "group" },
      { path: "x", kind: "array" },
    ]);
    expect((await inner.open("b/y")).shape).toEqual([11, 13]);
    expect(requests).toHaveLength(1);
    await expect((await inner.open("x")).write(1)).rejects.toThrow("read-only");
  });
});

describe("writing", () => {
  test.each([{}, { shards: [8, 100] }])(
    "concurrent writes to one key all land, from any handle: %j",
    async (options) => {
      const folder = writeOut(await filesOf(options), `${scratchFolder()}/a.zarr`);
      const handles = await Promise.all([folder, `${folder}/../a.zarr/`].map((path) => zarr.open(path)));
      const values = Array.from({ length: 50 }, (_, n) => -n - 1);
      await Promise.all(values.map((value, n) => handles[n % 2].write(value, { at: [null, n] })));
      expect([...(await handles[0].read("7, :50")).data]).toEqual(values);
    },
  );

  test("a writer that is killed leaves each chunk old or new", async () => {
    const folder = `${scratchFolder()}/a.zarr`;
    const array = await zarr.create(folder, { shape: [8, 2 ** 18], chunks: [1, 2 ** 18], codec: "none" });
    const script = `const a = await (await import("nearfield/zarr")).open(${JSON.stringify(folder)});
      for (let n = 1; ; n++) { await a.write(n); console.log(n); }`;
    for (const delay of [3, 11]) {
      const child = spawn(process.execPath, ["--input-type=module", "-e", script], { cwd: inProject(".") });
      await once(child.stdout, "data");
      setTimeout(() => child.kill("SIGKILL"), delay);
      await once(child, "exit");
      for (let row = 0; row < 8; row++)
        expect((await array.read(row)).data.every((value, _, all) => value > 0 && value === all[0])).toBe(
          true,
        );
    }
  });

  test("nothing is overwritten unasked, and a failed replacement leaves the old array", async () => {
    const parent = scratchFolder();
    const folder = writeOut(await filesOf(), `${parent}/a.zarr`);
    await expect(zarr.create(folder, { shape: [1] })).rejects.toThrow("exists already. Pass overwrite");
    await expect(zarr.createGroup(folder)).rejects.toThrow("exists already");
    await expect(zarr.create(`${folder}/inner`, { shape: [1] })).rejects.toThrow("is an array");
    const failing = { shape: [9], dtype: "int8", readRegion: () => Promise.reject(new Error("gone")) };
    await expect(zarr.save(folder, failing, { overwrite: true })).rejects.toThrow("gone");
    expect(readdirSync(parent)).toEqual(["a.zarr"]);
    await zarr.save(folder, (await zarr.open(folder)).view("::-1, 0"), { overwrite: true });
    expect([...(await readAll(folder))]).toEqual([701, 601, 501, 401, 301, 201, 101, 1]);
    writeFileSync(`${parent}/notes.txt`, "");
    await expect(zarr.create(parent, { shape: [1], overwrite: true })).rejects.toThrow(
      "other things than Zarr",
    );
    const files = await filesOf();
    await zarr.save(files, (await zarr.open(files)).view("::-1, 0"), { overwrite: true });
    expect([...(await readAll(files))]).toEqual([701, 601, 501, 401, 301, 201, 101, 1]);
  });

  test("a value that does not fit writes nothing", async () => {
    const files = new Map();
    const bytes = await zarr.create(files, { shape: [2], chunks: [1], dtype: "uint8", path: "a" });
    const texts = await zarr.create(files, { shape: [2], chunks: [1], dtype: "U2", path: "b" });
    const keys = [...files.keys()];
    await expect(bytes.write([1, 256])).rejects.toThrow("from 0 to 255");
    await expect(bytes.write("0", [1])).rejects.toThrow("takes the value first");
    await expect(texts.write(["ab", "abc"])).rejects.toThrow("too long");
    expect([...files.keys()]).toEqual(keys);
  });
});
