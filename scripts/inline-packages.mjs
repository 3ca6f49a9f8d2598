// Of these packages we use a few kB, but their other builds, maps and types would add 2.3 MB to every install. So the
// modules that import them take in what they use, and the licences ship beside them.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { build } from "rolldown";

const PACKAGES = ["chardet", "fflate", "flatbuffers", "gifenc", "txml", "xxhash-wasm"];

function licenceOf(name) {
  const folder = `node_modules/${name}`;
  const file = readdirSync(folder).find((entry) => entry.startsWith("LICENSE"));
  return `# ${name}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
}

export async function inlinePackages() {
  const importsOne = new RegExp(`(from |import\\()"(${PACKAGES.join("|")})["/]`);
  const modules = readdirSync("dist", { recursive: true })
    .map((name) => `dist/${name}`)
    .filter((path) => path.endsWith(".js") && importsOne.test(readFileSync(path, "utf8")));
  for (const input of modules)
    await build({
      input,
      platform: "browser",
      external: (name, importer, isResolved) =>
        !isResolved && !importer?.includes("node_modules") && !PACKAGES.includes(name.split("/")[0]),
      makeAbsoluteExternalsRelative: false,
      output: { dir: dirname(input), chunkFileNames: "bundled-[name].js" },
    });
  writeFileSync("dist/bundled-licences.txt", PACKAGES.map(licenceOf).join("\n"));
}
