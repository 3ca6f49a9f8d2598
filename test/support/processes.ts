import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "nearfield-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function runNode(args, { env = {}, cwd = inProject(".") } = {}) {
  const options = {
    cwd,
    env: { ...process.env, NEARFIELD_DEVICE: "", ...env },
    encoding: "utf8",
    timeout: 170_000,
  };
  return spawnSync(process.execPath, args, options);
}

/** Runs a module in a process of its own, with the package as `nf`, and returns the JSON that it prints. */
export function runScript(code, env) {
  const { status, stdout, stderr } = runNode(
    ["--input-type=module", "-e", `import * as nf from "nearfield";\n${code}`],
    { env },
  );
  if (status !== 0) throw new Error(`status ${status}: ${stderr}`);
  return JSON.parse(stdout);
}
