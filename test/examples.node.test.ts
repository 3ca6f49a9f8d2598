// The examples, and every complete program in the manual, run as written.
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { inProject, runNode, scratchFolder } from "./support/processes.ts";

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

const pages = ["README.md", ...readdirSync(inProject("docs")).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith(".md") && /^```js$/m.test(readFileSync(inProject(page), "utf8")),
);

test.each(pages)("the code in %s runs", (page) => {
  const blocks = [...readFileSync(inProject(page), "utf8").matchAll(/^```js\n(.*?)^```/gms)].map(
    (match) => match[1],
  );
  expect(blocks.length).toBeGreaterThan(0);
  // Inside the project, so that the package can be imported by its name.
  mkdirSync(inProject(".cache"), { recursive: true });
  const cwd = mkdtempSync(inProject(".cache/docs-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  mkdirSync(join(cwd, "samples"));
  for (const name of readdirSync(inProject("samples")))
    copyFileSync(inProject(`samples/${name}`), join(cwd, "samples", name));
  writeFileSync(join(cwd, "page.mjs"), blocks.join("\n"));
  const { status, stderr } = runNode(["page.mjs"], { cwd });
  expect(status, stderr).toBe(0);
});
