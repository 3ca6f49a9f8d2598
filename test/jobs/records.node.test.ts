// A job that one release left unfinished is continued by the next only if both make the same plan. So when a plan here
// has to change, the record gets a new version, and the old planner stays for records of version 1.
import { readdirSync, readFileSync, renameSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { planJob, runJob } from "nearfield/jobs";
import { diffuse } from "nearfield/stencil";
import * as zarr from "nearfield/zarr";
import { expect, test } from "vitest";
import { inProject, scratchFolder } from "../support/processes.ts";
import { expectStored, noise } from "./support.ts";

test.each([1, 2])("a record of version %i is continued, whichever release wrote it", async (version) => {
  const folder = scratchFolder();
  const [input, output] = [join(folder, "in.zarr"), join(folder, "out.zarr")];
  const [field, options] = [noise([64, 64]), { steps: 3, dt: 0.2 }];
  await zarr.save(input, field, { chunks: [16, 16] });
  const job = {
    kind: "diffuse",
    inputs: { field: input },
    options,
    output: { location: output, chunks: [16, 16] },
  };
  const stop = new AbortController();
  const onProgress = ({ done }) => done === 2 && stop.abort();
  const run = runJob(job, { device: "wasm", memory: "20KiB", signal: stop.signal, onProgress });
  await expect(run).rejects.toMatchObject({ code: "ABORTED" });

  const work = join(output, ".nearfield-job");
  const record = JSON.parse(readFileSync(join(work, "record.json"), "utf8"));
  if (version === 1) {
    // Its tasks wrote into the output itself.
    record.nearfield_record = 1;
    renameSync(join(work, record.id, "new/c"), join(output, "c"));
    for (const name of ["new", "aside"]) rmdirSync(join(work, record.id, name));
    writeFileSync(join(work, record.id, "live"), "true");
  }
  const portable = JSON.stringify({ ...record, version: "", id: "", fingerprint: "" }, undefined, 1);
  await expect(`${portable.replaceAll(folder, "")}\n`).toMatchFileSnapshot(`stored/record-${version}.txt`);
  expect(readdirSync(join(work, record.id, "done/0"))).toContain("0");

  writeFileSync(join(work, "record.json"), JSON.stringify({ ...record, version: "0.0.1" }));
  expect((await runJob(job, { device: "wasm" })).tasksDone).toBeGreaterThanOrEqual(2);
  await expectStored(output, await diffuse(field, { ...options, device: "wasm" }));
  expect(readdirSync(output).sort()).toEqual(["c", "zarr.json"]);
});

test("a stored job of version 1 runs, and a later version is refused", async () => {
  const folder = scratchFolder();
  const text = readFileSync(inProject("test/jobs/stored/record-1.txt"), "utf8");
  const { job } = JSON.parse(text.replaceAll('"/', `"${folder}/`));
  const field = noise([64, 64]);
  await zarr.save(join(folder, "in.zarr"), field);
  await expect(runJob({ ...job, nearfield_job: 2 })).rejects.toThrow(/version 2.*Upgrade/);
  await runJob(job, { device: "wasm" });
  await expectStored(join(folder, "out.zarr"), await diffuse(field, { steps: 3, dt: 0.2, device: "wasm" }));
});

test("the plans of version 1 stay as they were", async () => {
  const folder = scratchFolder();
  const empty = async (name, shape, chunks) => {
    await zarr.create(join(folder, name), { shape, chunks, dtype: "float32" });
    return join(folder, name);
  };
  const grid = await empty("grid.zarr", [400, 4000, 8000], [1, 500, 500]);
  const maps = await empty("maps.zarr", [1000, 12 * 256 ** 2], [1, 256 ** 2]);
  const points = await empty("points.zarr", [50_000_000, 3], [100_000, 3]);
  const targets = await empty("targets.zarr", [100_000, 3], [100_000, 3]);
  const jobs = [
    ["diffuse", { grid }, { steps: 5000, axes: [1, 2], holes: true }],
    ["stencil", { u: grid }, { update: { u: "u[1, 0] - u[0, -2]" }, steps: 10, axes: [1, 2] }],
    ["map", { u: grid }, { formula: "2 * u" }],
    ["reduce", { grid }, { reduction: "std", axes: 0 }],
    ["copy", { grid }, {}, [400, 10, 10]],
    ["healpix", { maps }, { operation: "resize", order: "NEST", nside: 64 }],
    ["knn", { queries: points, targets }, { k: 8 }],
  ];
  let text = "";
  for (const [kind, inputs, options, chunks] of jobs) {
    const job = { kind, inputs, options, output: { location: join(folder, "out.zarr"), chunks } };
    const { stages } = await planJob(job, { memory: "256MiB", device: "wasm" });
    text += `${kind}: ${stages.length} stages\n${stages
      .slice(0, 3)
      .map((stage) => `${JSON.stringify(stage)}\n`)
      .join("")}`;
  }
  await expect(text).toMatchFileSnapshot("stored/plans-1.txt");
});
