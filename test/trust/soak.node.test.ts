// A few seconds of the soak, and proof that it notices a wrong answer and each kind of leak.
import { expect, test } from "vitest";
import { devices } from "../support/devices.ts";
import { runNode, runScript } from "../support/processes.ts";

test("a short soak is clean", () => {
  const names = devices.map(({ name }) => name).join();
  const { status, stdout, stderr } = runNode([
    "test/trust/soak/main.mjs",
    "--seconds",
    "3",
    "--small",
    "--devices",
    names,
  ]);
  expect(status, stdout + stderr).toBe(0);
  for (const outcome of ["aborts", "refusals", "mid-call", "never disposed of"])
    expect(stdout).toContain(outcome);
});

/** Soaks a `map` that also does `mischief` with its `result`. */
function soakWith(mischief) {
  return runScript(`import { openSync } from "node:fs";
    import { soak } from "./test/trust/soak/soak.mjs";
    import { WORKLOADS } from "./test/trust/soak/workloads.mjs";
    const kept = [];
    let [rounds, spoiled] = [0, -1];
    const map = (size, draw) => {
      const each = WORKLOADS.map(size, draw);
      const call = async (arrays, options) => {
        const result = await each.call(arrays, options);
        if (spoiled < rounds) { spoiled = rounds; ${mischief} }
        return result;
      };
      return { ...each, call };
    };
    const options = { seconds: 0.4, devices: [await nf.device("wasm")], workloads: { map }, sizes: [40] };
    const { failures, trends } = await soak({ ...options, onRound: () => rounds++ });
    console.log(JSON.stringify({ failures, rising: trends.filter((each) => !each.isFlat).map((each) => each.gauge) }));`);
}

test("the soak fails on a wrong answer", () => {
  expect(soakWith("await result.write(-1);").failures[0]).toMatch(/^map of 40, .* on wasm: +Value 0 is -1/);
});

test("and on leaks", () => {
  const { failures, rising } = soakWith(`
    kept.push(result.reshape([-1]), new Array(1e6).fill(1.5), new Uint8Array(3e7).fill(1), openSync("package.json"));`);
  expect(failures).toEqual([]);
  expect(rising).toEqual(expect.arrayContaining(["live bytes", "resident MiB", "heap MiB"]));
  if (process.platform === "linux") expect(rising).toContain("open files");
});
