import { availableParallelism, totalmem } from "node:os";
import { parentPort, Worker } from "node:worker_threads";
import {
  addressRoom,
  CRAMPED_ADVICE,
  roomForArrays,
  roomForThreads,
  SMALL_WORKER,
} from "./address-space.node.ts";
import type { Request, ThreadHost } from "./protocol.ts";

export const host: ThreadHost = {
  cores: () => Math.min(availableParallelism(), roomForThreads()),
  mostThreads: roomForThreads,
  crampedAdvice: () => (addressRoom() < Infinity ? CRAMPED_ADVICE : undefined),
  memory: () => Math.min(totalmem(), process.constrainedMemory?.() || Infinity, roomForArrays()),
  obstacle: () => undefined,

  spawn({ onReply, onDeath }) {
    // Inherited flags such as --input-type would keep the worker from starting.
    const worker = new Worker(new URL("../../worker.js", import.meta.url), {
      execArgv: [],
      ...(addressRoom() < Infinity && { resourceLimits: SMALL_WORKER }),
    });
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
