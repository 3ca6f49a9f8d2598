// Packs the built package, and installs the tarball once in a folder outside the checkout, for all files to copy.
import { chmodSync, mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { install, PROJECT, run } from "./support.ts";

export default async function setup({ provide }) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "nearfield-package-")));
  // One test runs as another user.
  chmodSync(root, 0o755);
  const [packed] = JSON.parse(
    await run(PROJECT, ["npm", "pack", "--json", "--ignore-scripts", "--pack-destination", root]),
  );
  const tarball = join(root, packed.filename);
  provide("package", {
    root,
    tarball,
    files: packed.files.map(({ path }) => path),
    installed: await install(root, tarball, ["--ignore-scripts"]),
  });
  return () => rm(root, { recursive: true, force: true });
}
