// The C of every family's kernels, as it is rendered for 128-bit vectors, compiles for 64-bit Arm.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { ALL_RIGHT, emptyFolder, PROJECT, run } from "./support.ts";

const { root, installed } = inject("package");
const AARCH64 = 183;

/** Runs Node with a compiler that also builds for Arm, and checks what that built. */
async function crossCompiling(cwd, args, least) {
  const env = {
    ARM_OBJECTS: emptyFolder(root),
    NEARFIELD_CACHE: emptyFolder(root),
    NEARFIELD_CC: join(PROJECT, "test/package/cc-arm.sh"),
    NEARFIELD_DEVICE: "native",
  };
  const printed = await run(cwd, ["node", ...args], { env });
  expect(printed).toContain("128-bit vectors");
  const objects = readdirSync(env.ARM_OBJECTS).map((name) => join(env.ARM_OBJECTS, name));
  expect(objects.length).toBeGreaterThan(least);
  expect(new Set(objects.map((path) => readFileSync(path).readUInt16LE(18)))).toEqual(new Set([AARCH64]));
  // What an object leaves to be linked must be in every C library, or be an atomic that the compiler supplies.
  const needed = await run(cwd, ["nm", "--undefined-only", "--just-symbols", ...objects]);
  expect(needed.split("\n").filter((name) => !/^(mem(cpy|move|set)|__aarch64_\w+|.*:|)$/.test(name))).toEqual(
    [],
  );
  return printed;
}

test.runIf(process.arch === "x64").each(["stencil", "knn", "jagged", "healpix"])(
  "the reference cases of %s",
  (family) =>
    crossCompiling(PROJECT, ["test/conformance/main.mjs", `test/conformance/reference/${family}`], 10),
);

test.runIf(process.arch === "x64")("formulas, reductions, users' kernels and analyses", async () => {
  expect(JSON.parse(await crossCompiling(installed, ["node.js"], 10)).families).toEqual(ALL_RIGHT);
});
