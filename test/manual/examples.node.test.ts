// The examples run as written.
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inProject, runNode, scratchFolder } from "../support/processes.ts";

test.each([
  // The area of the Mandelbrot set is 1.5066, which a finite limit overestimates a little.
  ["mandelbrot.mjs", "mandelbrot.png", /about 1\.5[12]/],
  ["gray-scott.mjs", "gray-scott.gif", /Wrote/],
  ["precipitation-healpix.mjs", "precipitation-healpix.png", /Wrote/],
  ["wave.mjs", "wave.png", /Wrote/],
])("%s", (example, picture, output) => {
  const cwd = scratchFolder();
  const { stdout, stderr } = runNode([inProject(`examples/${example}`)], { cwd });
  expect(stdout, stderr).toMatch(output);
  expect(statSync(join(cwd, picture)).size).toBeGreaterThan(20_000);
});
