// A selection of the reference cases, computed by the field's own libraries, on every device and in browsers too.
import { loadAll } from "nearfield/formats";
import { describe, expect, test } from "vitest";
import { noise } from "../support/arrays.ts";
import { devices } from "../support/devices.ts";
import { runCase } from "./cases.mjs";
import * as healpix from "./healpix.mjs";
import * as jagged from "./jagged.mjs";
import * as knn from "./knn.mjs";
import SKIPPED_ON_GPU from "./skipped-on-gpu.json";
import * as stencil from "./stencil.mjs";

const FAMILIES = { stencil, healpix, knn, jagged };

const lists = import.meta.glob("./reference/*/cases.json", { eager: true, import: "default" });
const files = import.meta.glob("./reference/*/*.npy", { query: "?inline", import: "default" });
const casesOf = (family) => lists[`./reference/${family}/cases.json`];

const loaderOf = (family) => async (file) => {
  const response = await fetch(await files[`./reference/${family}/${file}`]());
  return (await loadAll(new Uint8Array(await response.arrayBuffer()), { format: "npy" })).arrays.data;
};

describe.each(devices)("$name", (device) => {
  describe.each(Object.keys(FAMILIES))("%s", (family) => {
    test.each(casesOf(family))("$name", async (entry) => {
      const isSkipped = device.name === "webgpu" && SKIPPED_ON_GPU[family].includes(entry.name);
      expect(await runCase(FAMILIES[family], entry, device, loaderOf(family))).toEqual(
        isSkipped ? { outcome: "skipped", reason: "its data needs 64 bits" } : { outcome: "passed" },
      );
    });
  });

  test("a wrong answer and an unknown operation fail, and only float64 fields on a GPU are skipped", async () => {
    const entry = casesOf("stencil").find(({ name }) => name === "2d_mixed");
    const outcome = async (changes, read = loaderOf("stencil")) =>
      (await runCase(stencil, { ...entry, ...changes }, device, read)).outcome;
    expect(await outcome({ params: { ...entry.params, steps: 19 } })).toBe("failed");
    expect(await outcome({ op: "advection" })).toBe("failed");
    const doubles = async () => ({ ...noise([4, 4], 0, "float64"), dtype: "float64" });
    expect(await outcome({}, doubles)).toBe(device.name === "webgpu" ? "skipped" : "failed");
  });

  test.each([
    ["max-edge", { op: "min" }],
    ["histogram-edge", { params: { closedLast: true } }],
    ["deltaRMask-random", { params: { cut: 0.7 } }],
  ])("the jagged case %s fails with %o", async (name, changes) => {
    const entry = { ...casesOf("jagged").find((each) => each.name === name), ...changes };
    expect((await runCase(jagged, entry, device, loaderOf("jagged"))).outcome).toBe("failed");
  });
});
