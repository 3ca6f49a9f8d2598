import { bench } from "nearfield/bench";
import { expect, test } from "vitest";
import { devices } from "../support/devices.ts";

test("the benchmark checks every primitive's answer, and rates it against a roof", async () => {
  const { timings } = await bench("primitives", { device: devices[0], size: 5000 });
  expect(timings[0]).toMatchObject({ case: "copy", shareOfRoof: 1 });
  expect(timings.map((timing) => timing.case)).toContain("scan");
  for (const { shareOfRoof } of timings) expect(shareOfRoof).toBeGreaterThan(0);
});
