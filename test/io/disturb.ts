// Steps in at a writer's calls to the file system, as SQLite's tests do.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { Worker } from "node:worker_threads";
import { onTestFinished } from "vitest";
import { inProject } from "../support/processes.ts";

const CALLS = [
  ...["open", "read", "write", "writeFile", "stat", "readdir", "chmod"],
  ...["rename", "mkdir", "rm", "rmdir", "link", "copyFile"],
].map((name) => `${name}Sync`);

/** Runs `work`, with `before(name, ...paths)` ahead of each call that touches `folder`. It may throw in its place. */
export async function intercepting(folder, before, work) {
  const [originals, opened] = [{ ...fs }, new Map()];
  let isInside = false;
  for (const name of [...CALLS, "fsync"])
    fs[name] = (first, ...rest) => {
      const path = opened.get(first) ?? first;
      if (isInside) return originals[name](first, ...rest);
      isInside = true;
      try {
        if (String(path).startsWith(folder)) before(name, path, rest[0]);
        const result = originals[name](first, ...rest);
        if (name === "openSync") opened.set(result, path);
        return result;
      } finally {
        isInside = false;
      }
    };
  syncBuiltinESMExports();
  try {
    return await work();
  } finally {
    for (const name of [...CALLS, "fsync"]) fs[name] = originals[name];
    syncBuiltinESMExports();
  }
}

export function faultOf(code = "EIO") {
  return Object.assign(new Error("the disk failed"), { code });
}

/** Another writer, with state of its own. It runs to its end while the caller's thread is suspended. */
export function rival() {
  const state = new Int32Array(new SharedArrayBuffer(4));
  const code = `
    const { parentPort, workerData: state } = require("node:worker_threads");
    parentPort.on("message", async (text) => {
      const zarr = await import(${JSON.stringify(inProject("dist/zarr/index.js"))});
      const failure = await new Function("zarr", "return " + text)(zarr).then(() => undefined, (error) => error);
      Atomics.store(state, 0, !failure ? 1 : failure.name === "NearfieldError" ? 2 : 3);
      Atomics.notify(state, 0);
    });
    parentPort.postMessage("ready");`;
  const worker = new Worker(code, { eval: true, workerData: state });
  onTestFinished(() => worker.terminate());
  const run = (call) => {
    state[0] = 0;
    worker.postMessage(call);
    Atomics.wait(state, 0, 0, 60_000);
    return ["hung", "done", "refused", "crashed"][state[0]];
  };
  return new Promise((resolve) => worker.once("message", () => resolve(run)));
}
