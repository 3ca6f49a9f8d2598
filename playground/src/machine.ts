// Opens a device, and finds out whether this browser can show what a GPU draws.
import { type Device, device } from "nearfield";

export interface Machine {
  readonly device: Device;
  /** Where fields get their colours: the same device, unless its drawings cannot be shown. */
  readonly painter: Device;
  readonly notes: readonly string[];
}

const NO_CANVAS = "This browser cannot show WebGPU on a canvas, so pictures are read back from the GPU.";

let probe: Promise<boolean> | undefined;

export async function openMachine(name: "wasm" | "webgpu"): Promise<Machine> {
  if (name === "webgpu") probe ??= canShowWebGpu().catch(() => false);
  const isDirect = name === "wasm" || (await probe);
  const opened = await device(name);
  const { notes } = opened.info;
  if (isDirect) return { device: opened, painter: opened, notes };
  return { device: opened, painter: await device("wasm"), notes: [...notes, NO_CANVAS] };
}

/** Headless Chromium may lose all its software GPUs at the first drawing, so one is spent on a trial before ours opens. */
async function canShowWebGpu(): Promise<boolean> {
  const adapter = await navigator.gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter?.info.isFallbackAdapter) return true;
  const gpu = await adapter.requestDevice();
  const context = new OffscreenCanvas(1, 1).getContext("webgpu") as GPUCanvasContext;
  context.configure({ device: gpu, format: "rgba8unorm" });
  context.getCurrentTexture();
  const finished = gpu.queue.onSubmittedWorkDone().then(() => true);
  const survived = await Promise.race([finished, gpu.lost.then(() => false)]);
  gpu.destroy();
  return survived;
}
