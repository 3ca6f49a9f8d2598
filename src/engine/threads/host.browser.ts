import type { Reply, Request, ThreadHost, WorkerEvents, WorkerHandle } from "./protocol.ts";

export function handleOf(worker: Worker, { onReply, onDeath }: WorkerEvents): WorkerHandle {
  worker.onmessage = (event: MessageEvent<Reply>) => onReply(event.data);
  worker.onerror = (event) => {
    worker.terminate();
    onDeath(new Error(event.message ?? "its script could not be loaded (see the manual on bundlers)"));
  };
  return { send: (request) => worker.postMessage(request), setBusy: () => undefined };
}

export const host: ThreadHost = {
  cores: () => globalThis.navigator?.hardwareConcurrency ?? 1,
  mostThreads: () => Infinity,
  crampedAdvice: () => undefined,
  memory: () => Infinity,

  obstacle() {
    if (typeof Worker === "undefined") return "this context cannot start workers";
    if (globalThis.crossOriginIsolated) return undefined;
    return "the page is not cross-origin isolated (serve it with Cross-Origin-Opener-Policy: same-origin and Cross-Origin-Embedder-Policy: require-corp)";
  },

  // Bundlers look for exactly this spelling.
  spawn: (events) =>
    handleOf(new Worker(new URL("../../worker.js", import.meta.url), { type: "module" }), events),

  listen(answer) {
    self.onmessage = async (event: MessageEvent<Request>) => self.postMessage(await answer(event.data));
  },

  importUrl: (url) => Promise.reject(new Error(`the worker has no module "${url}"`)),
};
