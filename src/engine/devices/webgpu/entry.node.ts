// WebGPU in Node is Dawn, which is large and so optional.

export const NO_ADAPTER_ADVICE =
  "Check the GPU's driver; on Linux the Vulkan loader (libvulkan1) is needed too.";

/** Held for good: the process aborts if this is collected while a device is in use. */
let dawn: GPU | undefined;

export async function gpuEntry(): Promise<GPU> {
  // Not a literal, so that neither bundlers nor the type checker need the package.
  const name = "webgpu";
  const loaded: { create(flags: string[]): GPU } = await import(name).catch(
    (error: NodeJS.ErrnoException) => {
      if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
      throw new Error('it needs the optional package "webgpu". Run: npm install webgpu');
    },
  );
  // By default timestamps are rounded to a tenth of a millisecond, which is longer than many launches.
  dawn ??= loaded.create(["disable-dawn-features=timestamp_quantization"]);
  return dawn;
}
