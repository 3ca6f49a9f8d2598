import { onHugePages } from "#huge-pages";
import { type KoffiModule, loadKoffi, newGate } from "../engine/devices/native/loader.ts";
import { runTask } from "../engine/threads/pool.ts";
import type { KernelPaths, WorkerContext, ZarrHost } from "./host.ts";

const TASKS = new URL("./engine/worker.node.js", import.meta.url).href;

let koffi: KoffiModule | null | undefined;
let gate: Int32Array | undefined;

let hasAskedToCompile = false;
let kernels: KernelPaths | undefined;

/** Nothing waits for it. Until they are ready, and where there is no compiler, plain code does the job. */
async function compileInBackground(): Promise<void> {
  hasAskedToCompile = true;
  kernels = await import("./engine/kernels.ts")
    .then(({ compileKernels }) => compileKernels())
    .catch(() => undefined);
}

/** Null where it has no build. */
function koffiHere(): KoffiModule | null {
  try {
    if (koffi === undefined) koffi = loadKoffi();
  } catch {
    koffi = null;
  }
  return koffi;
}

export const host: ZarrHost = {
  workersEncode: true,
  runBatch: (input, threads) => runTask({ module: TASKS, name: "run", input }, threads),

  workerContext(wantsKernels): WorkerContext | undefined {
    if (!koffiHere()) return undefined;
    gate ??= newGate();
    if (wantsKernels && !hasAskedToCompile) void compileInBackground();
    return {
      gate,
      get kernels() {
        return kernels;
      },
    };
  },

  lend({ buffer, byteOffset, byteLength }) {
    // Shrinking would unmap it under the workers, and Node 20 cannot show them 4 GiB at once.
    if ((buffer as { resizable?: boolean }).resizable || byteLength === 0 || byteLength >= 2 ** 32)
      return undefined;
    const start = koffiHere()?.address(new Uint8Array(buffer, 0, 1));
    return start === undefined ? undefined : { address: Number(start) + byteOffset, byteLength };
  },

  prepare: (data) => void onHugePages(data, 4 * 2 ** 20),
};
