// A selection of the reference cases, computed by Awkward, NumPy and boost-histogram.
import { loadAll } from "nearfield/formats";
import { describe, expect, test } from "vitest";
import { runCase } from "../conformance/cases.mjs";
import * as family from "../conformance/jagged.mjs";
import cases from "../conformance/reference/jagged/cases.json";
import { devices } from "../support/devices.ts";

const files = import.meta.glob("../conformance/reference/jagged/*.npy", {
  query: "?inline",
  import: "default",
});

async function load(file) {
  const response = await fetch(await files[`../conformance/reference/jagged/${file}`]());
  return (await loadAll(new Uint8Array(await response.arrayBuffer()), { format: "npy" })).arrays.data;
}

const FLOAT64_DATA = [
  ...[
    "sum-f64-masked",
    "argsort-f64-masked-asc",
    "argsort-f64-masked-desc",
    "toPolar-random",
    "toPolar-edge",
  ],
  ...["searchsorted-random-left", "searchsorted-random-right", "histogram-regular-around-edges-f8"],
];

describe.each(devices)("$name", (device) => {
  test.each(cases)("$name", async (entry) => {
    const skipped = !device.info.float64 && FLOAT64_DATA.includes(entry.name);
    expect(await runCase(family, entry, device, load)).toEqual(
      skipped ? { outcome: "skipped", reason: "its data needs 64 bits" } : { outcome: "passed" },
    );
  });

  test("wrong answers fail", async () => {
    const outcome = async (name, changes) =>
      (await runCase(family, { ...cases.find((entry) => entry.name === name), ...changes }, device, load))
        .outcome;
    expect(await outcome("max-edge", { op: "min" })).toBe("failed");
    expect(await outcome("histogram-edge", { params: { closedLast: true } })).toBe("failed");
    expect(await outcome("deltaRMask-random", { params: { cut: 0.7 } })).toBe("failed");
  });
});
