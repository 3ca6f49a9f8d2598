import { handleOf } from "../engine/threads/host.browser.ts";
import { Pool } from "../engine/threads/pool.ts";
import type { ZarrHost } from "./host.ts";

// Bundlers look for exactly this spelling.
const decoders = new Pool((events) =>
  handleOf(new Worker(new URL("./engine/worker.browser.js", import.meta.url), { type: "module" }), events),
);

export const host: ZarrHost = {
  workersEncode: false,
  runBatch: (input, threads) => decoders.runTask({ module: "zarr", name: "run", input }, threads),
  workerContext: () => undefined,
  lend: () => undefined,
  prepare: () => undefined,
};
