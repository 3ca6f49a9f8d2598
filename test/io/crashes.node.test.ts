// A writer fails, dies or is overtaken at each of its I/O calls in turn. What opens afterwards is one writer's whole result.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { save } from "nearfield/formats";
import { runJob } from "nearfield/jobs";
import * as zarr from "nearfield/zarr";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../support/processes.ts";
import { mockS3, s3Error } from "../support/s3-mock.ts";
import { faultOf, intercepting, rival } from "./disturb.ts";

// Each has a chunk of fill values where the others store one, so that a stray write or deletion shows.
const VALUES = { old: [1, 1, 1, 1, 0, 0], new: [2, 2, 0, 0, 2, 2], rival: [0, 0, 3, 3, 3, 3] };
const LAYOUT = { chunks: [2], codec: "none", overwrite: true };

async function whose(location, options) {
  const values = await zarr.open(location, options).then(
    async (array) => String((await array.read()).data),
    (error) => /is unfinished|no Zarr array/.exec(error.message)?.[0] ?? Promise.reject(error),
  );
  return Object.keys(VALUES).find((name) => String(VALUES[name]) === values) ?? values;
}

/** Calls `trial(n)` for n = 0, 1, … until it says that there was no nth call, and gives the outcomes that it saw. */
async function atEachCall(trial) {
  const outcomes = new Set();
  for (let n = 0, outcome = await trial(n); outcome !== undefined; outcome = await trial(++n))
    outcomes.add(outcome);
  return [...outcomes].sort();
}

const succeeded = (work) =>
  work.then(
    () => true,
    (error) => (error.name === "NearfieldError" ? false : Promise.reject(error)),
  );

