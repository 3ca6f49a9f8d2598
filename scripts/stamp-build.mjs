// Fills in src/core/build.ts.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

export function stampBuild() {
  const hash = createHash("sha256");
  for (const name of readdirSync("dist", { recursive: true }).sort())
    if (name.endsWith(".js")) hash.update(readFileSync(`dist/${name}`));
  writeFileSync("dist/core/build.js", `export const BUILD = "${hash.digest("hex")}";\n`);
}
