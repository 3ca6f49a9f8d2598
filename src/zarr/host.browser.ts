import { fail } from "../core/errors.ts";
import { handleOf } from "../engine/threads/host.browser.ts";
import { Pool } from "../engine/threads/pool.ts";
import type { ZarrHost } from "./host.ts";

// Bundlers look for exactly this spelling.
const decoders = new Pool((events) =>
  handleOf(new Worker(new URL("./engine/worker.browser.js", import.meta.url), { type: "module" }), events),
);

export const host: ZarrHost = {
  urlOf: (path) =>
    globalThis.location && !path.startsWith("file:") ? new URL(path, globalThis.location.href) : undefined,
  normalise: (path) => path,
  isFile: () => false,
  folder: () =>
    fail("FILE_ACCESS", "There are no local files here. Open a URL, a Map, or the bytes of a zip file."),
  disk: undefined,
  workersEncode: false,
  runBatch: (input, threads) => decoders.runTask({ module: "zarr", name: "run", input }, threads),
  workerContext: () => undefined,
  lend: () => undefined,
  prepare: () => undefined,
};
