// npm clones what is committed, installs the development tools, and builds.
import { pathToFileURL } from "node:url";
import { inject, test } from "vitest";
import { expectWorking, install, PROJECT } from "./support.ts";

test("a git URL installs and works", async () => {
  await expectWorking(await install(inject("package").root, `git+${pathToFileURL(PROJECT)}`), "native");
});
