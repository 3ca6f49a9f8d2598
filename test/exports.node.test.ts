// Every export is a promise for good, so adding one is a decision.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

test("the exports are exactly these", async () => {
  const { exports } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));
  const names = {};
  for (const [path, built] of Object.entries(exports)) {
    if (built.endsWith(".js"))
      names[path] = Object.keys(await import(`../${built}`))
        .sort()
        .join(" ");
  }
  expect(names).toEqual({
    ".": "NearfieldError array debug device map max mean memoryUsage min profile std sum zeros",
    "./kernel": "f kernel",
    "./stencil": "correlate diffuse stableTimeStep stencil",
    "./formats": "decode encode load loadAll save",
    "./plot": "COLORMAPS animation drawHeatmap heatmap toPng",
    "./bench": "bench gaussianDemo",
  });
});
