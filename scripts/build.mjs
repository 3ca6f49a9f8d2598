// Builds dist/ afresh, so that it holds what ships and nothing stale.
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { bundleCli } from "./bundle-cli.mjs";
import { dropComments } from "./drop-comments.mjs";
import { inlinePackages, writeLicences } from "./inline-packages.mjs";
import { stampBuild } from "./stamp-build.mjs";
import { trimTypes } from "./trim-types.mjs";

rmSync("dist", { recursive: true, force: true });
try {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: "inherit" });
} catch {
  process.exit(1);
}
trimTypes();
stampBuild();
const inlined = await inlinePackages();
dropComments();
writeLicences([...inlined, ...(await bundleCli())]);
