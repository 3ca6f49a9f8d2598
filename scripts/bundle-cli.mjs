// Node takes a millisecond to load each module, and a command needs about two hundred. So the command line is joined
// into a few files, in place. The library and the workers stay as `tsc` wrote them.
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { build } from "rolldown";

const FOLDER = "dist/cli";
const ENTRY = `${FOLDER}/main.js`;

/** Every file of the bundle is in the entry's folder, and finds workers and the manifest from where its module was. */
const keepAddresses = {
  name: "keep addresses",
  transform(code, path) {
    const home = JSON.stringify(relative(FOLDER, path).replaceAll(sep, "/"));
    return code.replaceAll("import.meta.url", `new URL(${home}, import.meta.url).href`);
  },
};

/** What short commands load, whether at once or as they go. The last loads the most. */
const USES = [
  ["cli/main"],
  ["cli/info/info", "formats/numpy/npy", "formats/text/codec"],
  ["cli/clouds/knn", "engine/devices/wasm/open", "engine/devices/auto/open.node"],
  [
    "cli/clouds/steps",
    "engine/devices/native/open.node",
    "formats/points/las/read",
    "formats/points/laz/read",
  ],
  ["cli/zarr/slice"],
  ["cli/events/hist"],
  ["cli/stepping/diffuse"],
];
const loaded = new Map();

function modulesOf(use, graph) {
  if (!loaded.has(use)) {
    const found = new Set(use.map((name) => resolve(`dist/${name}.js`)));
    for (const id of found) for (const each of graph.getModuleInfo(id)?.importedIds ?? []) found.add(each);
    loaded.set(use, found);
  }
  return loaded.get(use);
}

/** Left to itself, the bundler makes a file for every set of importers, and `diffuse` loads 150 of those. */
function chunkOf(id, graph) {
  // It awaits the command, so a chunk that imported its file would wait for ever.
  if (id === resolve(ENTRY)) return null;
  const isUsed = USES.map((use) => modulesOf(use, graph).has(id));
  return isUsed[0] ? "start" : isUsed.at(-1) ? `shared-${isUsed.map(Number).join("")}` : null;
}

/** Gives the chunks that it wrote. */
export async function bundleCli() {
  const { output } = await build({
    // The command reference is written from program.js.
    input: [ENTRY, `${FOLDER}/program.js`],
    platform: "node",
    preserveEntrySignatures: "allow-extension",
    // Packages that the library has taken in are shared with it. Only the command uses commander.
    external: (name, _, isResolved) =>
      !isResolved && (name.includes("/bundled-") || !/^([.#]|commander$)/.test(name)),
    plugins: [keepAddresses],
    checks: { ineffectiveDynamicImport: false },
    // This second copy of the library counts towards the size of an install.
    output: {
      dir: FOLDER,
      chunkFileNames: "bundled-[name].js",
      minify: true,
      codeSplitting: {
        includeDependenciesRecursively: false,
        groups: [{ name: chunkOf, debugName: "uses" }],
      },
    },
  });
  const bundled = new Set(output.map(({ fileName }) => fileName));
  for (const name of readdirSync(FOLDER))
    if (!bundled.has(name)) rmSync(`${FOLDER}/${name}`, { recursive: true });
  chmodSync(ENTRY, 0o755);
  return output;
}
