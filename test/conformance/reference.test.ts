// A selection of the reference cases, computed by NumPy and SciPy, on every device and in browsers too.
import { decode } from "nearfield/formats";
import { describe, expect, test } from "vitest";
import { noise } from "../support/arrays.ts";
import { devices } from "../support/devices.ts";
import { runCase } from "./cases.mjs";
import cases from "./reference/stencil/cases.json";
import * as family from "./stencil.mjs";

const files = import.meta.glob("./reference/stencil/*.npy", { query: "?inline", import: "default" });

async function load(file) {
  const response = await fetch(await files[`./reference/stencil/${file}`]());
  return (await decode(new Uint8Array(await response.arrayBuffer()), "npy")).arrays.data;
}

describe.each(devices)("$name", (device) => {
  test.each(cases)("$name passes, and is not skipped", async (entry) => {
    expect(await runCase(family, entry, device, load)).toEqual({ outcome: "passed" });
  });

  test("a wrong answer and an unknown operation fail, and only float64 fields on a GPU are skipped", async () => {
    const entry = cases.find(({ name }) => name === "2d_mixed");
    const outcome = async (changes, read = load) =>
      (await runCase(family, { ...entry, ...changes }, device, read)).outcome;
    expect(await outcome({ params: { ...entry.params, steps: 19 } })).toBe("failed");
    expect(await outcome({ op: "advection" })).toBe("failed");
    const doubles = async () => ({ ...noise([4, 4], 0, "float64"), dtype: "float64" });
    expect(await outcome({}, doubles)).toBe(device.name === "webgpu" ? "skipped" : "failed");
  });
});
