import { availableParallelism, totalmem } from "node:os";
import { parentPort, Worker } from "node:worker_threads";
import type { Request, ThreadHost } from "./protocol.ts";

export const host: ThreadHost = {
  cores: availableParallelism,
  memory: () => Math.min(totalmem(), process.constrainedMemory?.() || Infinity),
  obstacle: () => undefined,

  spawn({ onReply, onDeath }) {
    // Inherited flags such as --input-type would keep the worker from starting.
    const worker = new Worker(new URL("../../worker.js", import.meta.url), { execArgv: [] });
    let cause: unknown;
    worker.on("message", onReply);
    worker.on("error", (error) => {
      cause = error;
    });
    // Only after "exit" is the thread sure to have let go of shared memory.
    worker.on("exit", (code) => onDeath(cause ?? new Error(`it exited with code ${code}`)));
    return {
      send: (request) => worker.postMessage(request),
      setBusy: (busy) => (busy ? worker.ref() : worker.unref()),
    };
  },

  listen(answer) {
    parentPort?.on("message", async (request: Request) => parentPort?.postMessage(await answer(request)));
  },

  importUrl: (url) => import(url),
};
