// Makes a fresh clone runnable: installs the locked dependencies if they are missing or stale, then builds.
import { execSync } from "node:child_process";
import { rmSync, statSync } from "node:fs";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (command) => execSync(command, { stdio: ["ignore", process.stderr, process.stderr] });

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  run("npm ci --include=dev --ignore-scripts --no-audit --no-fund");
}
rmSync("dist", { recursive: true, force: true });
run("npm run --silent build");
