// Node takes a millisecond to load each module, and a command needs about two hundred. So the command line is joined
// into a few files, in place. The library and the workers stay as `tsc` wrote them.
import { chmodSync } from "node:fs";
import { relative, sep } from "node:path";
import { build } from "rolldown";

const ENTRY = "dist/cli/main.js";

/** Every file of the bundle is in the entry's folder, and finds workers and the manifest from where its module was. */
const keepAddresses = {
  name: "keep addresses",
  transform(code, path) {
    const home = JSON.stringify(relative("dist/cli", path).replaceAll(sep, "/"));
    return code.replaceAll("import.meta.url", `new URL(${home}, import.meta.url).href`);
  },
};

await build({
  input: ENTRY,
  platform: "node",
  external: (name, _, isResolved) => !isResolved && !/^[.#]/.test(name),
  plugins: [keepAddresses],
  output: { dir: "dist/cli", chunkFileNames: "bundled-[name].js" },
});
chmodSync(ENTRY, 0o755);
