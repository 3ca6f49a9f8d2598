import { cpSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inject, test } from "vitest";
import { copyOf, PROJECT, run, SUBPATHS } from "./support.ts";

const { tarball } = inject("package");
const tool = (name) => join(PROJECT, "node_modules/.bin", name);

test("publint finds nothing", () => run(PROJECT, [tool("publint"), "run", tarball, "--strict"]));

test("arethetypeswrong finds nothing", () => run(PROJECT, [tool("attw"), tarball, "--profile", "esm-only"]));

test("a strict program compiles, with and without the types of Node and the DOM, and checks ours too", async () => {
  const folder = copyOf(inject("package"));
  mkdirSync(join(folder, "node_modules/@types"), { recursive: true });
  symlinkSync(
    realpathSync(join(PROJECT, "node_modules/@types/node")),
    join(folder, "node_modules/@types/node"),
  );
  cpSync(join(PROJECT, "test/types/usage.ts"), join(folder, "usage.ts"));
  writeFileSync(
    join(folder, "all.ts"),
    SUBPATHS.map((path, n) => `export * as all${n} from "${path}";`).join("\n"),
  );
  for (const settings of [
    { module: "nodenext", lib: ["es2022"], types: [] },
    { module: "nodenext", lib: ["es2022"], types: ["node"] },
    { module: "nodenext", lib: ["esnext", "dom"], types: ["node"] },
    { module: "preserve", lib: ["es2022", "dom"], types: [] },
    { module: "preserve", lib: ["es2022", "webworker"], types: [], exactOptionalPropertyTypes: true },
  ]) {
    const compilerOptions = {
      strict: true,
      skipLibCheck: false,
      noEmit: true,
      target: "es2022",
      ...settings,
    };
    writeFileSync(
      join(folder, "tsconfig.json"),
      JSON.stringify({ compilerOptions, files: ["usage.ts", "all.ts"] }),
    );
    await run(folder, [tool("tsc")]);
  }
});
