import { load, save } from "nearfield/formats";
import { runJob } from "nearfield/jobs";
import * as zarr from "nearfield/zarr";
import { expect, test } from "vitest";
import { workspace } from "../support/workspace.ts";

const times = { data: BigInt64Array.of(1700000000123456789n, -5n), shape: [2] };
const [origin, formula] = [1700000000123456781n, "x - origin"];
const expected = times.data.map((time) => time - origin);
const flags = ["--formula", formula, "--param", `origin=${origin}`, "--dtype", "int64"];

test("the map command keeps every digit of its input and its param", async () => {
  const { at, succeed } = workspace();
  await save(at("times.npy"), times);
  succeed("map", "times.npy", ...flags, "-o", "since.npy");
  expect((await load(at("since.npy"))).data).toEqual(expected);
});

test("so does a job, from the command or from a program", async () => {
  const { at, succeed } = workspace();
  await zarr.save(at("times.zarr"), times);
  succeed("map", "times.zarr", ...flags, "--memory", "64MiB", "-o", "command.zarr");
  const options = { formula, params: { origin }, dtype: "int64" };
  await runJob({ kind: "map", inputs: { x: at("times.zarr") }, options, output: at("program.zarr") });
  for (const name of ["command.zarr", "program.zarr"])
    expect((await (await zarr.open(at(name))).read()).data).toEqual(expected);
});
