// two-trees.root is simulated. Its x sums to 1.5 over the 3 rows of Events, and to 10.5 over the 5 of Other (uproot).
import { readFileSync } from "node:fs";
import { analysis } from "nearfield/analysis";
import { runJob } from "nearfield/jobs";
import { expect, test } from "vitest";
import { fixturePath, refusal } from "../formats/helpers.ts";
import { workspace } from "../support/workspace.ts";

const FILE = fixturePath("root/two-trees.root");
const chain = analysis().sum("x", "x");

test.each([
  [[`${FILE}:Other`], {}, 10.5],
  [[`${FILE}:Other`, FILE, `${FILE}:Events`], {}, 13.5],
  [[`${FILE}:Events`, FILE], { tree: "Other" }, 12],
])("each file keeps the tree that it names, here and in a job (%#)", async (files, options, sum) => {
  expect((await chain.run(files, options)).sums.x).toBe(sum);
  const output = workspace().at("work");
  const job = { kind: "analysis", inputs: files, options: { analysis: chain, ...options }, output };
  expect((await runJob(job)).result.sums.x).toBe(sum);
});

test("a tree that is not in the file is refused", async () => {
  expect(await refusal(chain.run(`${FILE}:Nope`))).toMatch(/no tree "Nope"/);
  expect(await refusal(chain.run(`${FILE}:Nope`, { tree: "Other" }))).toMatch(/no tree "Nope"/);
});

test("hist reads the named tree, also of a numbered file", () => {
  const { json } = workspace({ "pool.root.1": readFileSync(FILE) });
  const { histogram } = json("hist", "pool.root.1:Other", "x", "--bins", "3", "--range", "0,3");
  expect(histogram.storage.values).toEqual([0, 0, 2, 3, 0]);
});
