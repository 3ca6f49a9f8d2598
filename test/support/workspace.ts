import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { inProject, runNode, scratchFolder } from "./processes.ts";

/** A real file that is not part of the project, if this checkout has it beside it. */
export function sharedFile(path) {
  const full = inProject(`../shared/data/${path}`);
  return existsSync(full) ? full : undefined;
}

/** A folder with these files, and the command line run inside it. */
export function workspace(files = {}) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const run = (...args) => runNode([inProject("dist/cli/main.js"), ...args], { cwd: folder });
  const succeed = (...args) => {
    const result = run(...args);
    expect(result.status, result.stderr).toBe(0);
    return result;
  };
  return {
    folder,
    run,
    succeed,
    at: (name) => join(folder, name),
    json: (...args) => JSON.parse(succeed(...args, "--json").stdout),
  };
}
