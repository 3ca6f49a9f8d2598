// The kernel cache keeps within its cap, and a process survives whatever is pruned under it.
import { createHash, randomUUID } from "node:crypto";
import {
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { devices } from "../support/devices.ts";
import { runScript, scratchFolder } from "../support/processes.ts";

const MiB = 2 ** 20;
const hashOf = (n) => createHash("sha256").update(`${n}`).digest("hex");

function plant(folder, name, bytes, daysUnused) {
  const path = join(folder, name);
  writeFileSync(path, "");
  truncateSync(path, bytes);
  utimesSync(path, Date.now() / 1000 - 86_400 * daysUnused, 0);
  return name;
}

function add(folder, number) {
  const code = `const x = await nf.map({ x: Float32Array.of(1) }, "x + ${number}", { device: "native" });
    console.log(JSON.stringify([await x.item(), x.device.info.notes]));`;
  expect(runScript(code, { NEARFIELD_CACHE: folder })).toEqual([1 + number, []]);
}

describe.runIf(devices.some(({ name }) => name === "native"))("the kernel cache", () => {
  test("drops what was used longest ago, only after compiling, and only its own files", () => {
    const folder = scratchFolder();
    add(folder, 1);
    const objects = [1, 2, 3, 4].map((days) => plant(folder, `${hashOf(days)}.so`, 50 * MiB, days));
    const pointer = plant(folder, hashOf(5), 64, 5);
    const drafts = [0, 2].map((days) => plant(folder, `${randomUUID()}.tmp`, 9, days));
    const foreign = [plant(folder, "notes.so", 200 * MiB, 9), plant(folder, hashOf(6), 65, 9)];
    const planted = [...objects, pointer, ...drafts, ...foreign];
    const left = () => planted.filter((name) => existsSync(join(folder, name)));

    add(folder, 2);
    expect(left(), "it was pruned a moment ago").toEqual(planted);
    utimesSync(join(folder, "pruned"), 0, 0);
    add(folder, 2);
    expect(left(), "nothing was compiled").toEqual(planted);
    add(folder, 3);
    expect(left()).toEqual([objects[0], objects[1], drafts[0], ...foreign]);
    expect(statSync(join(folder, "pruned")).mtimeMs).toBeGreaterThan(0);
  });

  test("counts an object that was pruned before its pointer as missing, not as damaged", () => {
    const folder = scratchFolder();
    add(folder, 1);
    for (const name of readdirSync(folder)) if (name.endsWith(".so")) rmSync(join(folder, name));
    add(folder, 1);
  });

  describe("gives the library's long kernels by their keys", () => {
    const code = `import { knn } from "nearfield/knn";
      const device = await nf.device("native");
      const points = { data: Float32Array.of(0, 0, 0, 3, 4, 0, 3, 4, 12), shape: [3, 3] };
      const { distances } = await knn(points, points, { k: 2, method: "tree", device });
      console.log(JSON.stringify([[...(await distances.read()).data], device.info.notes.join()]));`;
    const search = (folder) => runScript(code, { NEARFIELD_CACHE: folder });
    const DISTANCES = [0, 5, 0, 5, 0, 12];
    const named = (folder, pattern) =>
      readdirSync(folder)
        .filter((name) => pattern.test(name))
        .map((name) => join(folder, name));
    const pointersToObjects = (folder) =>
      named(folder, /^[0-9a-f]{64}$/).filter((path) => existsSync(join(folder, `${readFileSync(path)}.so`)));

    test("without their source", () => {
      const folder = scratchFolder();
      search(folder);
      const [bySource, records] = [pointersToObjects(folder), named(folder, /\.json$/)];
      for (const path of bySource) rmSync(path);
      expect(search(folder)).toEqual([DISTANCES, ""]);
      expect(records.length).toBeGreaterThanOrEqual(3);
      expect(pointersToObjects(folder)).toHaveLength(bySource.length - records.length);
    });

    test("unless their records are damaged, or their objects gone", () => {
      const folder = scratchFolder();
      search(folder);
      for (const path of named(folder, /\.json$/)) truncateSync(path, 40);
      expect(search(folder)).toEqual([DISTANCES, expect.stringMatching(/damaged/)]);
      for (const path of named(folder, /\.so$/)) rmSync(path);
      expect(search(folder)).toEqual([DISTANCES, ""]);
    });
  });

  test("may be emptied between a kernel's first use and the workers' own", () => {
    const code = `import { rmSync } from "node:fs";
      const device = await nf.device("native", { threads: 2 });
      const run = (length, formula) => nf.map({ x: new Float32Array(length).fill(4) }, formula, { device });
      await run(64, "exp(x - 4)");
      rmSync(process.env.NEARFIELD_CACHE, { recursive: true });
      const results = [await run(2e7, "exp(x - 4)"), await run(64, "sqrt(x)")];
      console.log(JSON.stringify(await Promise.all(results.map(async (x) => (await x.read()).data.at(-1)))));`;
    expect(runScript(code, { NEARFIELD_CACHE: scratchFolder() })).toEqual([1, 2]);
  });
});