describe.each([
  ["a save", (path) => zarr.save(path, VALUES.new, LAYOUT)],
  ["a save in format 2", (path) => zarr.save(path, VALUES.new, { ...LAYOUT, format: 2 })],
  [
    "a job",
    (location, source) =>
      runJob(
        { kind: "copy", inputs: { values: source }, output: { location, chunks: [2] } },
        { overwrite: true, device: "wasm", memory: "1MiB" },
      ),
  ],
])("%s into a folder", (_, write) => {
  async function scene() {
    const folder = scratchFolder();
    const [path, source] = [`${folder}/a.zarr`, `${folder}/source.zarr`];
    await zarr.save(source, VALUES.new, LAYOUT);
    const reset = (hasOld) => {
      rmSync(path, { recursive: true, force: true });
      return hasOld && zarr.save(path, VALUES.old, LAYOUT);
    };
    return { path, reset, run: () => write(path, source) };
  }

  test.each([
    ["fails", true],
    ["dies", true],
    ["dies", false],
  ])("%s, with old data: %s", async (fate, hasOld) => {
    const { path, reset, run } = await scene();
    const outcomes = await atEachCall(async (n) => {
      await reset(hasOld);
      let calls = 0;
      const disturb = () => {
        if (calls++ === n || (fate === "dies" && calls > n)) throw faultOf();
      };
      const isDone = await intercepting(path, disturb, () => succeeded(run()));
      const found = await whose(path);
      if (isDone) expect(found, `call ${n}`).toBe("new");
      await run();
      expect(await whose(path), `after call ${n}`).toBe("new");
      expect(readdirSync(path, { recursive: true }).join(), `after call ${n}`).not.toContain("nearfield");
      return calls > n ? found.replace("is unfinished", "no Zarr array") : undefined;
    });
    expect(outcomes).toEqual(["new", hasOld ? "old" : "no Zarr array"]);
  });

  test.each([true, false])("is suspended while another writes, with old data: %s", async (hasOld) => {
    const [{ path, reset, run }, other] = await Promise.all([scene(), rival()]);
    const call = `zarr.save(...${JSON.stringify([path, VALUES.rival, LAYOUT])})`;
    const outcomes = await atEachCall(async (n) => {
      await reset(hasOld);
      let [calls, isClaimed, wasClaimed] = [0, false, false];
      const disturb = (name, _, to) => {
        if (calls++ === n) [wasClaimed] = [isClaimed, expect(other(call), `call ${n}`).toBe("done")];
        isClaimed ||= name === "renameSync" && to.endsWith("/live");
      };
      const isDone = await intercepting(path, disturb, () => succeeded(run()));
      const found = await whose(path);
      if (wasClaimed || !isDone) expect(found, `call ${n}`).toBe("rival");
      return calls > n ? found : undefined;
    });
    expect(outcomes).toEqual(["new", "rival"]);
  });

  test("flushes all of the new before any of the old goes, and before a record claims it", async () => {
    const { path, reset, run } = await scene();
    await reset(true);
    const unflushed = new Set();
    const seen = { old: 0, claims: 0 };
    const watch = (name, from, to) => {
      if (name === "writeSync" && /\/new\//.test(from)) unflushed.add(from);
      if (name === "fsync") unflushed.delete(from);
      if (name !== "renameSync") return;
      if (unflushed.delete(from)) unflushed.add(to);
      const kind = /\/aside\//.test(to) ? "old" : /\/done\/\d/.test(to) ? "claims" : undefined;
      if (kind) seen[kind] += 1 + Number(unflushed.size > 0) * 1000;
    };
    await intercepting(path, watch, run);
    expect(seen.old).toBe(2);
    expect(seen.claims).toBeLessThan(1000);
  });
});

describe.each([
  ["a resize", (array) => array.resize([3]), [1, 2, 3]],
  ["an append", (array) => array.append([6, 7, 8]), [1, 2, 3, 4, 5, 6, 7, 8]],
])("%s", (_, change, after) => {
  test("that dies leaves the old array or the new, and no value past its end", async () => {
    const path = `${scratchFolder()}/a.zarr`;
    const outcomes = await atEachCall(async (n) => {
      const array = await zarr.save(path, [1, 2, 3, 4, 5], LAYOUT);
      let calls = 0;
      const disturb = () => {
        if (calls++ >= n) throw faultOf();
      };
      await intercepting(path, disturb, () => succeeded(change(array)));
      // As if the dead writer's leases had run out.
      for (const name of readdirSync(path, { recursive: true }))
        if (name.endsWith(".partial")) rmSync(`${path}/${name}`, { recursive: true, force: true });
      const found = [...(await (await zarr.open(path)).read()).data];
      await array.resize([10]);
      expect([...(await array.read()).data], `call ${n}`).toEqual([
        ...found,
        ...Array(10 - found.length).fill(0),
      ]);
      return calls > n ? String(found) : undefined;
    });
    expect(outcomes).toEqual(["1,2,3,4,5", String(after)].sort());
  });
});

test("a write in place that is suspended while its array is replaced puts nothing into the new one", async () => {
  const [path, other] = [`${scratchFolder()}/a.zarr`, await rival()];
  const call = `zarr.save(...${JSON.stringify([path, VALUES.rival, { ...LAYOUT, dtype: "int8" }])})`;
  const outcomes = await atEachCall(async (n) => {
    const array = await zarr.save(path, VALUES.old, LAYOUT);
    let calls = 0;
    const disturb = () => calls++ === n && other(call);
    await intercepting(path, disturb, () => succeeded(array.write(9, { at: "1:" })));
    return calls > n ? whose(path) : undefined;
  });
  expect(outcomes).toEqual(["rival"]);
});

test("a file is old or new, and is flushed before it replaces another", async () => {
  const folder = scratchFolder();
  const path = `${folder}/a.csv`;
  const outcomes = await atEachCall(async (n) => {
    writeFileSync(path, "old");
    const names = [];
    const disturb = (name) => {
      if (names.push(name) > n) throw faultOf();
    };
    await intercepting(folder, disturb, () => succeeded(save(path, [1, 2])));
    if (names.length <= n)
      expect(names.filter((name) => /fsync|rename/.test(name))).toEqual(["fsync", "renameSync"]);
    return names.length > n ? readFileSync(path, "utf8") : undefined;
  });
  expect(outcomes).toEqual(["1\n2\n", "old"]);
});

describe.each([3, 2])("a save in format %i to S3", (format) => {
  async function scene(hasOld) {
    const { url, options, objects, fetch } = mockS3();
    const path = `${url}/a.zarr`;
    if (hasOld) await zarr.save(path, VALUES.old, { ...LAYOUT, ...options });
    // Under another endpoint, the two writers do not know of each other.
    const s3 = { ...options.s3, endpoint: "http://127.0.0.1:2" };
    const run = (before) => {
      const through = async (...request) => (await before()) ?? fetch(...request);
      return succeeded(
        zarr.save(path, VALUES.new, { ...LAYOUT, format, s3, fetch: through, retries: 0, concurrency: 1 }),
      );
    };
    return { path, options, objects, run };
  }

  test.each(["fails", "dies"])("%s, and the old data opens or can be recovered", async (fate) => {
    const outcomes = await atEachCall(async (n) => {
      const { path, options, objects, run } = await scene(true);
      let calls = 0;
      const isDone = await run(() =>
        calls++ === n || (fate === "dies" && calls > n) ? s3Error(500, "InternalError") : undefined,
      );
      const found = await whose(path, options);
      if (isDone) expect(found).toBe("new");
      if (found === "is unfinished") {
        const [work] = /s3:\S+\.nearfield-job\/\w+/.exec(await zarr.open(path, options).catch(String));
        expect([await whose(`${work}/old`, options), await whose(`${work}/new`, options)]).toEqual([
          "old",
          "new",
        ]);
      }
      await zarr.save(path, VALUES.rival, { ...LAYOUT, ...options });
      expect([...objects.keys()].sort()).toEqual(["a.zarr/c/1", "a.zarr/c/2", "a.zarr/zarr.json"]);
      return calls > n ? found : undefined;
    });
    expect(outcomes).toEqual(fate === "dies" ? ["is unfinished", "new", "old"] : ["new", "old"]);
  });

  test.each([true, false])("is suspended while another writes, with old data: %s", async (hasOld) => {
    const outcomes = await atEachCall(async (n) => {
      const { path, options, objects, run } = await scene(hasOld);
      let [calls, wasClaimed] = [0, false];
      const isDone = await run(async () => {
        if (calls++ !== n) return;
        wasClaimed = [...objects.keys()].some((key) => key.includes(".nearfield-job"));
        await zarr.save(path, VALUES.rival, { ...LAYOUT, ...options });
      });
      const found = await whose(path, options);
      if (wasClaimed || !isDone) expect(found, `call ${n}`).toBe("rival");
      expect([...objects.keys()].join(), `call ${n}`).not.toContain("nearfield");
      return calls > n ? found : undefined;
    });
    expect(outcomes).toEqual(["new", "rival"]);
  });
});
