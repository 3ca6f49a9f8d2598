// Makes a fresh clone runnable: installs the locked dependencies if they are missing or stale, then builds.
import { execSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (command) => execSync(command, { stdio: ["ignore", process.stderr, process.stderr] });

// In a clone, every `npx nearfield` runs `prepare`.
if (process.env.npm_command === "exec" && existsSync("dist/cli/main.js")) process.exit();

// `prepare` also ends every install, which may have written the lock file last.
const isStale =
  process.env.npm_lifecycle_event !== "prepare" &&
  modified("node_modules/.package-lock.json") < modified("package-lock.json");
if (isStale || !existsSync("node_modules/typescript")) {
  run("npm ci --include=dev --ignore-scripts --global=false --dry-run=false --no-audit --no-fund");
}
run("node scripts/build.mjs");
